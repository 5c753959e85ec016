"""What a JavaScript or TypeScript file defines, imports and exports."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from parallel_sidecar.symbols.languages.syntax import (
    Origin,
    Source,
    heading,
    kind,
    part,
    parts,
    text,
    walk,
    words,
)
from parallel_sidecar.symbols.outline import Definition, Outline, Parameter, Parameters

FUNCTIONS = words(
    "function_declaration generator_function_declaration function_expression generator_function "
    "arrow_function method_definition"
)
CLASSES = frozenset(("class", "class_declaration", "abstract_class_declaration"))
_BOUND = ("identifier", "type_identifier", "shorthand_property_identifier_pattern", "this")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
MAX_COPIES = 5000


class Exports(NamedTuple):
    own: set[str]
    passed_on: dict[str, str]
    """The specifier of each name that is exported just as it was imported."""
    stars: list[str]


class Definitions(Source):
    def __init__(self, root: Node, is_typed: bool) -> None:
        super().__init__(root)
        self.is_typed = is_typed
        self.exports = Exports(set(), {}, [])
        self.owners: dict[int, str] = {}
        """The name of each class, by the id of its body."""
        self.classes: set[str] = set()
        self.functions: set[str] = set()
        self._decorated: set[int] = set()
        self._overloaded: set[str] = set()
        self._imports: dict[str, Origin] = {}
        self._aliases: dict[str, str] = {}
        """The local name of each export that is listed apart from its definition."""

    def read_definitions(self) -> None:
        for node in parts(self.root):
            if node.type == "import_statement":
                self._imports |= {text(name): origin for name, origin in imported(node)}
            elif node.type == "export_statement":
                self._read_export(node)
            elif (
                node.type == "expression_statement"
                and kind(first := parts(node)[0]) == "assignment_expression"
            ):
                self._read_commonjs(first)
            else:
                self._read_declaration(node)
        self.others.update(self._imports)
        for name, local in self._aliases.items():
            self.exports.own.add(name)
            if (origin := self._imports.get(local)) and origin.name == name:
                self.exports.passed_on[name] = origin.module.rpartition("#")[0]
        self._copy_to_aliases()

    def _copy_to_aliases(self) -> None:
        by_head: dict[str, list[Definition]] = {}
        for one in self.definitions:
            by_head.setdefault(one.name.partition(".")[0], []).append(one)
        for name, local in self._aliases.items():
            if name == local:
                continue
            if local not in by_head or len(self.definitions) > MAX_COPIES:
                self.others.add(name)
                continue
            self.definitions += [one._replace(name=name + one.name[len(local) :]) for one in by_head[local]]

    def outline(self) -> Outline:
        """What is doubtful under a local name is doubtful under its exported one."""
        found = super().outline()
        exported = {local: name for name, local in self._aliases.items()}

        def widened(names: frozenset[str]) -> frozenset[str]:
            split = (name.partition(".") for name in names)
            return names | {exported[head] + dot + rest for head, dot, rest in split if head in exported}

        return found._replace(others=widened(found.others), open_scopes=widened(found.open_scopes))

    def _read_export(self, node: Node) -> None:
        tokens = {child.type for child in node.children}
        specifier, children = text(part(node, "source"))[1:-1], parts(node)
        if declaration := part(node, "declaration"):
            names = self._read_declaration(declaration)
            self.exports.own.update(names)
            if "default" in tokens and names:
                self._aliases["default"] = names[0]
        elif value := part(node, "value"):
            self._export("default", value, node)
        elif "=" in tokens:
            self._export("default", children[0], node)
            self.open_scopes.add("")
        elif "*" in tokens:
            self.exports.stars.append(specifier)
        elif "namespace_export" in tokens:
            self.others.update(text(name) for one in children for name in parts(one) if one.type != "string")
        for item in (item for one in children if one.type == "export_clause" for item in parts(one)):
            local = text(part(item, "name"))
            name = text(part(item, "alias")) or local
            self.use(Origin(f"{specifier}#{local}" if specifier else "", local), item)
            if not specifier:
                self._aliases[name] = local
                continue
            self.others.add(name)
            if name == local:
                self.exports.passed_on[name] = specifier

    def _read_commonjs(self, assignment: Node) -> None:
        target, value = part(assignment, "left"), part(assignment, "right")
        if not value or kind(target) != "member_expression":
            return
        if text(part(target, "object")) in ("exports", "module.exports"):
            self.others.add("default")
            self._export(text(part(target, "property")), value, assignment)
            while value and value.type == "assignment_expression":
                self.others.add(text(part(part(value, "left"), "property")) or "default")
                value = part(value, "right")
        elif text(target) == "module.exports" and value.type != "object":
            self._export("default", value, assignment)
            self.open_scopes.add("")
        elif text(target) == "module.exports":
            self.others.add("default")
            for item in parts(value):
                key = part(item, "key") or part(item, "name") or item
                if key.type in ("property_identifier", "shorthand_property_identifier", "string"):
                    self._export(text(key).strip("'\""), part(item, "value") or item, item)
                else:
                    self.open_scopes.add("")

    def _export(self, name: str, value: Node, statement: Node) -> None:
        self.exports.own.add(name)
        if value.type in ("identifier", "shorthand_property_identifier"):
            self._aliases[name] = text(value)
        else:
            self._read_value(name, value, statement, "")

    def _read_declaration(self, node: Node) -> list[str]:
        """Returns the names that it gives."""
        if node.type in ("ambient_declaration", "expression_statement") and parts(node):
            if (inner := parts(node)[0]).type != "internal_module" and node.type != "ambient_declaration":
                return []
            node = inner
        name = text(part(node, "name"))
        if node.type in ("lexical_declaration", "variable_declaration"):
            keyword = text(node.children[0])
            return [name for one in parts(node) for name in self._read_variable_names(one, keyword)]
        if node.type in FUNCTIONS or node.type == "function_signature":
            self._read_function(name, node, node, "")
        elif node.type in CLASSES or node.type == "interface_declaration":
            self._read_class(name, node, node, "")
        elif node.type in ("type_alias_declaration", "enum_declaration", "internal_module", "module"):
            self.define(name, "type", node, heading(node, part(node, "body") or part(node, "value")))
            if node.type != "enum_declaration":
                self.open_scopes.add(name)
            for member in parts(part(node, "body")) if node.type == "enum_declaration" else ():
                key = text(part(member, "name") or member).strip("'\"")
                self.define(f"{name}.{key}", "value", member, key)
        elif node.type == "import_alias":
            self.others.add(name := text(parts(node)[0]))
        return [name] if name else []

    def _read_variable_names(self, node: Node, keyword: str) -> list[str]:
        pattern, value = part(node, "name"), part(node, "value")
        names = [text(one) for one in names_in(pattern)]
        if origins := dict(required(pattern, value)):
            self._imports |= {text(name): origin for name, origin in origins.items()}
            self.others.update(names)
        elif value and kind(pattern) == "identifier" and keyword == "const" and not part(node, "type"):
            self._read_value(names[0], value, node, "const ")
        else:
            for name in names:
                self.define(name, "value", node, f"{keyword} {name}")
        return names

    def _read_value(self, name: str, value: Node, statement: Node, prefix: str) -> None:
        if value.type in FUNCTIONS:
            self._read_function(name, value, statement, prefix)
        elif value.type in CLASSES:
            self._read_class(name, value, statement, prefix)
        else:
            self.define(name, "value", statement, prefix + heading(statement, value))

    def _read_function(self, name: str, node: Node, statement: Node, prefix: str) -> None:
        body = part(node, "body")
        if not body:
            self._overloaded.add(name)
        elif name in self._overloaded and not has(node, "static"):
            return  # Only its overloads can be called.
        signature = prefix + heading(statement, body).removesuffix(" =>")
        is_wrapped = statement.id in self._decorated or has(statement, "decorator", "get", "set")
        self.define(name, "function", statement, signature, None if is_wrapped else self._parameters(node))
        self.functions.add(name)

    def _read_class(self, name: str, node: Node, statement: Node, prefix: str) -> None:
        body = part(node, "body")
        self.owners[(body or node).id] = name
        self.classes.add(name)
        inherits = has(node, "extends_type_clause", "decorator") or any(
            one.type != "implements_clause"
            for heritage in parts(node)
            if heritage.type == "class_heritage"
            for one in parts(heritage)
        )
        if inherits:
            self.open_scopes.add(name)
        signature = prefix + heading(statement, body)
        made = [one for one in parts(body) if text(part(one, "name")) == "constructor"]
        for one in [one for one in made if not part(one, "body")] or made:
            self.define(
                name,
                "type",
                statement,
                f"{signature} {{ {heading(one, part(one, 'body'))} }}",
                self._parameters(one),
            )
        if not made:
            self.define(
                name,
                "type",
                statement,
                signature,
                None if inherits or node.type not in CLASSES else Parameters(),
            )
        pairs = itertools.pairwise(parts(body))
        self._decorated.update(member.id for before, member in pairs if before.type == "decorator")
        for member in parts(body):
            key, value = part(member, "name") or part(member, "property"), part(member, "value")
            if member.type == "index_signature" or kind(key) in ("computed_property_name", "string"):
                if not text(key).startswith("[Symbol."):
                    self.open_scopes.add(name)
            elif text(key) == "constructor":
                fields = (
                    one
                    for one in parts(part(member, "parameters"))
                    if has(one, "accessibility_modifier", "readonly")
                )
                self.others.update(f"{name}.{text(part(one, 'pattern'))}" for one in fields)
            elif member.type in _METHODS:
                self._read_function(f"{name}.{text(key)}", member, member, "")
            elif value and value.type in FUNCTIONS and not part(member, "type"):
                self._read_function(f"{name}.{text(key)}", value, member, "")
            elif key:
                self.others.add(f"{name}.{text(key)}")

    def _parameters(self, function: Node) -> Parameters:
        single, body = part(function, "parameter"), part(function, "body")
        nodes = [single] if single else parts(part(function, "parameters"))
        needed = _surely_needed(body) if body and not self.is_typed else set()
        # Plain JavaScript ignores surplus arguments. They matter if parameters were gathered in an object.
        is_gathered = bool(nodes) and (part(nodes[-1], "left") or nodes[-1]).type == "object_pattern"
        names, least = [], 0
        takes_more = not self.is_typed and (not is_gathered or "arguments" in text(body))
        for node in nodes:
            pattern = part(node, "pattern") or node
            if pattern.type == "rest_pattern":
                takes_more = True
            elif pattern.type not in ("this", "decorator"):
                names.append(heading(part(pattern, "left") or pattern))
                if self.is_typed:
                    may_lack = node.type == "optional_parameter" or part(node, "value")
                    is_required = not may_lack and "void" not in map(
                        str.strip, text(part(node, "type"))[1:].split("|")
                    )
                else:
                    is_required = node.type in ("object_pattern", "array_pattern") or text(node) in needed
                least = len(names) if is_required else least
        return Parameters(tuple(Parameter(name, at < least) for at, name in enumerate(names)), takes_more)


def _surely_needed(body: Node) -> set[str]:
    """Plain JavaScript lets a call leave out anything. These are the names whose first mention throws or
    computes nonsense if they are undefined, before the function has made any choice."""
    seen, needed = set(), set()
    for spot in walk(body):
        parent = spot.parent
        operator = text(part(parent.node, "operator")) if spot.field in ("left", "right") else ""
        is_choice = spot.field == "right" and operator.rstrip("=") in ("&&", "||", "??")
        if is_choice or spot.field in ("consequence", "body") or spot.kind == "optional_chain":
            break
        if spot.kind == "identifier" and (name := text(spot.node)) not in seen:
            seen.add(name)
            is_opened = spot.field in ("object", "function", "constructor") and not has(
                parent.node, "optional_chain"
            )
            if is_opened or operator in ("+", "-", "*", "/", "%", "**", "of"):
                needed.add(name)
    return needed


def has(node: Node, *kinds: str) -> bool:
    return any(child.type in kinds for child in node.children)


def names_in(pattern: Node | None) -> Iterator[Node]:
    """Those that a pattern binds."""
    pending = [pattern] if pattern else []
    while pending:
        node = pending.pop()
        if node.type in _BOUND:
            yield node
        elif inner := part(node, "left") or part(node, "value"):
            pending.append(inner)
        else:
            pending += reversed(parts(node))


def imported(statement: Node) -> Iterator[tuple[Node, Origin]]:
    """Each local name of an import statement."""
    for clause in parts(statement):
        specifier = text(part(clause, "source") or part(statement, "source"))[1:-1]
        if clause.type == "import_require_clause":
            yield parts(clause)[0], Origin(f"{specifier}#", "")
        for node in parts(clause) if clause.type == "import_clause" else ():
            if node.type == "identifier":
                yield node, Origin(f"{specifier}#default", "default")
            for item in parts(node):
                name = text(part(item, "name"))
                yield part(item, "alias") or part(item, "name") or item, Origin(f"{specifier}#{name}", name)


def required(pattern: Node | None, value: Node | None) -> Iterator[tuple[Node, Origin]]:
    """Each local name that a variable takes from `require(...)` or `await import(...)`."""
    member = ""
    if kind(value) == "member_expression":
        member, value = text(part(value, "property")), part(value, "object")
    loader = "import" if kind(value) == "await_expression" else "require"
    call = parts(value)[0] if loader == "import" else value
    callee, passed = part(call, "function"), parts(part(call, "arguments"))
    if (
        kind(callee) not in ("identifier", "import")
        or text(callee) != loader
        or list(map(kind, passed)) != ["string"]
    ):
        return
    specifier = text(passed[0])[1:-1]
    if pattern and pattern.type == "identifier":
        yield pattern, Origin(f"{specifier}#{member}", member)
    for item in parts(pattern) if kind(pattern) == "object_pattern" and not member else ():
        key, local = part(item, "key") or item, part(item, "value") or item
        if local.type in _BOUND and key.type.endswith(("identifier", "identifier_pattern")):
            yield local, Origin(f"{specifier}#{text(key)}", text(key))
