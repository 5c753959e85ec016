"""Rust. A use's module is the path of its item as its file would write it, then any `::member` or `.method`
after a space."""

import functools
import posixpath
import re
from collections.abc import Sequence

import tree_sitter_rust
from tree_sitter import Language, Node

from parallel_sidecar.symbols.languages.rust_items import Items, Module, bare, imports, steps_of
from parallel_sidecar.symbols.languages.rust_paths import (
    children,
    crate_root,
    library,
    parent_of,
)
from parallel_sidecar.symbols.languages.syntax import (
    MAX_FOLLOWED,
    Origin,
    Scope,
    Spot,
    kind,
    part,
    parts,
    text,
    walk,
    words,
)
from parallel_sidecar.symbols.outline import Files, Reader
from parallel_sidecar.symbols.reading import MAX_BYTES, parse

_PRELUDE = words(
    "AsMut AsRef Box Clone Copy Default DoubleEndedIterator Drop Eq Err ExactSizeIterator Extend "
    "Fn FnMut FnOnce From FromIterator Into IntoIterator Iterator None Ok Option Ord PartialEq "
    "PartialOrd Result Send Sized Some String Sync ToOwned ToString TryFrom TryInto Unpin Vec _ "
    "align_of drop size_of size_of_val"
)
# Derived and blanket implementations give these to a type without a word in its file.
_OF_TRAITS = words(
    "as_mut as_ref borrow borrow_mut clamp clone clone_from cmp default eq fmt from ge gt hash "
    "into into_iter le lt max min ne partial_cmp to_owned to_string try_from try_into type_id"
)
_ITEMS = words(
    "const_item enum_item function_item function_signature_item mod_item static_item struct_item "
    "trait_item type_item union_item"
)
_PATHS = ("identifier", "type_identifier", "scoped_identifier", "scoped_type_identifier")


def reader(_: str) -> Reader:
    return Reader(Language(tree_sitter_rust.language()), lambda root: _Rust(root).outline(), _homes)


def _homes(files: Files, path: str, module: str) -> list[str]:
    written, _, member = module.partition(" ")
    *_, name = steps = tuple(written.split("::"))
    homes = _item_homes(files, path, steps)
    if not member:
        return homes
    # An `impl` may be in any file of the crate. The caller's and those near the type are searched.
    folders = {folder for home in homes for folder in (posixpath.dirname(home), home.removesuffix(".rs"))}
    near = sorted(
        {path, *(one for folder in folders for one in files.listing(folder) if one.endswith(".rs"))}
    )
    implements = re.compile(rb"\bimpl\b[^{;]{0,300}\b%b\b" % re.escape(name.encode()))
    for file in near if homes else ():
        content = b"" if file in homes else files.read(file) or b""
        if implements.search(content) and name not in _module(content).defined:
            homes.append(file)
    # `Type::method(value)` passes the receiver too.
    method = f"{name}.{member.lstrip(':')}"
    return [] if any(method in _module(files.read(home) or b"").methods for home in homes) else homes


def _item_homes(files: Files, path: str, steps: tuple[str, ...]) -> list[str]:
    """Follows a path through modules, imports and globs. One step in doubt leaves no home at all."""
    homes, seen = [], set()
    pending: list[tuple[str | None, tuple[str, ...], bool]] = [(path, steps, False)]
    while pending:
        if (state := pending.pop()) in seen:
            continue
        seen.add(state)
        file, (first, *rest), is_inside = state
        if not file or len(seen) > MAX_FOLLOWED or len(content := files.read(file) or b"") > MAX_BYTES:
            return []
        module, onward = _module(content), tuple(rest)
        if rest and first in ("crate", "super", "self"):
            start = {"crate": crate_root, "super": parent_of}[first](files, file) if first != "self" else file
            pending.append((start, onward, True))
        elif rest and first in module.files:
            pending += [(child, onward, True) for child in children(files, file, first)]
        elif (
            first in module.imports
            and (rest or first not in module.defined)
            and (not rest or module.imports[first] != [(first,)])
        ):
            if not rest and any(one[-1] != first or len(one) == 1 for one in module.imports[first]):
                return []
            pending += [(file, (*one, *rest), False) for one in module.imports[first]]
        elif not rest:
            if first in module.files and first not in module.defined:
                return []
            homes.append(file)
            if first not in module.defined:
                pending += [(file, (*glob, first), False) for glob in module.globs]
        elif first in module.defined or (is_inside and (module.globs or module.is_open)):
            return []
        elif is_inside:
            pending += [(child, onward, True) for child in children(files, file, first)]
        else:
            pending.append((library(files, file, first), onward, True))
    return list(dict.fromkeys(homes))


