"""One walk over a Python file: what binds each name in each scope, and where names are read."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tree_sitter import Node

from parallel_sidecar.symbols.languages.syntax import parts, text

_COMPREHENSIONS = {
    "list_comprehension",
    "set_comprehension",
    "dictionary_comprehension",
    "generator_expression",
}
_PATTERNS = {
    *("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "dictionary_splat_pattern"),
    *("as_pattern_target", "tuple", "list", "list_splat", "parenthesized_expression", "expression_list"),
}
_EXPECTS_A_MISFIT = re.compile(r"\b(Import|ModuleNotFound|Attribute|Type|Name)Error\b")
_PROBES = {"isinstance", "issubclass", "hasattr", "setattr", "type"}


class Binding(NamedTuple):
    kind: Literal["import", "function", "class", "value", "self", "cls", "unknown"]
    node: Node
    scope: "Scope"
    """Where its annotation and value are evaluated. For `self` and `cls`, the class."""
    annotation: Node | None = None
    value: Node | None = None
    origin: tuple[str, ...] = ()
    """An import's module and, after `from`, its name."""
    decorators: tuple[Node, ...] = ()


@dataclass(eq=False)
class Scope:
    kind: Literal["module", "class", "function", "comprehension"]
    node: Node
    outer: "Scope | None" = None
    names: dict[str, list[Binding]] = field(default_factory=dict)
    attributes: dict[str, list[Binding]] = field(default_factory=dict)
    """What a class's methods set on `self`."""
    probed: set[str] = field(default_factory=set)
    """Expressions whose type or members the code itself is unsure of."""
    borrowed: dict[str, "Scope"] = field(default_factory=dict)
    """By `global` and `nonlocal`."""

    def bind(self, name: str, binding: Binding) -> None:
        self.borrowed.get(name, self).names.setdefault(name, []).append(binding)

    def binder_of(self, name: str) -> "Scope":
        """The module, if nothing else binds it."""
        scope = self.borrowed.get(name, self)
        while scope.outer and not (name in scope.names and (scope is self or scope.kind != "class")):
            scope = scope.outer
        return scope

    def is_probed(self, expression: str) -> bool:
        scope = self
        while scope.outer and expression not in scope.probed:
            scope = scope.outer
        return expression in scope.probed


class Reading(NamedTuple):
    node: Node
    scope: Scope
    call: Node | None = None


def last_name(node: Node) -> str:
    """`cache` for `functools.cache(...)`, and `Generic` for `typing.Generic[T]`."""
    return re.split(r"[(\[]", text(node))[0].strip("@ \r\n").rpartition(".")[2]


