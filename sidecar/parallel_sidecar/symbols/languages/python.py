"""Reads Python."""

import builtins
import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_python
from tree_sitter import Language, Node

from parallel_sidecar.symbols.languages.python_homes import homes
from parallel_sidecar.symbols.languages.python_scopes import (
    Binding,
    Reading,
    Scope,
    Walk,
    last_name,
    target_of,
)
from parallel_sidecar.symbols.languages.syntax import parts, text
from parallel_sidecar.symbols.outline import (
    Arguments,
    Definition,
    Outline,
    Parameter,
    Parameters,
    Reader,
    Use,
)

_KEEP_THE_PARAMETERS = {
    *("staticmethod", "classmethod", "abstractmethod", "overload", "override", "final"),
    *("cache", "lru_cache", "contextmanager", "asynccontextmanager", "total_ordering", "dataclass"),
}
_ADD_NO_MEMBERS = {"object", "ABC", "Generic", "Protocol", "NamedTuple"}
_ENUMS = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}
_MAKES_NAMES = re.compile(r"\bglobals\(\)|\bsys\.modules\[|^(exec|locals|vars)\(", re.MULTILINE)
_MAKES_MEMBERS = re.compile(r"__getattr|setattr|__slots__|__dict__|\b(locals|vars)\(")
_UNUSUAL_FIELDS = re.compile(r"\binit\s*=|kw_only|KW_ONLY")
_OPTIONAL = re.compile(r"(?:\w+\.)?Optional\[(.*)\]|(.*)\|None|None\|(.*)")
_DOTTED = re.compile(r"\w+(\.\w+)*")
_MAX_SIGNATURE = 300
_MAX_DOTS = 20


def reader(suffix: str) -> Reader:
    return Reader(Language(tree_sitter_python.language()), _outline, homes)


def _outline(root: Node) -> Outline:
    walk = Walk(root)
    definitions = list(_definitions(walk.module, ""))
    others, passed_on = set(), [("*", source) for source in walk.starred]
    for name, bindings in walk.module.names.items():
        origin = _import_of(bindings)
        if origin[1:] == (name,):
            passed_on.append((name, origin[0]))
        elif any(one.kind in ("import", "unknown") for one in bindings):
            others.add(name)
    stored = {one for store in walk.stores if (one := _origin(store.node, store.scope))}
    others |= {".".join(one.names) for one in stored if not one.module}
    is_open = walk.starred or "__getattr__" in walk.module.names or _MAKES_NAMES.search(text(root))
    open_scopes = {""} if is_open else set()
    inherited = {last_name(base) for scope in walk.classes for base in _bases(scope)}
    for name, bindings in walk.module.names.items():
        for binding in (one for one in bindings if one.kind == "class"):
            members = binding.scope.names.items()
            others |= {f"{name}.{member}" for member in binding.scope.attributes}
            others |= {
                f"{name}.{m}" for m, all_ in members if any(b.kind in ("import", "unknown") for b in all_)
            }
            # A subclass may supply what its base uses.
            if name in inherited or _may_have_more(binding) or name in walk.module.probed:
                open_scopes.add(name)
    return Outline(
        sorted(definitions, key=lambda one: one.line),
        list(dict.fromkeys(_uses(walk, {one[:2] for one in stored}))),
        frozenset(others),
        frozenset(open_scopes),
        passed_on=passed_on,
    )


def _definitions(scope: Scope, prefix: str) -> Iterator[Definition]:
    for name, bindings in scope.names.items():
        for binding in bindings:
            line, heading = binding.node.start_point[0], _heading(binding)
            if binding.kind == "value":
                yield Definition(prefix + name, "value", line, heading)
            elif binding.kind == "function":
                yield Definition(
                    prefix + name, "method" if prefix else "function", line, heading, _taken(binding)
                )
            elif binding.kind == "class":
                yield Definition(prefix + name, "type", line, heading, _constructor(binding))
                yield from () if prefix else _definitions(binding.scope, f"{name}.")


def _heading(binding: Binding) -> str:
    """A value is left out, since it may be long or secret."""
    words, stack = [], binding.node.children[::-1]
    end = "=" if binding.kind == "value" else ":"
    while stack and not (stack[-1].type == end and stack[-1].parent == binding.node):
        node = stack.pop()
        if node.type == "parameters":
            words.append("(" + ", ".join(map(text, parts(node))) + ")")
        elif not node.is_extra:
            words.append({"->": " -> ", ":": ": "}.get(node.type) or text(node) + " " * (not node.is_named))
    return " ".join("".join(words).split())[:_MAX_SIGNATURE]


