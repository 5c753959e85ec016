"""Go. A use's module is an import path, or the file's package name and then its dot imports. `#Type` follows
if the receiver came from `NewType`."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import tree_sitter_go
from tree_sitter import Language, Node

from parallel_sidecar.symbols.languages.syntax import (
    Origin,
    Scope,
    Source,
    Spot,
    heading,
    kind,
    part,
    parts,
    text,
    words,
)
from parallel_sidecar.symbols.outline import Files, Parameter, Parameters, Reader
from parallel_sidecar.symbols.reading import outline_of

_BUILT_IN = words(
    "_ any append bool byte cap clear close comparable complex complex64 complex128 copy delete "
    "error float32 float64 imag int int8 int16 int32 int64 len make max min new panic print "
    "println real recover rune string uint uint8 uint16 uint32 uint64 uintptr"
)
_PARAMETERS = ("parameter_declaration", "variadic_parameter_declaration", "type_parameter_declaration")
_SPECS = ("var_spec", "const_spec", "type_spec", "type_alias")


def reader(_: str) -> Reader:
    return Reader(Language(tree_sitter_go.language()), lambda root: _Go(root).outline(), _homes)


def _homes(files: Files, path: str, module: str) -> list[str]:
    """Files for every platform count, so a use that fits one of them fits."""
    module, _, made = module.partition("#")
    homes = _package_homes(files, path, module)
    return homes if not made or any(_makes(home, files.read(home), made) for home in homes) else []


def _makes(path: str, content: bytes | None, name: str) -> bool:
    """Whether a file's `NewType` returns what its name promises."""
    outline = outline_of(path, content) if content and f"New{name}".encode() in content else None
    result = re.compile(rf"\) (\*?{name}|\(\*?{name}, \w+\))$")
    return any(
        one.name == f"New{name}" and result.search(one.signature)
        for one in (outline.definitions if outline else ())
    )


def _package_homes(files: Files, path: str, module: str) -> list[str]:
    if not module.startswith("package "):
        return _imported(files, path, module)
    _, package, *dotted = module.split(" ")
    own = [
        one
        for one in files.listing(posixpath.dirname(path))
        if one.endswith(".go")
        and (path.endswith("_test.go") or not one.endswith("_test.go"))
        and _package(files.read(one)) in (package, None)
    ]
    imported = [_imported(files, path, one) for one in dotted]
    return list(dict.fromkeys([path, *own, *(one for some in imported for one in some)])) * all(imported)


def _imported(files: Files, path: str, module: str) -> list[str]:
    for folder in PurePosixPath(path).parents:
        if (manifest := files.read(str(folder / "go.mod"))) is None:
            continue
        settings = manifest.decode(errors="replace")
        roots = dict.fromkeys(re.findall(r'(?m)^module[ \t]+"?([^\s"]+)', settings), ".")
        roots |= re.findall(r"(?m)^(?:replace)?[ \t]*(\S+)(?: v\S+)? => (\.\S*)", settings)
        root = max((one for one in roots if f"{module}/".startswith(f"{one}/")), key=len, default=None)
        home = posixpath.normpath(f"{folder}/{roots[root]}{module[len(root) :]}") if root else ".."
        if home.split("/")[0] == "..":
            return []
        # A package's own tests add to what its external tests can import.
        with_tests = path.endswith("_test.go") and home == str(PurePosixPath(path).parent)
        sources = (one for one in files.listing("" if home == "." else home) if one.endswith(".go"))
        return [one for one in sources if with_tests or not one.endswith("_test.go")]
    return []


def _package(content: bytes | None) -> str | None:
    found = re.search(rb"(?m)^package[ \t]+(\w+)[ \t\r]*(?:$|/|;)", content or b"")
    return found[1].decode() if found else None