class Walk:
    """It keeps a stack of its own, since generated code can nest deeper than Python may recurse."""

    def __init__(self, root: Node) -> None:
        self.module = Scope("module", root)
        self.classes: list[Scope] = []
        self.readings: list[Reading] = []
        self.stores: list[Reading] = []
        """Attributes that are assigned to."""
        self.imports: list[Binding] = []
        self.starred: list[str] = []
        self.excused: list[range] = []
        """The bytes of blocks that expect a name or a call to fail."""
        self._stack = [(root, self.module)]
        while self._stack:
            node, scope = self._stack.pop()
            kind, depth = node.type, len(self._stack)
            if kind in _COMPREHENSIONS:
                self._visit(Scope("comprehension", node, scope), *node.named_children)
            elif handler := getattr(self, f"_on_{kind}", None):
                handler(node, scope)
            else:
                self._visit(scope, *node.named_children)
            self._stack[depth:] = self._stack[depth:][::-1]

    def _visit(self, scope: Scope, *nodes: Node | None) -> None:
        self._stack += [(node, scope) for node in nodes if node]

    def _on_identifier(self, node: Node, scope: Scope) -> None:
        self.readings.append(Reading(node, scope))

    def _on_attribute(self, node: Node, scope: Scope) -> None:
        self.readings.append(Reading(node, scope))
        self._visit(scope, node.child_by_field_name("object"))

    def _on_member_type(self, node: Node, scope: Scope) -> None:
        self._visit(scope, node.named_children[0])

    def _on_keyword_argument(self, node: Node, scope: Scope) -> None:
        self._visit(scope, node.child_by_field_name("value"))

    def _on_future_import_statement(self, node: Node, scope: Scope) -> None:
        pass

    def _on_call(self, node: Node, scope: Scope) -> None:
        function, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if function and function.type in ("identifier", "attribute"):
            self.readings.append(Reading(function, scope, node))
            if function.type == "identifier" and text(function) in _PROBES:
                scope.probed.update(map(text, parts(arguments)[:1]))
            function = function.child_by_field_name("object")
        self._visit(scope, function, arguments)

    def _on_assignment(self, node: Node, scope: Scope) -> None:
        left, annotation, value = map(node.child_by_field_name, ("left", "type", "right"))
        self._assign(left, scope, Binding("value", node, scope, annotation, value))
        self._visit(scope, annotation, value)

    def _assign(self, target: Node | None, scope: Scope, binding: Binding) -> None:
        if not target:
            return
        if target.type == "identifier":
            scope.bind(text(target), binding)
        elif target.type in _PATTERNS:
            for inner in parts(target):
                self._assign(inner, scope, binding._replace(annotation=None, value=None))
        elif target.type == "attribute":
            owner = target.child_by_field_name("object")
            name, attribute = text(owner), text(target.child_by_field_name("attribute"))
            for found in scope.binder_of(name).names.get(name, []):
                if found.kind in ("self", "cls"):
                    found.scope.attributes.setdefault(attribute, []).append(binding)
            self.stores.append(Reading(target, scope))
            self._visit(scope, owner)
        else:
            self._visit(scope, target)

    def _rebind(self, node: Node, scope: Scope, name: str, into: Scope | None = None) -> None:
        target = node.child_by_field_name(name)
        self._assign(target, into or scope, Binding("unknown", node, scope))
        self._visit(scope, *(child for child in node.named_children if child != target))

    def _on_for_statement(self, node: Node, scope: Scope) -> None:
        self._rebind(node, scope, "left")

    _on_for_in_clause = _on_augmented_assignment = _on_for_statement

    def _on_as_pattern(self, node: Node, scope: Scope) -> None:
        self._rebind(node, scope, "alias")

    def _on_named_expression(self, node: Node, scope: Scope) -> None:
        into = scope
        while into.kind == "comprehension" and into.outer:
            into = into.outer
        self._rebind(node, scope, "name", into)

    def _on_type_alias_statement(self, node: Node, scope: Scope) -> None:
        if left := node.child_by_field_name("left"):
            scope.bind(last_name(left), Binding("value", node, scope))
        self._visit(scope, node.child_by_field_name("right"))

    def _on_match_statement(self, node: Node, scope: Scope) -> None:
        scope.probed.update(map(text, node.children_by_field_name("subject")))
        self._visit(scope, *node.named_children)

    def _on_case_pattern(self, node: Node, scope: Scope) -> None:
        for name in re.findall(r"(?<![\w.])\w+\b(?!\s*[.(=])", text(node)):
            scope.bind(name, Binding("unknown", node, scope))

    def _on_global_statement(self, node: Node, scope: Scope) -> None:
        scope.borrowed |= dict.fromkeys(map(text, parts(node)), self.module)

    def _on_nonlocal_statement(self, node: Node, scope: Scope) -> None:
        scope.borrowed |= {name: (scope.outer or scope).binder_of(name) for name in map(text, parts(node))}

    def _on_try_statement(self, node: Node, scope: Scope) -> None:
        caught = (parts(child)[0] for child in node.named_children if child.type == "except_clause")
        self._excuse(node, any(_EXPECTS_A_MISFIT.search(text(one)) for one in caught if one.type != "block"))
        self._visit(scope, *node.named_children)

    def _on_with_statement(self, node: Node, scope: Scope) -> None:
        self._excuse(node, bool(_EXPECTS_A_MISFIT.search(text(node.named_children[0]))))
        self._visit(scope, *node.named_children)

    def _excuse(self, node: Node, is_excused: bool) -> None:
        if is_excused and (body := node.child_by_field_name("body")):
            self.excused.append(range(body.start_byte, body.end_byte))

    def _on_import_statement(self, node: Node, scope: Scope) -> None:
        source = "".join(text(node.child_by_field_name("module_name")).split())
        if any(child.type == "wildcard_import" for child in node.named_children):
            self.starred.append(source)
        for item in node.children_by_field_name("name"):
            name, alias = (
                text(item.child_by_field_name("name") or item),
                text(item.child_by_field_name("alias")),
            )
            name = name if alias else name.partition(".")[0]
            binding = Binding("import", item, scope, origin=(source, name) if source else (name,))
            self.imports.append(binding)
            is_optional = any(node.start_byte in block for block in self.excused)
            scope.bind(alias or name, binding._replace(kind="unknown") if is_optional else binding)

    _on_import_from_statement = _on_import_statement

    def _on_decorated_definition(self, node: Node, scope: Scope) -> None:
        decorators = tuple(child for child in node.named_children if child.type == "decorator")
        self._visit(scope, *decorators)
        if inner := node.child_by_field_name("definition"):
            getattr(self, f"_on_{inner.type}")(inner, scope, decorators)

    def _on_class_definition(self, node: Node, scope: Scope, decorators: tuple[Node, ...] = ()) -> None:
        inner = Scope("class", node, scope)
        self.classes.append(inner)
        self._note_type_parameters(node)
        scope.bind(
            text(node.child_by_field_name("name")), Binding("class", node, inner, decorators=decorators)
        )
        self._visit(scope, node.child_by_field_name("superclasses"))
        self._visit(inner, node.child_by_field_name("body"))

    def _on_function_definition(self, node: Node, scope: Scope, decorators: tuple[Node, ...] = ()) -> None:
        inner, name = Scope("function", node, scope), text(node.child_by_field_name("name"))
        if name:
            scope.bind(name, Binding("function", node, scope, decorators=decorators))
        self._note_type_parameters(node)
        wrappers = set(map(last_name, decorators))
        has_receiver = name and scope.kind == "class" and "staticmethod" not in wrappers
        for index, parameter in enumerate(parts(node.child_by_field_name("parameters"))):
            annotation, target = parameter.child_by_field_name("type"), target_of(parameter)
            binding = Binding("value", parameter, scope, annotation)
            if index == 0 and has_receiver and target.type == "identifier" and not annotation:
                is_class = "classmethod" in wrappers or text(target) != "self"
                binding = Binding("cls" if is_class else "self", parameter, scope)
            self._assign(target, inner, binding)
            self._visit(scope, annotation, parameter.child_by_field_name("value"))
        self._visit(scope, node.child_by_field_name("return_type"))
        self._visit(inner, node.child_by_field_name("body"))

    _on_lambda = _on_function_definition

    def _note_type_parameters(self, node: Node) -> None:
        """`def first[T]` often takes the place of a module's `T = TypeVar(...)`."""
        for parameter in parts(node.child_by_field_name("type_parameters")):
            self.module.probed.update(re.findall(r"\w+", text(parameter))[:1])


def target_of(parameter: Node) -> Node:
    """Without its annotation and its default."""
    if parameter.type == "typed_parameter":
        return parameter.named_children[0]
    return parameter.child_by_field_name("name") or parameter