def _is_wrapped(binding: Binding) -> bool:
    return not _KEEP_THE_PARAMETERS.issuperset(map(last_name, binding.decorators))


def _taken(function: Binding) -> Parameters | None:
    if _is_wrapped(function):
        return None
    listed: list[Parameter] = []
    takes_more = takes_more_names = by_name = False
    for parameter in parts(function.node.child_by_field_name("parameters")):
        name = text(target_of(parameter))
        if name == "/":
            listed = [one._replace(by="position") for one in listed]
        elif name.startswith("**"):
            takes_more_names = True
        elif name.startswith("*"):
            by_name, takes_more = True, name != "*"
        else:
            is_required = not parameter.child_by_field_name("value")
            listed.append(Parameter(name, is_required, "name" if by_name else "either"))
    wrappers = set(map(last_name, function.decorators))
    is_bound = function.scope.kind == "class" and "staticmethod" not in wrappers
    if is_bound and listed and listed[0].by != "name":
        del listed[0]
    return Parameters(tuple(listed), takes_more, takes_more_names, is_bound and "classmethod" not in wrappers)


def _bases(scope: Scope) -> list[Node]:
    return parts(scope.node.child_by_field_name("superclasses"))


def _may_have_more(type_: Binding) -> bool:
    has_base = not (_ADD_NO_MEMBERS | _ENUMS).issuperset(map(last_name, _bases(type_.scope)))
    return has_base or _is_wrapped(type_) or bool(_MAKES_MEMBERS.search(text(type_.node)))


def _constructor(type_: Binding) -> Parameters | None:
    members, bases = type_.scope.names, _bases(type_.scope)
    if _is_wrapped(type_) or "__new__" in members or any(base.type == "keyword_argument" for base in bases):
        return None
    if own := members.get("__init__"):
        taken = _taken(own[0]) if [one.kind for one in own] == ["function"] else None
        return taken and taken._replace(has_receiver=False)
    if not _ADD_NO_MEMBERS.issuperset(map(last_name, bases)):
        return None
    if not {"dataclass", "NamedTuple"} & set(map(last_name, [*type_.decorators, *bases])):
        return Parameters()
    if _UNUSUAL_FIELDS.search(" ".join(map(text, [*type_.decorators, type_.node]))):
        return None
    fields = [
        Parameter(name, not any(one.value for one in bindings), "either")
        for name, bindings in members.items()
        if any(one.annotation and last_name(one.annotation) != "ClassVar" for one in bindings)
    ]
    return Parameters(tuple(fields))


class _Origin(NamedTuple):
    """What an expression stands for: some names in a module, which is empty for this file."""

    module: str
    names: tuple[str, ...]
    instance_at: int = 0
    """How many of the names lead to a class of which this is an instance, or a member of one."""

    def dot(self, *names: str) -> "_Origin":
        return self._replace(names=(*self.names, *names))

    def instance(self) -> "_Origin | None":
        return None if self.instance_at or not self.names else self._replace(instance_at=len(self.names))


def _uses(walk: Walk, stored: set[tuple[str, tuple[str, ...]]]) -> Iterator[Use]:
    def is_excused(node: Node) -> bool:
        return any(node.start_byte in block for block in walk.excused)

    for binding in walk.imports:
        if len(binding.origin) == 2 and not is_excused(binding.node):
            yield Use(binding.node.start_point[0], ":".join(binding.origin), binding.origin[1])
    for reading in walk.readings:
        origin = _origin(reading.node, reading.scope)
        if origin and origin[:2] not in stored and not is_excused(reading.node):
            yield from _meanings(origin, reading)


def _meanings(origin: _Origin, reading: Reading) -> Iterator[Use]:
    """`a.b.c` is a name in the module `a.b`, or a member of the class `a.b`. Only one can have fitted."""
    node, names = reading.node, origin.names
    line = (node.child_by_field_name("attribute") or node).start_point[0]
    last_line = reading.call.end_point[0] if reading.call else 0
    given = _given(reading.call)
    for length in (1, 2):
        packages, name = names[:-length], names[-length:]
        if len(name) < length or (packages and not origin.module):
            continue
        if origin.instance_at and (length, len(names)) != (2, origin.instance_at + 1):
            continue
        if length == 2 and name[1].startswith("__") and not (given and name[1] == "__init__"):
            continue  # Every object has some of these.
        joint = "" if origin.module.endswith(".") or not packages else "."
        module = f"{origin.module}{joint}{'.'.join(packages)}:{name[0]}" if origin.module else ""
        arguments = given and given._replace(through_type=length == 2 and not origin.instance_at)
        yield Use(line, module, ".".join(name), arguments, last_line)


