"""Finding the text that an edit names, and replacing it."""

from rapidfuzz import fuzz, process

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.tree.disk import MAX_FILE_BYTES, TooLarge

_SHOWN_LINES = 30


class NoMatch(ParallelError):
    """The text to replace is missing or ambiguous."""


def replace_exactly(text: str, old: str, new: str, *, everywhere: bool) -> str | None:
    first = text.find(old)
    if first < 0:
        return None
    if not everywhere and text.find(old, first + 1) >= 0:
        starts = [first]
        while len(starts) < 8 and (found := text.find(old, starts[-1] + 1)) >= 0:
            starts.append(found)
        raise _ambiguous([text.count("\n", 0, start) for start in starts])
    if (size := len(text) + text.count(old) * (len(new) - len(old))) > MAX_FILE_BYTES:
        raise TooLarge(f"That would make a file of {size:,} characters; the limit is 8 MiB.")
    return text.replace(old, new)


def replace_loosely(text: str, old: str, new: str) -> str | None:
    """Matches whole lines whatever their indentation, and indents the replacement as the file does."""
    lines, quoted = text.split("\n"), old.removesuffix("\n").split("\n")
    bare = "\n" + "\n".join(line.strip() for line in lines) + "\n"
    wanted = "\n" + "\n".join(line.strip() for line in quoted) + "\n"
    if not wanted.strip() or (first := bare.find(wanted)) < 0:
        return None
    start = bare.count("\n", 0, first)
    if (second := bare.find(wanted, first + 1)) >= 0:
        raise _ambiguous([start, bare.count("\n", 0, second)])
    pairs = list(zip(quoted, lines[start : start + len(quoted)], strict=True))
    unchanged = dict(pairs)
    indents = {_indent(theirs): _indent(ours) for theirs, ours in pairs if ours.strip()}
    given = new.removesuffix("\n") if old.endswith("\n") else new
    lines[start : start + len(quoted)] = [
        unchanged.get(line, _reindented(line, indents)) for line in (given.split("\n") if new else [])
    ]
    return "\n".join(lines)


def not_found(text: str, old: str) -> NoMatch:
    """The error for a missing text. It shows the nearest passage, so that the next try can quote it."""
    lines, quoted = text.split("\n"), old.strip("\n").split("\n")
    offset, longest = max(enumerate(quoted), key=lambda item: len(item[1].strip()))
    best = process.extractOne(
        longest.strip()[:300], [line.strip()[:300] for line in lines], scorer=fuzz.ratio
    )
    if not best or best[1] < 40:
        return NoMatch("old_string is not in the file, and nothing like it is. Read the file and quote it.")
    start = max(best[2] - offset, 0)
    shown = lines[start : start + min(len(quoted) + 1, _SHOWN_LINES)]
    passage = "\n".join(f"{start + n + 1}\t{line[:300]}" for n, line in enumerate(shown))
    return NoMatch(
        f"old_string is not in the file. The nearest text (quote it without the numbers):\n{passage}"
    )


def _ambiguous(lines: list[int]) -> NoMatch:
    places = ", ".join(str(line + 1) for line in lines)
    return NoMatch(
        f"old_string matches more than once (lines {places}). Quote more lines around it, or set replace_all."
    )


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _reindented(line: str, indents: dict[str, str]) -> str:
    """`indents` maps the quotation's indentation to the file's. Other depths follow in proportion."""
    own = _indent(line)
    if not line.strip():
        return line
    if own in indents:
        return indents[own] + line[len(own) :]
    known = sorted(indents, key=len)
    nearest = min(known, key=lambda indent: abs(len(indent) - len(own)))
    filler = (indents[known[-1]] or own or " ")[0]
    if len(known) > 1 and len(known[-1]) > len(known[0]):
        ratio = (len(indents[known[-1]]) - len(indents[known[0]])) / (len(known[-1]) - len(known[0]))
    elif filler != (own or nearest or filler)[0]:
        ratio = len(indents[nearest]) / len(nearest) if nearest else (0.25 if filler == "\t" else 4)
    else:
        ratio = 1
    return filler * (len(indents[nearest]) + round((len(own) - len(nearest)) * ratio)) + line[len(own) :]