@functools.lru_cache(maxsize=512)
def _module(content: bytes) -> Module:
    source = Items(parse(".rs", content[:MAX_BYTES]))
    source.read_definitions()
    return source.module._replace(is_open="" in source.open_scopes)


class _Rust(Items):
    SCOPES = _ITEMS | words(
        "block closure_expression for_expression if_expression while_expression match_arm impl_item "
        "associated_type function_type"
    )
    UNREAD = words(
        "attribute_item inner_attribute_item macro_invocation macro_definition use_declaration "
        "lifetime label visibility_modifier extern_crate_declaration"
    )

    def read_bindings(self, spot: Spot) -> None:
        node, scope = spot.node, spot.scope
        if spot.kind in _ITEMS or spot.kind in (
            "type_parameter",
            "const_parameter",
            "enum_variant",
            "associated_type",
            "type_binding",
        ):
            name = part(node, "name") or node
            self.binders.add(name.id)
            is_member = scope.kind in ("impl_item", "trait_item") and spot.kind in _ITEMS
            if scope.outer and not is_member and spot.kind not in ("enum_variant", "type_binding"):
                scope.bind(text(name))
            # A module sees nothing of the file round it, unless it imports all of that.
            if spot.kind == "mod_item":
                uses = [one for one in parts(part(node, "body")) if one.type == "use_declaration"]
                spot.inner.is_open = not any(
                    found[:2] == ("*", ("super",)) for one in uses for found in imports(one)
                )
        elif spot.kind == "impl_item":
            spot.inner.bind("Self", type=bare(part(node, "type")))
        elif spot.kind == "use_declaration":
            self._read_import(spot)
        elif spot.kind == "macro_invocation" and scope.kind == "mod_item":
            scope.is_open = True
        elif spot.kind == "closure_parameters":
            for one in parts(node):
                if one.type != "parameter":
                    self._bind(scope, one, node.end_byte, None)
        elif spot.kind in ("let_declaration", "let_condition", "parameter"):
            shape = part(node, "type") or _made(part(node, "value"))
            self._bind(scope, part(node, "pattern"), node.end_byte, shape)
        elif spot.kind == "for_expression":
            self._bind(spot.inner, part(node, "pattern"), (part(node, "value") or node).end_byte, None)
        elif spot.kind == "match_pattern":
            self._bind(scope, next(iter(parts(node)), None), node.start_byte, None)
        if spot.kind == "trait_item":
            spot.inner.bind("Self")

    def _read_import(self, spot: Spot) -> None:
        for name, steps, node in imports(spot.node):
            if name == "*":
                is_parents = steps == ("super",) and spot.scope.kind == "mod_item"
                spot.scope.is_open |= bool(spot.scope.outer) and not is_parents
                continue
            path = self._from_file(list(steps), spot.scope, 0) if len(steps) > 1 else None
            self.use(_origin(path, "::"), node)
            if spot.scope.outer:
                spot.scope.bind(name, origin=Origin("::".join(path), "") if path else None)
            elif name != steps[-1] and len(self.module.imports.get(name, ())) == 1:
                spot.scope.bind(name, origin=Origin("::".join(steps), ""))

    def _bind(self, scope: Scope, pattern: Node | None, since: int, shape: Node | None) -> None:
        for spot in walk(pattern) if pattern else ():
            is_name = spot.kind in ("self", "identifier", "shorthand_field_identifier")
            if is_name and spot.parent.kind not in _PATHS[2:] and not text(spot.node)[:1].isupper():
                self.binders.add(spot.node.id)
                scope.bind(text(spot.node), since, None if spot.depth else bare(shape))

    def read_use(self, spot: Spot) -> None:
        node, scope = spot.node, spot.scope
        if spot.kind not in _PATHS and spot.kind != "field_expression":
            return
        callee = spot.parent if spot.parent.kind == "generic_function" and spot.field == "function" else spot
        passed = part(callee.parent.node, "arguments") if callee.field == "function" else None
        if spot.kind == "field_expression":
            receiver, method = part(node, "value"), part(node, "field") or node
            owner = self._receiver(receiver, scope) if passed and receiver else None
            if owner and owner[-1][:1].isupper():
                self.use(_origin([*owner, text(method)], "."), method, passed)
        elif spot.parent.kind not in _PATHS and spot.parent.field != "path":
            self.use(_origin(self._from_file(steps_of(node), scope, node.start_byte), "::"), node, passed)

    def _receiver(self, node: Node, scope: Scope) -> list[str] | None:
        """The type of a local name, or of its field if this file has the struct."""
        name = part(node, "value") if node.type == "field_expression" else node
        if kind(name) not in ("self", "identifier"):
            return None
        if kind(name) == "self" and any("self" in one.names for one in scope.outwards()):
            return None
        local = scope.find("Self" if kind(name) == "self" else text(name), node.start_byte)
        if not local or not local.type or not local.scope:
            return None
        owner = self._from_file(steps_of(local.type), local.scope, local.type.start_byte)
        if not owner or name == node:
            return owner
        shape = self.fields.get(f"{'::'.join(owner)}.{text(part(node, 'field'))}")
        return self._from_file(steps_of(bare(shape)), Scope("file"), 0)

    def _from_file(self, steps: list[str], scope: Scope, at: int) -> list[str] | None:
        """A path as it would be written at the top of the file."""
        if not steps:
            return None
        if steps[0] in ("self", "super"):
            depth = sum(one.kind == "mod_item" for one in scope.outwards())
            if not depth:
                return steps
            return ["self", *steps[depth:]] if steps[:depth] == ["super"] * depth else None
        local = None if steps[0] == "crate" else scope.find(steps[0], at)
        if local and steps[0] == "Self":
            own = steps_of(local.type)
            found = self._from_file(own, local.scope, at) if local.scope and own[:1] != ["Self"] else None
            return [*found, *steps[1:]] if found and found[-1][:1].isupper() else None
        if local:
            return [*local.origin.module.split("::"), *steps[1:]] if local.origin else None
        is_own = steps[0] in self.module.defined or steps[0] in self.module.imports
        return None if steps[0] in _PRELUDE and not is_own else steps

    def can_count(self, arguments: Sequence[Node]) -> bool:
        return all(one.type != "attribute_item" for one in arguments)


def _made(value: Node | None) -> Node | None:
    """The type of `T { .. }` or, by convention, of `T::new(..)` and `T::default()`."""
    if kind(value) == "struct_expression":
        return name if kind(name := part(value, "name")) == "type_identifier" else None
    callee = part(value, "function")
    is_made = kind(callee) == "scoped_identifier" and text(part(callee, "name")) in ("new", "default")
    return part(callee, "path") if is_made else None


def _origin(steps: list[str] | None, joint: str) -> Origin | None:
    """Types are told from modules by their capitals."""
    if not steps or any(step[:1].isupper() for step in steps[:-2]):
        return None
    if len(steps) == 1 or not steps[-2][:1].isupper():
        return Origin("::".join(steps), steps[-1])
    *owner, member = steps
    return (
        None
        if member in _OF_TRAITS
        else Origin(f"{'::'.join(owner)} {joint}{member}", f"{owner[-1]}.{member}")
    )
