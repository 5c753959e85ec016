"""What a Rust file defines and imports at its top."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from parallel_sidecar.symbols.languages.syntax import Source, heading, kind, part, parts, text, words
from parallel_sidecar.symbols.outline import Parameter, Parameters

MAX_STEPS = 30
# Any other attribute may be a macro that rewrites its item.
_INERT = words(
    "allow cfg cfg_attr cold deny deprecated derive doc expect forbid inline instrument must_use "
    "no_mangle non_exhaustive repr rustfmt serde test track_caller tracing warn"
)
# They give a type no method but those that are written out, or that are never looked up.
_PLAIN_TRAITS = words(
    "AsMut AsRef Clone Copy Debug Default Deserialize Display Drop Eq From FromStr Hash Into "
    "IntoIterator Ord PartialEq PartialOrd Send Serialize Sync TryFrom"
)


class Module(NamedTuple):
    defined: set[str]
    files: set[str]
    """The modules that it declares, if their files are in the usual place."""
    imports: dict[str, list[tuple[str, ...]]]
    globs: list[tuple[str, ...]]
    methods: set[str]
    """Those that take `self`."""
    is_open: bool = False


class Items(Source):
    def read_definitions(self) -> None:
        self.module = Module(set(), set(), {}, [], set())
        self.fields: dict[str, Node | None] = {}
        self._read_items("", self.root)
        if "" in self.open_scopes:
            self.open_scopes.update(self.module.defined)

    def _read_items(self, owner: str, body: Node | None) -> None:
        attributes: list[str] = []
        for node in parts(body):
            if node.type == "attribute_item":
                attributes.append(text(node)[2:-1])
                continue
            if node.type in ("macro_invocation", "expression_statement"):
                self.open_scopes.add(owner)
            elif body == self.root or node.type not in (
                "impl_item",
                "trait_item",
                "foreign_mod_item",
                "enum_item",
            ):
                self._read_item(owner, node, attributes)
            attributes = []

    def _read_item(self, owner: str, node: Node, attributes: list[str]) -> None:
        own, body = text(part(node, "alias") or part(node, "name")), part(node, "body")
        name = f"{owner}.{own}" if owner else own
        is_plain = all(re.split(r"\W", one)[0] in _INERT for one in attributes)
        fields = _parameters(body) if kind(body) == "ordered_field_declaration_list" and is_plain else None
        match node.type:
            case "function_item" | "function_signature_item":
                listed = part(node, "parameters")
                self.others.update(re.findall(r"proc_macro_derive\(\s*(\w+)", " ".join(attributes)))
                self.define(
                    name, "function", node, heading(node, body), _parameters(listed) if is_plain else None
                )
                if any(map(_is_receiver, parts(listed))):
                    self.module.methods.add(name)
            case "const_item" | "static_item":
                self.define(name, "value", node, heading(node, part(node, "value")))
            case "enum_variant":
                self.define(name, "value", node, heading(node, None if fields else body), fields)
            case "type_item" | "associated_type":
                self.define(name, "type", node, heading(node))
                self.open_scopes.add(name)
            case "struct_item" | "union_item" | "enum_item" | "trait_item":
                self.define(name, "type", node, heading(node, None if fields else body), fields)
                if kind(body) == "field_declaration_list" and not part(node, "type_parameters"):
                    self.fields |= {
                        f"{name}.{text(part(one, 'name'))}": part(one, "type") for one in parts(body)
                    }
                derived = {
                    word for one in attributes if "derive" in one for word in re.findall(r"\b[A-Z]\w*", one)
                }
                if not is_plain or derived - _PLAIN_TRAITS or part(node, "bounds"):
                    self.open_scopes.add(name)
                if node.type in ("enum_item", "trait_item"):
                    self._read_items(name, body)
            case "impl_item" if steps := steps_of(bare(part(node, "type"))):
                if not is_plain or not _PLAIN_TRAITS.issuperset(steps_of(part(node, "trait"))[-1:]):
                    self.open_scopes.add(steps[-1])
                self._read_items(steps[-1], body)
            case "foreign_mod_item":
                self._read_items("", body)
            case "use_declaration":
                for alias, path, _ in imports(node):
                    if alias == "*":
                        self.module.globs.append(path)
                    else:
                        self.module.imports.setdefault(alias, []).append(path)
            case "mod_item" if not body and not any(re.search(r"\bpath\b", one) for one in attributes):
                self.module.files.add(name)
                return
            case "mod_item" | "extern_crate_declaration" | "macro_definition":
                self.others.add(name)
        if own and not owner and node.type != "macro_definition":
            self.module.defined.add(own)


def imports(declaration: Node) -> Iterator[tuple[str, tuple[str, ...], Node]]:
    """The local name, which is `*` for a glob, and the path of each leaf of a `use` tree."""
    pending: list[tuple[tuple[str, ...], Node | None]] = [((), part(declaration, "argument"))]
    while pending:
        prefix, node = pending.pop()
        if not node or len(prefix) > MAX_STEPS:
            continue
        if node.type == "use_list":
            pending += [(prefix, one) for one in reversed(parts(node))]
        elif node.type == "scoped_use_list":
            pending.append(((*prefix, *(steps_of(part(node, "path")) or ["?"])), part(node, "list")))
        elif node.type == "use_wildcard":
            yield "*", (*prefix, *(step for one in parts(node) for step in steps_of(one) or ["?"])), node
        else:
            steps = steps_of(part(node, "path") if node.type == "use_as_clause" else node) or [
                "?",
                text(part(node, "name")),
            ]
            path = prefix if prefix and steps == ["self"] else (*prefix, *steps)
            yield text(part(node, "alias")) or path[-1], path, node


def steps_of(node: Node | None) -> list[str]:
    """Of a path, without type arguments. None at all for `::a` or `<T as U>::a`."""
    steps: list[str] = []
    while node and len(steps) < MAX_STEPS:
        if node.type in ("identifier", "type_identifier", "crate", "super", "self"):
            return [text(node), *reversed(steps)]
        if node.type.startswith("scoped_"):
            steps.append(text(part(node, "name")))
        node = part(node, "type" if node.type.startswith("generic_type") else "path")
    return []


def bare(shape: Node | None) -> Node | None:
    """`T` of `&mut T`."""
    return part(shape, "type") if kind(shape) == "reference_type" else shape


def _is_receiver(node: Node) -> bool:
    return node.type == "self_parameter" or kind(part(node, "pattern")) == "self"


def _parameters(listed: Node | None) -> Parameters | None:
    nodes = [one for one in parts(listed) if not _is_receiver(one) and one.type != "visibility_modifier"]
    if any(one.type in ("attribute_item", "variadic_parameter") or one.has_error for one in nodes):
        return None
    return Parameters(tuple(Parameter(heading(part(one, "pattern") or one)) for one in nodes))
