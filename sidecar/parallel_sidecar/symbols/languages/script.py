"""JavaScript and TypeScript. A use's module is "" for its own file, or else `specifier#exported name`."""

import functools
import re
from collections.abc import Iterator, Sequence

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node

from parallel_sidecar.symbols.languages.script_definitions import (
    CLASSES,
    FUNCTIONS,
    Definitions,
    Exports,
    has,
    imported,
    names_in,
    required,
)
from parallel_sidecar.symbols.languages.script_paths import files_named
from parallel_sidecar.symbols.languages.syntax import (
    MAX_FOLLOWED,
    Local,
    Origin,
    Scope,
    Spot,
    kind,
    part,
    parts,
    text,
    words,
)
from parallel_sidecar.symbols.outline import Files, Outline, Reader
from parallel_sidecar.symbols.reading import MAX_BYTES, parse

_WITH_THIS = FUNCTIONS - {"arrow_function"}
_SIGNATURES = words(
    "function_signature method_signature abstract_method_signature call_signature "
    "construct_signature function_type constructor_type index_signature"
)
_NAMED_TYPES = frozenset(
    ("interface_declaration", "type_alias_declaration", "enum_declaration", "internal_module")
)
_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier")
_PATHS = {"member_expression": ("object", "property"), "nested_type_identifier": ("module", "name")}
# A file that drops its own version of one of these falls back on the platform's.
_GLOBALS = words(
    "AbortController Array Awaited Blob Buffer Error Event EventTarget File FormData Headers Map "
    "Node Omit Partial Pick Promise Record Request Response Set Symbol TextDecoder TextEncoder "
    "URL URLSearchParams WebSocket __dirname __filename atob btoa crypto fetch performance "
    "process queueMicrotask require setImmediate structuredClone AbortSignal ArrayBuffer Document Element "
    "Iterable Iterator NonNullable Parameters Range Readonly Required ReturnType Storage Text WeakMap Window "
    "Worker cancelAnimationFrame clearInterval clearTimeout console document isFinite isNaN navigator "
    "parseFloat parseInt requestAnimationFrame requestIdleCallback setInterval setTimeout window"
)
_EXPECTS_AN_ERROR = re.compile(r"@ts-(expect-error|ignore)")
_OF_OBJECT = words("apply bind call constructor hasOwnProperty toString valueOf")


def reader(suffix: str) -> Reader:
    is_typed = "ts" in suffix
    return Reader(_grammar(suffix), lambda root: _Script(root, is_typed).outline(), _homes)


def _grammar(suffix: str) -> Language:
    if suffix == ".tsx":
        return Language(tree_sitter_typescript.language_tsx())
    return Language(
        tree_sitter_typescript.language_typescript() if "ts" in suffix else tree_sitter_javascript.language()
    )


def _homes(files: Files, path: str, module: str) -> list[str]:
    if not module:
        return [path]
    specifier, _, name = module.rpartition("#")
    homes, pending, seen = [], [(path, specifier)], set[str]()
    while pending:
        named = files_named(files, *pending.pop())
        if not named or len(seen) > MAX_FOLLOWED:
            return []
        for file in (one for one in named if one not in seen):
            seen.add(file)
            content = files.read(file) or b""
            if len(content) > MAX_BYTES:
                return []
            exports = _exports("." + file.rpartition(".")[2], content)
            if name in exports.passed_on:
                pending.append((file, exports.passed_on[name]))
                continue
            homes.append(file)
            if name not in exports.own and name != "default":
                pending += [(file, star) for star in exports.stars]
    return homes


@functools.lru_cache(maxsize=512)
def _exports(suffix: str, content: bytes) -> Exports:
    source = Definitions(parse(suffix, content), "ts" in suffix)
    source.read_definitions()
    return source.exports


