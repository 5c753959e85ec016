"""Which files a Python import can mean. A use's `module` is written `module:name`."""

import functools
import posixpath
import sys
from pathlib import PurePosixPath

from parallel_sidecar.symbols.outline import Files, Outline
from parallel_sidecar.symbols.reading import outline_of

_MAX_HOPS = 6


def homes(files: Files, path: str, module: str) -> list[str]:
    source, _, name = module.partition(":")
    return list(dict.fromkeys(_followed(files, path, source, name, set(), 0))) if source else [path]


def _followed(files: Files, path: str, module: str, name: str, seen: set[str], hops: int) -> list[str]:
    """A module's files, and those that it takes the name from. None if the trail is lost."""
    stems = _stems(files, path, module)
    found = _files_of(stems)
    for home in list(found):
        content = files.read(home)
        if content is None or not (outline := outline_of(home, content)):
            continue
        if home in seen or hops > _MAX_HOPS:
            return []
        if sources := [source for passed, source in outline.passed_on if passed == name]:
            further = _followed(files, home, sources[0], name, seen | {home}, hops + 1)
            # What now comes from outside is not gone from here.
            return [*found, *further] if _any_exists(files, further) else further
        if name in outline.others or name in _defined(home, content):
            continue
        for source in [source for passed, source in outline.passed_on if passed == "*"]:
            seen.add(home)
            found += _followed(files, home, source, name, seen, hops + 1)
        if PurePosixPath(home).stem == "__init__":  # It may have passed the name on until now.
            for source in dict.fromkeys(source for _, source in outline.passed_on):
                found += _files_of(_stems(files, home, source))
    is_submodule = _any_exists(files, _files_of([posixpath.join(stem, name) for stem in stems]))
    return [] if is_submodule else found


@functools.lru_cache(maxsize=64)
def _defined(path: str, content: bytes) -> frozenset[str]:
    """It is asked for each name that is used."""
    return frozenset(one.name for one in (outline_of(path, content) or Outline()).definitions)


def _stems(files: Files, path: str, module: str) -> list[str]:
    folders = ["" if str(folder) == "." else str(folder) for folder in PurePosixPath(path).parents]
    dotted = module.lstrip(".")
    if level := len(module) - len(dotted):
        roots = folders[level - 1 : level]
    elif dotted.partition(".")[0] in sys.stdlib_module_names:
        roots = []
    else:
        outside = [one for one in folders if not one or files.read(f"{one}/__init__.py") is None]
        roots = [root for one in outside for root in (one, posixpath.join(one, "src"))]
    return [posixpath.join(root, *filter(None, dotted.split("."))) for root in roots]


def _files_of(stems: list[str]) -> list[str]:
    forms = [form for stem in stems for form in (stem, posixpath.join(stem, "__init__")) if form]
    return [form + suffix for form in forms for suffix in (".py", ".pyi")]


def _any_exists(files: Files, paths: list[str]) -> bool:
    return any(files.read(path) is not None for path in paths)
