"""What the readers share: the parts of a node and, for languages with braces, a walk and local names."""

import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from parallel_sidecar.symbols.outline import Arguments, Definition, Outline, Parameters, Use

# Deeper code is not read. That bounds every search through parents and scopes.
MAX_DEPTH = 200
MAX_FOLLOWED = 300
"""The most steps that a search through re-exports takes before it gives up."""
SIGNATURE_CHARS = 200


class Origin(NamedTuple):
    module: str
    name: str

    def member(self, name: str) -> "Origin":
        return Origin(self.module, f"{self.name}.{name}" if self.name else name)


class Local(NamedTuple):
    """A name that a scope binds. With neither type nor origin, it only hides its namesakes."""

    since: int = 0
    """The byte from which it holds."""
    type: Node | None = None
    origin: Origin | None = None
    scope: "Scope | None" = None


@dataclass(slots=True)
class Scope:
    kind: str
    outer: "Scope | None" = None
    names: dict[str, list[Local]] = field(default_factory=dict)
    is_open: bool = False
    """It may bind any name."""
    owner: str = ""
    """The type whose body it is."""

    def bind(self, name: str, since: int = 0, type: Node | None = None, origin: Origin | None = None) -> None:
        bound = self.names.setdefault(name, [])
        if bound and bound[-1].since >= since:
            if bound[-1].since > since or bound[-1].origin != origin or bound[-1].type:
                bound[:] = [Local()]
        else:
            bound.append(Local(since, type, origin, self))

    def find(self, name: str, at: int) -> Local | None:
        for scope in self.outwards():
            bound = scope.names.get(name)
            if bound and (index := bisect.bisect(bound, at, key=lambda local: local.since)):
                return bound[index - 1]
            if scope.is_open:
                return Local()
        return None

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


class Spot:
    """A node and its surroundings. Tree-sitter's own `parent` searches from the root each time."""

    __slots__ = ("depth", "field", "inner", "kind", "node", "parent", "scope")

    def __init__(self, node: Node, field: str | None, parent: "Spot | None") -> None:
        self.node, self.kind, self.field = node, node.type, field
        self.parent: Spot = parent or self
        self.depth: int = parent.depth + 1 if parent else 0
        self.scope: Scope = parent.inner if parent else Scope("file")
        self.inner: Scope = self.scope
        """The scope of its children."""


def walk(root: Node, enters: Callable[[Spot], bool] = lambda _: True) -> Iterator[Spot]:
    """The named nodes, each before its children."""
    cursor, parent = root.walk(), Spot(root, None, None)
    yield parent
    if not cursor.goto_first_child():
        return
    while True:
        if (node := cursor.node) and node.is_named:
            yield (spot := Spot(node, cursor.field_name, parent))
            if spot.depth < MAX_DEPTH and enters(spot) and cursor.goto_first_child():
                parent = spot
                continue
        while not cursor.goto_next_sibling():
            if not parent.depth:
                return
            cursor.goto_parent()
            parent = parent.parent


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def part(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def kind(node: Node | None) -> str:
    return node.type if node else ""


def heading(node: Node, body: Node | None = None) -> str:
    """The text up to the body, on one line."""
    size = min((body.start_byte if body else node.end_byte) - node.start_byte, 4 * SIGNATURE_CHARS)
    line = " ".join((node.text or b"")[:size].decode(errors="replace").split())
    return line.replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" =;:")[:SIGNATURE_CHARS]


class Source:
    """One file. Its definitions are read first, then the names that each scope binds, then the uses."""

    SCOPES: ClassVar[frozenset[str]]
    UNREAD: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, root: Node) -> None:
        self.root = root
        self.definitions: list[Definition] = []
        self.uses: list[Use] = []
        self.others: set[str] = set()
        self.open_scopes: set[str] = set()
        self.binders: set[int] = set()
        """The ids of the nodes that give a name, and so are no use of it."""

    def outline(self) -> Outline:
        self.read_definitions()
        spots = []
        for spot in walk(self.root, lambda spot: spot.kind not in self.UNREAD):
            if spot.kind in self.SCOPES:
                spot.inner = Scope(spot.kind, spot.scope)
            self.read_bindings(spot)
            spots.append(spot)
        for spot in spots:
            if spot.node.id not in self.binders:
                self.read_use(spot)
        uses = list(dict.fromkeys(self.uses))
        return Outline(self.definitions, uses, frozenset(self.others), frozenset(self.open_scopes))

    def read_definitions(self) -> None:
        raise NotImplementedError

    def read_bindings(self, spot: Spot) -> None:
        raise NotImplementedError

    def read_use(self, spot: Spot) -> None:
        raise NotImplementedError

    def define(
        self, name: str, what: str, node: Node, signature: str, parameters: Parameters | None = None
    ) -> None:
        """`what` is "type", "value" or "function", which is a method if its name has a dot."""
        line = (part(node, "name") or node).start_point[0]
        if what == "function":
            found = Definition(name, "method" if "." in name else "function", line, signature, parameters)
        else:
            found = Definition(name, "type" if what == "type" else "value", line, signature, parameters)
        self.definitions.append(found)

    def use(self, origin: Origin | None, name: Node, passed: Node | None = None) -> None:
        """`passed` is the list of arguments, if it is a call."""
        if origin and origin.name:
            arguments = parts(passed)
            is_counted = passed and not passed.has_error and self.can_count(arguments)
            counted = Arguments(len(arguments)) if is_counted else None
            self.uses.append(Use(name.start_point[0], *origin, counted, passed.end_point[0] if passed else 0))

    def can_count(self, arguments: Sequence[Node]) -> bool:
        return True