def _given(call: Node | None) -> Arguments | None:
    listed = call.child_by_field_name("arguments") if call else None
    if not listed:
        return None
    if listed.type == "generator_expression":
        return Arguments(1)
    arguments = parts(listed)
    if any(one.type in ("list_splat", "dictionary_splat", "parenthesized_list_splat") for one in arguments):
        return None
    names = [text(one.child_by_field_name("name")) for one in arguments if one.type == "keyword_argument"]
    return Arguments(len(arguments) - len(names), tuple(names))


def _origin(node: Node, scope: Scope) -> _Origin | None:
    names: list[str] = []
    while node.type == "attribute" and (owner := node.child_by_field_name("object")):
        names.insert(0, text(node.child_by_field_name("attribute")))
        node = owner
        if len(names) > _MAX_DOTS:
            return None
    if node.type == "call":
        made = _base_class(scope) if text(node) == "super()" else _made_by(node, scope)
        return made and made.dot(*names)
    if node.type != "identifier":
        return None
    name = text(node)
    if any(scope.is_probed(".".join([name, *names[:n]])) for n in range(max(len(names), 1))):
        return None
    bindings = scope.binder_of(name).names.get(name, [])
    if names and bindings and bindings[0].kind in ("self", "cls"):
        return _member(bindings[0], names) if len(bindings) == 1 else None
    instance = _instance(bindings) if names else None
    return instance.dot(*names) if instance else _named([name, *names], scope)


def _member(receiver: Binding, names: list[str]) -> _Origin | None:
    owner = receiver.scope
    if not owner.outer or owner.outer.kind != "module":
        return None
    if len(names) > 1:
        held = _instance([*owner.names.get(names[0], []), *owner.attributes.get(names[0], [])])
        return held and held.dot(*names[1:])
    return _Origin("", (text(owner.node.child_by_field_name("name")), *names), receiver.kind == "self")


def _named(names: list[str], scope: Scope) -> _Origin | None:
    """A dotted name that starts at an import or at the top of this file."""
    binder = scope.binder_of(names[0])
    bindings = binder.names.get(names[0], [])
    if origin := _import_of(bindings):
        return _Origin(origin[0], (*origin[1:], *names[1:]))
    if binder.kind != "module" or (not bindings and hasattr(builtins, names[0])):
        return None
    return _Origin("", tuple(names))


def _import_of(bindings: list[Binding]) -> tuple[str, ...]:
    """The one thing that all of them import, if there is one."""
    origin = bindings[0].origin if bindings else ()
    return origin if all(one.kind == "import" and one.origin == origin for one in bindings) else ()


def _instance(bindings: list[Binding]) -> _Origin | None:
    """By the only binding's constructor or annotation, or by an annotation that no assignment gainsays."""
    classes = set()
    for binding in bindings:
        made = _made_by(binding.value, binding.scope) if binding.value else None
        declared = _annotated(binding.annotation, binding.scope) if binding.annotation else None
        if made and declared and made != declared:
            return None
        if made or declared or text(binding.value) != "None":
            classes.add(made or declared or _handed_over(binding))
    return classes.pop() if len(classes) == 1 else None


def _handed_over(binding: Binding) -> _Origin | None:
    """As in `self.cart = cart`, where the parameter is annotated."""
    sources = binding.scope.names.get(text(binding.value), []) if binding.value else []
    if len(sources) != 1 or not sources[0].annotation:
        return None
    return _annotated(sources[0].annotation, sources[0].scope)


def _made_by(value: Node, scope: Scope) -> _Origin | None:
    return _class(text(value.child_by_field_name("function")), scope) if value.type == "call" else None


def _annotated(annotation: Node, scope: Scope) -> _Origin | None:
    written = re.sub(r"""[\s"']""", "", text(annotation))
    if optional := _OPTIONAL.fullmatch(written):
        written = optional[optional.lastindex or 0]
    return _class(written if "|" in written else written.partition("[")[0], scope)


def _base_class(scope: Scope) -> _Origin | None:
    owner = scope.outer
    if not owner or not owner.outer or owner.kind != "class" or len(bases := _bases(owner)) != 1:
        return None
    # In a class method, `super()` stands for the class.
    is_instance = any(one.kind == "self" for one in scope.names.get("self", []))
    return _class(text(bases[0]), owner.outer) if is_instance else None


def _class(written: str, scope: Scope) -> _Origin | None:
    """An instance of it."""
    origin = _named(written.split("."), scope) if _DOTTED.fullmatch(written) else None
    return origin and origin.instance()
