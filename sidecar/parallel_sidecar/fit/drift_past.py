"""The definitions that files have lost or changed, and by whom. It outlasts commits and restarts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import TypeAdapter

from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol.events import ChangedDefinition, DefinitionsChanged, Event, FileChanged
from parallel_sidecar.symbols.fitting import MAX_GUESSES, replacement
from parallel_sidecar.symbols.outline import Definition, Outline

KEPT_DEFINITIONS = KEPT_MOVES = 5000
_DEFINITION = TypeAdapter(Definition)


class Former(NamedTuple):
    path: str
    definition: Definition
    changer: str
    renamed_to: str = ""

    @property
    def key(self) -> object:
        return self.path, self.definition.name, self.definition.parameters

    @property
    def word(self) -> bytes:
        """A file that lacks it cannot use the definition."""
        return self.definition.name.rpartition(".")[2].encode()


class FormerDefinitions(Fold):
    trees: dict[str, list[Former]] = {}
    """Oldest first. A list is replaced and never changed, so another thread may read it."""
    moves: dict[str, dict[str, str]] = {}
    """In each tree, where a file went."""

    def apply(self, event: Event) -> None:
        if isinstance(event, FileChanged) and event.moved_from:
            moves = self.moves.setdefault(event.tree, {})
            moves.pop(event.path, None)
            moves[event.moved_from] = event.path
            if len(moves) > KEPT_MOVES:
                del moves[next(iter(moves))]
        elif isinstance(event, DefinitionsChanged):
            new = [
                Former(event.path, _DEFINITION.validate_json(c.was), event.author, c.renamed_to)
                for c in event.changes
            ]
            keys = {former.key for former in new}
            kept = [former for former in self.trees.get(event.tree, []) if former.key not in keys]
            self.trees[event.tree] = [*kept, *new][-KEPT_DEFINITIONS:]


def compare(before: Outline, after: Outline, known: Iterable[Definition]) -> Iterator[ChangedDefinition]:
    """The definitions that are gone or take other parameters, but for those that are known to."""
    skipped = {(one.name, one.parameters) for one in (*after.definitions, *known)}
    by_name = {one.name: one for one in after.definitions}
    had = {one.name for one in before.definitions}
    elsewhere = after.others | {name for name, _ in after.passed_on}
    gone = [old for old in before.definitions if (old.name, old.parameters) not in skipped]
    for number, old in enumerate(gone):
        owner, new = old.name.rpartition(".")[0], by_name.get(old.name)
        goes_with_its_type = owner in had and owner not in by_name
        if old.kind == "value" or goes_with_its_type or old.name in elsewhere:
            summary = ""
        elif new:
            summary = f"`{old.signature}` is now `{new.signature}`" * (new.signature != old.signature)
        elif number < MAX_GUESSES and (new := replacement(old, after.definitions, before.definitions)):
            summary = f"`{old.signature}` is gone, probably renamed to `{new.signature}`"
        else:
            summary = f"`{old.signature}` is gone"
        summary = f"in {owner}, {summary}" if owner and summary else summary
        renamed_to = new.name if new and new.name != old.name else ""
        yield ChangedDefinition(
            was=_DEFINITION.dump_json(old).decode(), summary=summary, renamed_to=renamed_to
        )
