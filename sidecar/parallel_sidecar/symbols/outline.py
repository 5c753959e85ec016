"""What one file defines and uses, in terms that all languages share. What is in doubt is left out."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from tree_sitter import Language, Node


class Parameter(NamedTuple):
    name: str
    is_required: bool = True
    by: Literal["position", "name", "either"] = "position"


class Parameters(NamedTuple):
    """Without the receiver: `self`, `this` and their like."""

    listed: tuple[Parameter, ...] = ()
    takes_more: bool = False
    takes_more_names: bool = False
    has_receiver: bool = False
    """A call through its type passes the receiver as well."""


class Arguments(NamedTuple):
    count: int  # type: ignore[assignment]
    """Those that are passed by position."""
    names: tuple[str, ...] = ()
    through_type: bool = False
    """As in `Cart.total(cart)`."""


class Definition(NamedTuple):
    name: str
    """A member's has a dot, as in `Cart.total`. Overloads share one."""
    kind: Literal["function", "method", "type", "value"]
    line: int
    """Zero-based."""
    signature: str
    """Its heading, on one line."""
    parameters: Parameters | None = None
    """A type has its constructor's. None if they cannot be known, as under a decorator."""


class Use(NamedTuple):
    line: int
    module: str
    """Where the name comes from, in words that only the file's own reader has to understand."""
    name: str
    """As its definition has it, whatever it was imported as."""
    arguments: Arguments | None = None
    """None if it is no call, or they cannot be counted."""
    last_line: int = 0
    """Of a call that takes several lines."""


class Outline(NamedTuple):
    definitions: Sequence[Definition] = ()
    uses: Sequence[Use] = ()
    others: frozenset[str] = frozenset()
    """Names that the file has by other means, such as an import or an attribute that is set."""
    open_scopes: frozenset[str] = frozenset()
    """The types that may have members which are not listed, and "" if the file itself may."""
    error_line: int | None = None
    """The first that cannot be parsed."""
    passed_on: Sequence[tuple[str, str]] = ()
    """Imported names that `homes` follows, each with its module. They are not among `others`."""


class Files(Protocol):
    """Paths are relative to the root, with slashes."""

    def read(self, path: str) -> bytes | None: ...

    def listing(self, folder: str) -> list[str]:
        """The paths of the files in a folder."""


class Reader(NamedTuple):
    """One language."""

    grammar: Language
    outline: Callable[[Node], Outline]
    homes: Callable[[Files, str, str], list[str]]
    """Given a file and the `module` of one of its uses, all files in which the name could be defined.

    They need not exist, since a deleted one must still be found. None at all for a module from outside.
    """
