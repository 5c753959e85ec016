"""The places in the code that a deck's prose names."""

import contextlib
import re
from collections.abc import Iterator

from parallel_sidecar.protocol.tours import Ref
from parallel_sidecar.team.deck import FOLDER
from parallel_sidecar.tree.disk import Disk, FileError, is_secret

MAX_CANDIDATES = 200
_PLACE = re.compile(
    r"(?<![\w./@+-])([\w./@+-]{1,300}+)(?:(?::|#L|`?,? lines? )(\d{1,7})(?:[-\u2013]L?(\d{1,7}))?)?"
)
_LABELLED = re.compile(r"(?im)^[ \t>*_-]*+(?:file|location|where)[*_]*:.*")


def places_in(text: str, disk: Disk) -> Iterator[Ref]:
    """Of files that exist. Those on a `File:` line come first."""
    ordered = "\n".join([*_LABELLED.findall(text), text])
    named = ((found[1].rstrip("."), found[2], found[3]) for found in _PLACE.finditer(ordered))
    likely = dict.fromkeys(one for one in named if one[1] or "." in one[0] or "/" in one[0])
    for name, line, end in list(likely)[:MAX_CANDIDATES]:
        with contextlib.suppress(FileError, OSError):
            path = disk.resolve(name)
            if (disk.root / path).is_file() and not is_secret(path) and not path.startswith(f"{FOLDER}/"):
                yield Ref(path=path, line=int(line or 0) or None, end_line=int(end or 0) or None)
