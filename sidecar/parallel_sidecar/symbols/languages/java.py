"""Java. A use's module is `package:names`, with the full names that its outermost type may have, then `?` if
no import says which, and `#Type.method/count` for a call."""

import functools
import itertools
import posixpath
import re
from typing import NamedTuple

import tree_sitter_java
from tree_sitter import Language, Node

from parallel_sidecar.symbols.languages.syntax import (
    MAX_DEPTH,
    MAX_FOLLOWED,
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
from parallel_sidecar.symbols.reading import MAX_BYTES, parse

_TYPES = frozenset(
    f"{one}_declaration" for one in ("class", "interface", "enum", "record", "annotation_type")
)
_BODIES = frozenset(("class_body", "interface_body", "enum_body", "annotation_type_body"))
_OF_OBJECT = words("clone equals finalize getClass hashCode notify notifyAll toString wait")
_OF_ENUM = words("compareTo describeConstable getDeclaringClass name ordinal valueOf values")
_WITHOUT_BODIES = words("AutoCloseable Cloneable Closeable Comparable Runnable Serializable")
_VARIABLES = ("formal_parameter", "catch_formal_parameter", "resource", "enhanced_for_statement")


def reader(_: str) -> Reader:
    return Reader(Language(tree_sitter_java.language()), lambda root: _Java(root).outline(), _homes)


def _homes(files: Files, path: str, module: str) -> list[str]:
    place, _, call = module.partition("#")
    homes = _type_homes(files, path, place)
    return [] if call and _may_inherit(files, homes, call) else homes


def _type_homes(files: Files, path: str, place: str) -> list[str]:
    package, _, names = place.partition(":")
    folder, tail = f"/{posixpath.dirname(path)}".rstrip("/"), f"/{package}".replace(".", "/").rstrip("/")
    root = folder.removesuffix(tail)
    roots = [root, re.sub(r"/src/\w+/java$", "/src/main/java", root)]
    # Unless it is imported by name, a type may have been in this very file.
    homes = [] if names and not names.endswith("?") else [path]
    for name in names.rstrip("?").split():
        own, _, simple = name.rpartition(".")
        found = [f"{folder}/{simple}.java"[1:]] if own == package else []
        found += [f"{one}/{name.replace('.', '/')}.java"[1:] for one in roots]
        homes += found
        if any(files.read(one) is not None for one in found):
            break
    return list(dict.fromkeys(homes))


def _may_inherit(files: Files, homes: list[str], call: str) -> bool:
    """Whether a supertype has an overload for the call, or cannot be read."""
    name, _, count = call.partition("/")
    owner, _, method = name.rpartition(".")
    pending = [(home, one) for home in homes for one in _family(files.read(home)).supertypes.get(owner, ())]
    for _ in range(MAX_FOLLOWED):
        if not pending:
            return False
        path, parent = pending.pop()
        found = [(one, _family(files.read(one))) for one in _type_homes(files, path, parent.module)]
        if not (found := [(one, family) for one, family in found if parent.name in family.supertypes]):
            return True
        for home, family in found:
            for taken in family.methods.get(f"{parent.name}.{method}", ()):
                if len(taken.listed) == int(count) or (taken.takes_more and len(taken.listed) < int(count)):
                    return True
            pending += [(home, one) for one in family.supertypes[parent.name]]
    return True


class _Family(NamedTuple):
    supertypes: dict[str, list[Origin]]
    methods: dict[str, list[Parameters]]


@functools.lru_cache(maxsize=512)
def _family(content: bytes | None) -> _Family:
    source = _Java(parse(".java", (content or b"")[:MAX_BYTES]))
    methods: dict[str, list[Parameters]] = {}
    for one in source.outline().definitions:
        if one.kind == "method" and one.parameters is not None:
            methods.setdefault(one.name, []).append(one.parameters)
    return _Family(source.supertypes, methods)


class _Java(Source):
    """Types, methods and variables do not hide each other, so scopes have them as `<T>`, `m()` and `v`."""

    SCOPES = (
        _TYPES
        | _BODIES
        | words(
            "block constructor_body method_declaration constructor_declaration lambda_expression "
            "for_statement enhanced_for_statement catch_clause try_with_resources_statement switch_block"
        )
    )
    UNREAD = frozenset(("import_declaration", "package_declaration", "module_declaration"))

    def read_definitions(self) -> None:
        self.package, self.has_lombok = "", False
        self.imports: dict[str, list[str]] = {}
        self.statics: dict[str, list[list[str]]] = {}
        self.wildcards: list[str] = []
        self.supertypes: dict[str, list[Origin]] = {}
        self.owners: dict[int, str] = {}
        """The name of each type that has definitions, by the id of its body."""
        for node in parts(self.root):
            if node.type == "package_declaration":
                self.package = text(parts(node)[-1])
            elif node.type == "import_declaration" and parts(node):
                self._read_import(node)
        pending = [("", node) for node in reversed(parts(self.root))]
        while pending:
            prefix, node = pending.pop()
            name = prefix + text(part(node, "name"))
            if node.type in _TYPES and prefix.count(".") < MAX_DEPTH:
                pending += [(f"{name}.", member) for member in reversed(self._read_type(name, node))]
            elif node.type in ("method_declaration", "annotation_type_element_declaration"):
                self.define(name, "function", node, _heading(node), _parameters(node))
            elif node.type == "enum_constant":
                self.define(name, "value", node, text(part(node, "name")))
            elif node.type in ("field_declaration", "constant_declaration"):
                for one in node.children_by_field_name("declarator"):
                    if (field := text(part(one, "name")))[:1].isupper():
                        self.define(prefix + field, "value", one, f"{text(part(node, 'type'))[:80]} {field}")

    def _read_import(self, node: Node) -> None:
        steps = text(parts(node)[0]).split(".")
        is_wild = parts(node)[-1].type == "asterisk"
        self.has_lombok |= steps[0] == "lombok"
        if any(child.type == "static" for child in node.children):
            owner = steps if is_wild else steps[:-1]
            self.statics.setdefault("*" if is_wild else steps[-1], []).append(owner)
        elif is_wild:
            self.wildcards.append(".".join(steps))
        if not is_wild:
            self.imports[steps[-1]] = steps
            self.use(self._qualified(steps), node)

    def _read_type(self, name: str, node: Node) -> list[Node]:
        """Returns its members."""
        body = part(node, "body")
        self.owners[(body or node).id] = name
        members = [
            member
            for one in parts(body)
            for member in (parts(one) if one.type == "enum_body_declarations" else [one])
        ]
        made = [(one, _parameters(one)) for one in members if one.type == "constructor_declaration"]
        if node.type == "record_declaration":
            made.insert(0, (node, _parameters(node)))
            self.others.update(f"{name}.{one.name}" for one in made[0][1].listed)
        elif node.type == "enum_declaration":
            self.others.update(f"{name}.{one}" for one in _OF_ENUM)
        first, *more = [one for _, one in made] or [Parameters()]
        # The type stands for its first constructor, and the others are its overloads.
        signature = _heading(node)
        if made and node.type == "class_declaration":
            signature += f" {{ {_heading(made[0][0])} }}"
        self.define(name, "type", node, signature, None if self.has_lombok else first)
        for (constructor, _), parameters in zip(made[1:], more, strict=True):
            self.define(name, "type", constructor, _heading(constructor), parameters)
        if self.has_lombok or _supertypes(node):
            self.open_scopes.add(name)
        return members

    def read_bindings(self, spot: Spot) -> None:
        node, scope = spot.node, spot.scope
        if spot.kind in _BODIES:
            spot.inner.owner = self.owners.get(node.id, "")
        elif spot.kind in _TYPES:
            owner = self.owners.get((part(node, "body") or node).id)
            scope.bind(f"<{text(part(node, 'name'))}>", origin=Origin(":", owner) if owner else None)
        elif spot.kind == "type_parameter":
            for name in parts(node):
                if name.type == "type_identifier":
                    scope.bind(f"<{text(name)}>")
        elif spot.kind == "method_declaration":
            scope.bind(f"{text(part(node, 'name'))}()")
        elif spot.kind == "variable_declarator":
            shape, value = part(spot.parent.node, "type"), part(node, "value")
            if text(shape) == "var":
                is_new = (
                    kind(value) == "object_creation_expression" and kind(parts(value)[-1]) != "class_body"
                )
                shape = part(value, "type") if is_new else None
            since = 0 if scope.kind in _BODIES else node.start_byte
            scope.bind(text(part(node, "name")), since, None if part(node, "dimensions") else shape)
        elif spot.kind in _VARIABLES:
            shape = None if part(node, "dimensions") else part(node, "type")
            spot.inner.bind(text(part(node, "name")), node.start_byte, shape)
        elif spot.kind == "identifier" and (
            spot.parent.kind in ("inferred_parameters", "type_pattern", "record_pattern_component")
            or (spot.parent.kind, spot.field)
            in (
                ("lambda_expression", "parameters"),
                ("instanceof_expression", "name"),
                ("enum_constant", "name"),
            )
        ):
            scope.bind(text(node), node.start_byte)

    def read_use(self, spot: Spot) -> None:
        node, scope = spot.node, spot.scope
        if spot.kind == "method_invocation":
            name, receiver = part(node, "name") or node, part(node, "object")
            owner = self._receiver(receiver, scope) if receiver else self._holder(text(name), scope)
            is_super = any(child.type == "super" for child in node.children)
            if owner and not is_super and text(name) not in _OF_OBJECT:
                method, passed = f"{owner.name}.{text(name)}", part(node, "arguments")
                self.use(Origin(f"{owner.module}#{method}/{len(parts(passed))}", method), name, passed)
        elif spot.kind in _TYPES and (own := self.owners.get((part(node, "body") or node).id)):
            self.supertypes[own] = [self._type(one, scope) or Origin(":", "") for one in _supertypes(node)]
        elif spot.kind == "object_creation_expression" and node.children[0].type == "new":
            # With a body it may implement an interface, which takes no arguments and so fits too.
            self.use(self._type(_steps(part(node, "type")), scope), node, part(node, "arguments"))
        elif spot.kind == "explicit_constructor_invocation":
            made = self._own(scope)
            if made and kind(part(node, "constructor")) == "super":
                made = next(iter(self.supertypes.get(made.name, ())), None)
            self.use(made, node, part(node, "arguments"))
        elif spot.kind in ("type_identifier", "scoped_type_identifier"):
            outer = spot.parent.parent if spot.parent.kind == "generic_type" else spot.parent
            if outer.kind not in ("scoped_type_identifier", "object_creation_expression"):
                self.use(self._type(_steps(node), scope), node)
        elif spot.kind == "field_access" and spot.field != "object":
            steps = _steps(node)
            if steps and steps[-1][:1].isupper() and not scope.find(steps[0], node.start_byte):
                self.use(self._type(steps, scope), node)

    def _own(self, scope: Scope) -> Origin | None:
        owner = next((one.owner for one in scope.outwards() if one.kind in _BODIES), "")
        return Origin(":", owner) if owner else None

    def _holder(self, method: str, scope: Scope) -> Origin | None:
        """The type of a method that is called by its name alone."""
        may_inherit = False
        for body in (one for one in scope.outwards() if one.kind in _BODIES):
            if f"{method}()" in body.names or f"{body.owner}.{method}" in self.others:
                return Origin(":", body.owner) if body.owner and not may_inherit else None
            may_inherit |= not body.owner or body.owner in self.open_scopes
        if owners := self.statics.get(method):
            return self._qualified(owners[0]) if len(owners) == 1 else None
        if owners := self.statics.get("*"):
            return self._qualified(owners[0]) if len(owners) == 1 and not may_inherit else None
        return None if may_inherit else self._own(scope)

    def _receiver(self, node: Node, scope: Scope) -> Origin | None:
        if node.type == "this":
            return self._own(scope)
        if node.type == "object_creation_expression" and kind(parts(node)[-1]) != "class_body":
            return self._type(_steps(part(node, "type")), scope) if node.children[0].type == "new" else None
        steps = _steps(node)
        if node.type == "field_access" and kind(part(node, "object")) == "this":
            body = next((one for one in scope.outwards() if one.kind in _BODIES), scope)
            local = body.names.get(text(part(node, "field")), [None])[0]
        elif not steps or not (local := scope.find(steps[0], node.start_byte)):
            is_type = steps and re.match(r"[A-Z].*[a-z]", steps[-1])
            return self._type(steps, scope) if is_type else None
        elif len(steps) > 1 or self._may_be_inherited(scope, local.scope):
            return None
        return self._type(_steps(local.type), local.scope) if local and local.scope else None

    def _may_be_inherited(self, scope: Scope, binder: Scope | None) -> bool:
        between = itertools.takewhile(lambda one: one is not binder, scope.outwards())
        return any(
            one.kind in _BODIES and (not one.owner or one.owner in self.open_scopes) for one in between
        )

    def _type(self, steps: list[str], scope: Scope) -> Origin | None:
        if not steps:
            return None
        first, *rest = steps
        if local := scope.find(f"<{first}>", 0):
            return Origin(":", ".".join([local.origin.name, *rest])) if local.origin else None
        if first in self.imports or not first[:1].isupper():
            return self._qualified([*self.imports.get(first, [first]), *rest])
        names = " ".join(f"{one}.{first}".lstrip(".") for one in (self.package, *self.wildcards[:20]))
        return Origin(f"{self.package}:{names}?", ".".join(steps))

    def _qualified(self, steps: list[str]) -> Origin | None:
        """Packages are told from types by their small letters."""
        at = next((at for at, step in enumerate(steps) if step[:1].isupper()), 0)
        return Origin(f"{self.package}:{'.'.join(steps[: at + 1])}", ".".join(steps[at:])) if at else None


def _steps(node: Node | None) -> list[str]:
    """Of a dotted name, without type arguments. None at all for anything else."""
    steps: list[str] = []
    while node and len(steps) < 20:
        if node.type in ("identifier", "type_identifier"):
            return [text(node), *reversed(steps)]
        if node.type in ("field_access", "scoped_type_identifier"):
            steps.append(text(parts(node)[-1]))
        elif node.type != "generic_type":
            break
        node = parts(node)[0]
    return []


def _supertypes(node: Node) -> list[list[str]]:
    lists = [parts(one)[0] for one in parts(node) if one.type in ("super_interfaces", "extends_interfaces")]
    named = [_steps(one) for listed in (part(node, "superclass"), *lists) for one in parts(listed)]
    return [steps for steps in named if not _WITHOUT_BODIES.intersection(steps[-1:])]


def _heading(node: Node) -> str:
    """Without annotations."""
    children = [
        one for child in node.children for one in (child.children if child.type == "modifiers" else [child])
    ]
    body = part(node, "body")
    line = " ".join(
        heading(one)
        for one in children
        if one != body and not one.is_extra and not one.type.endswith("annotation")
    )
    return line.replace(" (", "(").strip()[:200]


def _parameters(node: Node) -> Parameters:
    listed = parts(part(node, "parameters"))
    return Parameters(
        tuple(Parameter(text(part(one, "name"))) for one in listed if one.type == "formal_parameter"),
        any(one.type == "spread_parameter" or one.has_error for one in listed),
    )