class _Go(Source):
    SCOPES = words(
        "block function_declaration method_declaration func_literal function_type method_elem "
        "type_spec type_alias if_statement for_statement expression_switch_statement "
        "type_switch_statement expression_case type_case default_case communication_case"
    )

    def read_definitions(self) -> None:
        self.own, self.imports = "package", dict[str, str]()
        self.fields: dict[str, Node | None] = {}
        for node in parts(self.root):
            name = text(part(node, "name"))
            if node.type == "package_clause":
                self.own += " " + "".join(map(text, parts(node)))
            elif node.type in ("function_declaration", "method_declaration"):
                for receiver in parts(part(node, "receiver")):
                    name = f"{text(_named(part(receiver, 'type')))}.{name}"
                self.define(name, "function", node, heading(node, part(node, "body")), _parameters(node))
            elif node.type.endswith("_declaration"):
                for group in parts(node):
                    for spec in parts(group) if group.type.endswith("_list") else [group]:
                        self._read_spec(spec)

    def _read_spec(self, spec: Node) -> None:
        name, shape = text(part(spec, "name")), part(spec, "type")
        if spec.type == "import_spec":
            path = text(part(spec, "path"))[1:-1]
            if name == ".":
                self.own += f" {path}"
            else:
                self.imports[name or re.sub(r"/v\d+$", "", path).rpartition("/")[2]] = path
        elif spec.type in ("var_spec", "const_spec"):
            for one in spec.children_by_field_name("name"):
                if one.is_named and text(one) != "_":
                    self.define(text(one), "value", one, f"{spec.type.removesuffix('_spec')} {text(one)}")
        elif shape and spec.type in _SPECS:
            has_body = shape.type in ("struct_type", "interface_type")
            body = shape.child(1) if has_body else None
            self.define(name, "type", spec, f"type {heading(spec, body)}")
            if spec.type == "type_alias" or (_named(shape) and text(shape) not in _BUILT_IN - {"error"}):
                self.open_scopes.add(name)
            for member in parts(body if shape.type == "struct_type" else shape) if has_body else ():
                names = [f"{name}.{text(one)}" for one in member.children_by_field_name("name")]
                if member.type == "method_elem":
                    self.define(names[0], "function", member, heading(member), _parameters(member))
                elif names:
                    self.others.update(names)
                    if not part(spec, "type_parameters"):
                        self.fields |= dict.fromkeys(names, _named(part(member, "type")))
                else:
                    self.open_scopes.add(name)

    def read_bindings(self, spot: Spot) -> None:
        node = spot.node
        if spot.kind in _PARAMETERS:
            shape = part(node, "type") if spot.kind == "parameter_declaration" else None
            for name in node.children_by_field_name("name"):
                self._bind(spot.scope, name, 0 if spot.kind == _PARAMETERS[2] else node.end_byte, shape)
            if spot.parent.field == "receiver":
                pointed = parts(shape)[0] if shape and shape.type == "pointer_type" else shape
                for name in parts(part(pointed, "type_arguments")):
                    spot.scope.bind(text(name))
        elif spot.kind in _SPECS:
            for name in node.children_by_field_name("name"):
                self.binders.add(name.id)
                if spot.scope.outer and spot.kind.startswith("type"):
                    spot.scope.bind(text(name))
                elif spot.scope.outer:
                    self._bind(spot.scope, name, node.end_byte, part(node, "type"))
        elif spot.kind in ("short_var_declaration", "range_clause", "receive_statement"):
            names, values = parts(part(node, "left")), parts(part(node, "right"))
            is_paired = len(names) == len(values)
            for index, name in enumerate(names if any(one.type == ":=" for one in node.children) else ()):
                # `:=` only assigns to a name that its scope has already, as a parameter too.
                scopes = [spot.scope, spot.scope.outer or spot.scope]
                is_new = spot.kind == "short_var_declaration" and not any(
                    text(name) in scope.names for scope in scopes
                )
                value = values[index] if is_new and (is_paired or not index) and values else None
                made = self._constructed(value, spot.scope)
                self._bind(spot.scope, name, node.end_byte, _made(value) if value else None, made)
        elif spot.kind == "type_switch_statement":
            for name in parts(part(node, "alias")):
                self._bind(spot.inner, name, (part(node, "value") or name).end_byte, None)
        elif spot.kind == "function_declaration":
            self.binders.add((part(node, "name") or node).id)

    def _bind(
        self, scope: Scope, name: Node, since: int, shape: Node | None, made: Origin | None = None
    ) -> None:
        self.binders.add(name.id)
        scope.bind(text(name), since, _named(shape), made)

    def _constructed(self, value: Node | None, scope: Scope) -> Origin | None:
        """The type that `NewType(...)` or `p.NewType(...)` promises."""
        callee = part(value, "function")
        found = re.fullmatch(r"(?:(\w+)\.)?New(\w+)", text(callee))
        if not callee or not found or scope.find(found[1] or found[0], callee.start_byte):
            return None
        module = self.imports.get(found[1]) if found[1] else self.own
        return Origin(f"{module}#{found[2]}", found[2]) if module else None

    def read_use(self, spot: Spot) -> None:
        node, parent = spot.node, spot.parent
        passed = part(parent.node, "arguments") if spot.field == "function" else None
        if spot.kind == "qualified_type":
            self.use(self._origin(node, spot.scope), node)
        elif spot.kind in ("identifier", "type_identifier"):
            is_key = parent.field == "key" and parent.kind == "literal_element"
            if not is_key and parent.kind != "qualified_type" and text(node) not in self.imports:
                self.use(self._origin(node, spot.scope), node, passed)
        elif spot.kind == "selector_expression" and (left := part(node, "operand")):
            name, member = text(left) if left.type == "identifier" else "", part(node, "field") or node
            if name in self.imports and not spot.scope.find(name, node.start_byte):
                self.use(Origin(self.imports[name], text(member)), member, passed)
            elif passed and (owner := self._receiver(left, spot.scope)):
                self.use(owner.member(text(member)), member, passed)

    def _receiver(self, node: Node, scope: Scope) -> Origin | None:
        """The type of a local name, or of its field if this file has the struct."""
        name = part(node, "operand") if node.type == "selector_expression" else node
        local = scope.find(text(name), node.start_byte) if kind(name) == "identifier" else None
        if not local or not local.scope:
            return None
        owner = self._origin(local.type, local.scope) if local.type else local.origin
        if not owner or name == node:
            return owner
        shape = self.fields.get(f"{owner.name}.{text(part(node, 'field'))}")
        return self._origin(shape, Scope("file")) if shape and owner.module == self.own else None

    def _origin(self, node: Node, scope: Scope) -> Origin | None:
        if node.type == "qualified_type":
            module = self.imports.get(text(part(node, "package")))
            return Origin(module, text(part(node, "name"))) if module else None
        name = text(node)
        is_hidden = name in _BUILT_IN or name == "nil" or scope.find(name, node.start_byte)
        return None if is_hidden else Origin(self.own, name)

    def can_count(self, arguments: Sequence[Node]) -> bool:
        """A call that is the only argument may give several values."""
        kinds = [one.type for one in arguments]
        is_call = kinds in (["call_expression"], ["type_conversion_expression"], ["parenthesized_expression"])
        return not is_call and "variadic_argument" not in kinds


def _parameters(function: Node) -> Parameters:
    groups = parts(part(function, "parameters"))
    listed = tuple(
        Parameter(text(name))
        for group in groups
        if group.type == "parameter_declaration"
        for name in group.children_by_field_name("name") or [group]
    )
    return Parameters(listed, any(group.type == "variadic_parameter_declaration" for group in groups))


def _named(shape: Node | None) -> Node | None:
    """The name in `T`, `*T` or `*p.T[U]`."""
    if kind(shape) == "pointer_type":
        shape = parts(shape)[0]
    if kind(shape) == "generic_type":
        shape = part(shape, "type")
    return shape if kind(shape) in ("type_identifier", "qualified_type") else None


def _made(value: Node) -> Node | None:
    """The type of `T{}` or `&T{}`."""
    literal = part(value, "operand") if value.type == "unary_expression" else value
    return part(literal, "type") if kind(literal) == "composite_literal" else None
