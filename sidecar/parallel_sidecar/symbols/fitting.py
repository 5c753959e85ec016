"""Finds the uses that fitted a definition once and fit none now. It is the same for all languages."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from parallel_sidecar.symbols.outline import Arguments, Definition, Files, Outline, Parameter, Parameters, Use
from parallel_sidecar.symbols.reading import outline_of, reader_of

MAX_GUESSES = 20
"""Of new names. Each looks at all of a file's definitions."""
_ALIKE = 0.6


class Misfit(NamedTuple):
    use: Use
    home: str
    """The file of `new`, or failing that of `old`."""
    old: Definition
    new: Definition | None
    """None if it is gone. After a likely rename it has another name."""
    reason: str
    """One sentence."""


def misfits(
    path: str,
    files_now: Files,
    earlier: Mapping[str, Sequence[Definition]],
    matters: Callable[[Use], bool] = lambda _: True,
) -> list[Misfit]:
    """`earlier` has the definitions that each file has had, oldest first. Only uses that matter are tried."""
    content = files_now.read(path)
    user = None if content is None else outline_of(path, content)
    if not user or user.error_line is not None:
        return []
    once_defined = {old.name for definitions in earlier.values() for old in definitions}
    homes: dict[str, list[str]] = {}
    index = _Index(files_now, earlier)
    found: dict[tuple[int, str, str], Misfit] = {}
    for use in user.uses:
        if use.name not in once_defined or not matters(use):
            continue
        if use.module not in homes:
            homes[use.module] = reader_of(path).homes(files_now, path, use.module)
        if misfit := _misfit(use, homes[use.module], index):
            found.setdefault((use.line, misfit.home, use.name), misfit)
    # That a type is gone says it all. Its members on the same line would only repeat it.
    return [
        one for (line, home, name), one in sorted(found.items()) if (line, home, _owner(name)) not in found
    ]


def replacement(
    old: Definition, now: Sequence[Definition], before: Sequence[Definition]
) -> Definition | None:
    """What a definition that is gone was probably renamed to."""
    known = {one.name for one in before}
    twins = [
        one
        for one in now
        if one.name not in known and (one.kind, _owner(one.name)) == (old.kind, _owner(old.name))
    ]

    def likeness(one: Definition) -> float:
        same_shape = one.parameters == old.parameters and (
            one.line == old.line or bool(old.parameters and old.parameters.listed)
        )
        was, now = (name.rpartition(".")[2] for name in (old.name, one.name))
        return SequenceMatcher(None, was, now).ratio() + same_shape

    best = max(twins, key=likeness, default=None)
    return best if best and likeness(best) >= _ALIKE else None


class _Index:
    """Definitions by file and name, so that a use does not cost a look at all of them."""

    def __init__(self, files: Files, earlier: Mapping[str, Sequence[Definition]]) -> None:
        self.files, self._earlier = files, earlier
        self.outline = cache(self._outline)
        self.then = cache(lambda home: _by_name(earlier.get(home, ())))
        self.now = cache(lambda home: _by_name((self.outline(home) or Outline()).definitions))
        self._guesses: dict[tuple[str, Definition], Definition | None] = {}

    def renamed(self, home: str, old: Definition) -> Definition | None:
        if (home, old) not in self._guesses and len(self._guesses) < MAX_GUESSES:
            now = (self.outline(home) or Outline()).definitions
            self._guesses[home, old] = replacement(old, now, self._earlier[home])
        return self._guesses.get((home, old))

    def _outline(self, home: str) -> Outline | None:
        return Outline() if (content := self.files.read(home)) is None else outline_of(home, content)


def _by_name(definitions: Sequence[Definition]) -> dict[str, list[Definition]]:
    found: defaultdict[str, list[Definition]] = defaultdict(list)
    for one in definitions:
        found[one.name].append(one)
    return found


def _misfit(use: Use, homes: list[str], index: _Index) -> Misfit | None:
    fitted = [(home, old) for home in homes for old in index.then(home)[use.name] if not _complaint(use, old)]
    if not fitted:
        return None
    outlines: dict[str, Outline] = {}
    for home in homes:
        outline = index.outline(home)
        if not outline or outline.error_line is not None or {use.name, _owner(use.name)} & outline.others:
            return None
        outlines[home] = outline
    home, old = fitted[-1]
    named = [(at, new) for at in outlines for new in index.now(at)[use.name]]
    if named:
        if not all(_complaint(use, new) for _, new in named):
            return None
        home, new = named[0]
        return Misfit(use, home, old, new, f"This call of `{use.name}` {_complaint(use, new)}.")
    if _could_hold(outlines, index, use.name):
        return None
    if renamed := index.renamed(home, old):
        return Misfit(use, home, old, renamed, f"`{use.name}` is gone, probably renamed to `{renamed.name}`.")
    where = f"with {home}" if index.files.read(home) is None else f"from {home}"
    return Misfit(use, home, old, None, f"`{use.name}` is gone {where}.")


def _could_hold(outlines: dict[str, Outline], index: _Index, name: str) -> bool:
    """Whether a name that no home defines may be there all the same."""
    owner = _owner(name)
    open_scopes = {scope for outline in outlines.values() for scope in {owner, ""} & outline.open_scopes}
    kinds = {one.kind for home in outlines for one in index.now(home)[owner]}
    return owner in open_scopes or (kinds != {"type"} if kinds else "" in open_scopes)


def _owner(name: str) -> str:
    return name.rpartition(".")[0]


def _complaint(use: Use, definition: Definition) -> str:
    """What is wrong with a call, or nothing."""
    if use.arguments is None or definition.parameters is None:
        return ""
    return _wrong_with(use.arguments, definition.parameters)


def _wrong_with(given: Arguments, taken: Parameters) -> str:
    if given.through_type and taken.has_receiver:
        taken = taken._replace(listed=(Parameter("self", by="either"), *taken.listed))
    by_position = [one for one in taken.listed if one.by != "name"]
    if given.count > len(by_position) and not taken.takes_more:
        how = " by position" if any(one.by == "name" for one in taken.listed) else ""
        passed = f"{given.count} argument{'s' * (given.count != 1)}"
        return f"passes {passed}{how}, but it now takes {len(by_position) or 'none'}"
    filled = by_position[: given.count]
    rest = [*by_position[given.count :], *(one for one in taken.listed if one.by == "name")]
    for name in given.names:
        if any(one.name == name and one.by == "either" for one in filled):
            return f"now passes `{name}` twice"
        if not taken.takes_more_names and not any(one.name == name and one.by != "position" for one in rest):
            return f"passes `{name}` by name, which it no longer takes"
    missing = [
        one for one in rest if one.is_required and (one.by == "position" or one.name not in given.names)
    ]
    if missing:
        return "lacks " + ", ".join(f"`{one.name}`" if one.name else "an argument" for one in missing)
    return ""