class _Script(Definitions):
    SCOPES = (
        FUNCTIONS
        | CLASSES
        | _SIGNATURES
        | _NAMED_TYPES
        | words(
            "statement_block for_statement for_in_statement catch_clause switch_body class_body "
            "conditional_type with_statement"
        )
    )
    UNREAD = frozenset(("import_statement", "export_clause", "namespace_export"))

    def __init__(self, root: Node, is_typed: bool) -> None:
        super().__init__(root, is_typed)
        self._patched: set[tuple[str, str]] = set()
        """Each `object.member` that the file assigns to."""
        self._fields: dict[str, Local] = {}
        self._bases: dict[str, Local] = {}
        self._narrowed: set[str] = set()
        """Receivers whose class the file tests, and which may so be of a subclass."""
        self._excused: set[int] = set()
        """The lines on which an error is expected."""

    def outline(self) -> Outline:
        found = super().outline()
        uses = [use for use in found.uses if use.line not in self._excused]
        if not self._imports and not any(self.exports):
            # A plain script may get a name from any other on the page.
            own = {one.name for one in found.definitions}
            uses = [use for use in uses if use.module or use.name.partition(".")[0] in own]
        return found._replace(uses=uses)

    def read_bindings(self, spot: Spot) -> None:
        node, scope = spot.node, spot.scope
        match spot.kind:
            case "import_statement":
                for name, origin in imported(node):
                    scope.bind(text(name), origin=origin)
                    self.use(origin, name)
            case "variable_declarator":
                self._read_variable(spot)
            case "required_parameter" | "optional_parameter":
                pattern = part(node, "pattern") or part(node, "name")
                self._bind(scope, pattern, _annotated(node) if kind(pattern) == "identifier" else None)
                if has(node, "accessibility_modifier", "readonly"):
                    self._fields[f"{_class_of_this(scope)}.{text(pattern)}"] = Local(
                        0, _annotated(node), None, scope
                    )
            case "public_field_definition" if not has(node, "static"):
                field = f"{scope.owner}.{text(part(node, 'name'))}"
                self._fields[field] = Local(0, _annotated(node) or _made(node), None, scope)
            case "class_heritage" if owner := self.owners.get((part(spot.parent.node, "body") or node).id):
                clause = parts(node)[0] if parts(node) else None
                self._bases[owner] = Local(0, part(clause, "value") or clause, None, scope)
            case "binary_expression" if (operator := text(part(node, "operator"))) in ("instanceof", "in"):
                self._narrowed.add(text(part(node, "right" if operator == "in" else "left")))
            case "comment" if _EXPECTS_AN_ERROR.search(text(node)):
                self._excused.add(node.end_point[0] + 1)
            case "formal_parameters" if not self.is_typed:
                self._bind(scope, node)
            case "catch_clause" | "arrow_function":
                self._bind(spot.inner, part(node, "parameter"))
            case "for_in_statement" if declared := text(part(node, "kind")):
                self._bind(_hoisted(scope) if declared == "var" else spot.inner, part(node, "left"))
            case "type_parameter" | "mapped_type_clause" | "index_signature" | "enum_assignment":
                self._bind(spot.inner, part(node, "name"))
            case "infer_type":
                tests = (one for one in scope.outwards() if one.kind == "conditional_type")
                self._bind(next(tests, scope), parts(node)[0])
            case "import_alias":
                self._bind(scope, parts(node)[0])
            case "object":
                spot.inner = Scope("object", scope)  # Its methods are no class's.
            case "class_body":
                spot.inner.owner = self.owners.get(node.id, "")
            case "with_statement" | "enum_declaration":
                spot.inner.is_open = True
            case "assignment_expression" | "augmented_assignment_expression":
                self._read_assignment(part(node, "left"), part(node, "right"), scope)
            case "call_expression" if kind(callee := part(node, "function")) == "member_expression":
                if text(part(callee, "property")) in ("assign", "defineProperty", "defineProperties"):
                    for target in parts(part(node, "arguments"))[:1]:
                        self.open_scopes.update(self._holder(target, scope))
        if spot.kind in ("class", "function_expression", "generator_function"):
            self._bind(spot.inner, part(node, "name"))
        elif spot.kind in CLASSES or spot.kind in _NAMED_TYPES:
            self._bind(scope, part(node, "name"))
        elif spot.kind.endswith(("function_declaration", "function_signature")):
            self._bind(scope, part(node, "name"))
            if scope.kind != "file" and (hoisted := _hoisted(scope)).outer:
                self._bind(hoisted, part(node, "name"))

    def _read_variable(self, spot: Spot) -> None:
        pattern, value = part(spot.node, "name"), part(spot.node, "value")
        scope = _hoisted(spot.scope) if spot.parent.kind == "variable_declaration" else spot.scope
        is_constant = text(part(spot.parent.node, "kind")) == "const"
        origins = dict(required(pattern, value))
        for name in names_in(pattern):
            self.binders.add(name.id)
            if origin := origins.get(name):
                scope.bind(text(name), origin=origin)
                self.use(origin, name)
            elif name == pattern and (shape := _annotated(spot.node) or (is_constant and _made(spot.node))):
                scope.bind(text(name), type=shape)
            else:
                self._bind(scope, name)
                if not scope.outer and spot.scope.outer:
                    self.others.add(text(name))

    def _bind(self, scope: Scope, pattern: Node | None, shape: Node | None = None) -> None:
        for name in names_in(pattern):
            self.binders.add(name.id)
            scope.bind(text(name), type=shape, origin=None if scope.outer else Origin("", text(name)))

    def _read_assignment(self, target: Node | None, value: Node | None, scope: Scope) -> None:
        """What is assigned to may be anything afterwards."""
        if target and target.type == "identifier":
            if not scope.find(text(target), 0) or text(target) in self.functions:
                self.others.add(text(target))
        elif target and (holder := part(target, "object")):
            if holder.type == "identifier":
                self._patched.add((text(holder), text(part(target, "property"))))
            for owner in self._holder(holder, scope):
                if target.type == "subscript_expression":
                    self.open_scopes.add(owner)
                elif owner and not self.is_typed and not self._is_bound_copy(value, owner):
                    self.others.add(f"{owner}.{text(part(target, 'property'))}")
                elif not owner and scope.outer:
                    self.others.add(text(part(target, "property")))

    def _is_bound_copy(self, assigned: Node | None, owner: str) -> bool:
        """As in `this.save = this.save.bind(this)`."""
        value = part(part(assigned, "function"), "object")
        return (
            kind(value) == "member_expression"
            and f"{owner}.{text(part(value, 'property'))}" in self.functions
        )

    def _holder(self, node: Node, scope: Scope) -> Iterator[str]:
        """The scope of this file that gets a member which is set on the node, if any does."""
        if text(part(node, "property")) == "prototype":
            node = part(node, "object") or node
        if node.type == "this":
            yield from filter(None, [_class_of_this(scope)])
        elif node.end_byte - node.start_byte < 100 and text(node) in ("exports", "module.exports"):
            yield ""
        elif node.type == "identifier" and text(node) in self.classes:
            yield text(node)

    def read_use(self, spot: Spot) -> None:
        node, parent = spot.node, spot.parent
        if spot.kind not in _NAMES and spot.kind not in _PATHS and spot.kind != "super":
            return
        # The grammar takes `await f<T>(x)` for a call of `await f`.
        callee = parent if parent.kind in ("await_expression", "unary_expression") else spot
        passed = (
            part(callee.parent.node, "arguments") if callee.field in ("function", "constructor") else None
        )
        passed = passed if kind(passed) == "arguments" else None
        if spot.kind == "super":
            if passed:
                self.use(self._class(self._bases.get(_class_of_this(spot.scope))), node, passed)
        elif spot.kind in _PATHS:
            left, right = (part(node, name) for name in _PATHS[spot.kind])
            if not left or not right or text(right) in _OF_OBJECT or spot.field == "left":
                return
            if left.type == "identifier" and (text(left), text(right)) in self._patched:
                return
            owner = self._origin(left, spot.scope)
            if owner and not owner.name:
                self.use(_member(owner, text(right)), right, passed)
            elif passed and (owner := self._instance(left, spot.scope) or owner):
                self.use(owner.member(text(right)), right, passed)
            elif owner and text(right)[:1].isupper():  # As a member of an enum is.
                self.use(owner.member(text(right)), right)
        elif parent.kind.startswith("jsx_") and spot.field == "name" and text(node)[:1].islower():
            return
        elif parent.kind != "nested_type_identifier" and (origin := self._origin(node, spot.scope)):
            self.use(_member(origin, "default") if passed and not origin.name else origin, node, passed)

    def _origin(self, node: Node, scope: Scope) -> Origin | None:
        """Of `name` or `namespace.name`. A namespace's own has no name."""
        if node.type in _PATHS:
            left, right = (part(node, name) for name in _PATHS[node.type])
            space = self._origin(left, scope) if left and left.type == "identifier" else None
            return _member(space, text(right)) if space and not space.name else None
        if node.type not in _NAMES:
            return None
        if local := scope.find(text(node), 0):
            return local.origin
        return None if text(node) in _GLOBALS else Origin("", text(node))

    def _instance(self, node: Node, scope: Scope) -> Origin | None:
        """The class of a receiver."""
        if node.type == "new_expression":
            return self._class(Local(0, part(node, "constructor"), None, scope))
        is_field = node.type == "member_expression" and kind(part(node, "object")) == "this"
        if not (is_field or node.type in ("this", "identifier")) or text(node) in self._narrowed:
            return None
        if node.type == "identifier":
            return self._class(scope.find(text(node), 0))
        if not (owner := _class_of_this(scope)):
            return None
        field = f"{owner}.{text(part(node, 'property'))}"
        return self._class(self._fields.get(field)) if is_field else Origin("", owner)

    def _class(self, local: Local | None) -> Origin | None:
        origin = self._origin(local.type, local.scope) if local and local.type and local.scope else None
        return _member(origin, "default") if origin and not origin.name else origin

    def can_count(self, arguments: Sequence[Node]) -> bool:
        return all(one.type != "spread_element" for one in arguments)


def _member(namespace: Origin, name: str) -> Origin:
    return Origin(namespace.module + name, name)


def _hoisted(scope: Scope) -> Scope:
    return next(
        one
        for one in scope.outwards()
        if one.kind in FUNCTIONS or one.kind == "internal_module" or not one.outer
    )


def _class_of_this(scope: Scope) -> str:
    for one in scope.outwards():
        if one.kind == "class_body":
            return one.owner
        if one.kind in _WITH_THIS:
            is_member = one.kind == "method_definition" and "this" not in one.names
            return one.outer.owner if is_member and one.outer else ""
    return ""


def _annotated(node: Node) -> Node | None:
    shape = next(iter(parts(part(node, "type"))), None)
    return part(shape, "name") if kind(shape) == "generic_type" else shape


def _made(variable: Node) -> Node | None:
    value = part(variable, "value")
    return part(value, "constructor") if kind(value) == "new_expression" else None
