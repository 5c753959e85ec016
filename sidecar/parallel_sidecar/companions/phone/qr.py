"""A QR code as lines of text."""

import itertools

import segno

MARGIN = 2
"""Half of what the standard asks, so that the code fits a small terminal."""


def qr_lines(text: str) -> list[str]:
    """Each character is two modules, one above the other. Its ink is the dark ones."""
    rows = [list(row) for row in segno.make_qr(text, error="L").matrix_iter(border=MARGIN)]
    pairs = itertools.zip_longest(rows[::2], rows[1::2], fillvalue=rows[0])
    return ["".join(" ▀▄█"[upper + 2 * lower] for upper, lower in zip(*pair, strict=True)) for pair in pairs]
