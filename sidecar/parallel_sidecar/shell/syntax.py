"""A command line as the simple commands that it would run, by tree-sitter's bash grammar."""

import functools
import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_DEPTH = 100
MAX_FOLDERS = 16
MAX_FOLDER_CHARS = 1000
MAX_EXPANDED_CHARS = 200_000
"""Of all variables together: forty times `a=$a$a` would make a terabyte."""
_GROUPS = ("program", "compound_statement", "negated_command", "comment")
_APART = ("subshell", "command_substitution")
# Where bash and the grammar part words differently.
_MISREAD = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|[^\s]\\\n|\\\n\\")
_HARMLESS_EXPANSION = re.compile(r"\$\?|\$PWD|\$\(\([0-9 +*/%()-]+\)\)")


class Word(NamedTuple):
    text: str
    """Without quoting. What is not known before it runs stays as it was written."""
    is_known: bool = True
    pattern: str | None = None
    """As a glob, if it is one."""


@dataclass
class Simple:
    words: list[Word]
    folders: frozenset[str | None]
    """Where it may run, relative to where the line starts. None is a folder that cannot be known."""
    variables: list[tuple[str, Word]] = field(default_factory=list)


@dataclass
class Script:
    commands: list[Simple] = field(default_factory=list)
    reads: list[Simple] = field(default_factory=list)
    """Redirections from files; each has one word."""
    texts: list[str] = field(default_factory=list)
    """Here-documents."""
    is_cut_short: bool = False
    """Part of it was nested too deeply, or expands too far, to be read."""
    doubt: str = ""
    """The first thing in it that is more than plain commands which write no file."""


@functools.cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


def parse(line: str) -> Script:
    reader = _Reader()
    source = line.replace("\\\n", "").encode(errors="replace")
    root = Parser(_bash()).parse(source).root_node
    if root.has_error:
        reader.doubt("it is not valid bash")
    if _MISREAD.search(line) or _passed_over(root, source).strip():
        reader.doubt("it holds unusual white space")
    if "\\\n" in line and re.search("[#']", line):
        # In a comment or in single quotes a backslash continues nothing, so read it both ways.
        reader.statement(Parser(_bash()).parse(line.encode(errors="replace")).root_node, 0)
    reader.statement(root, 0)
    return reader.script


def _passed_over(root: Node, source: bytes) -> bytes:
    """What lies in no token. The grammar takes an escaped space for white space, and bash does not."""
    rest, waiting = bytearray(source), [root]
    while waiting:
        node = waiting.pop()
        if node.children and node.type not in ("string", "heredoc_body"):
            waiting += node.children
        elif node is not root:
            rest[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    return bytes(rest)


def _source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


class _Reader:
    def __init__(self) -> None:
        self.script = Script()
        self._folders: frozenset[str | None] = frozenset({"."})
        self._values: dict[str, str] = {}
        self._expanded = 0

    def doubt(self, reason: str) -> None:
        self.script.doubt = self.script.doubt or reason

    def statement(self, node: Node, depth: int) -> None:
        before = self._folders
        if depth > MAX_DEPTH:
            self.doubt(f"it is nested more than {MAX_DEPTH} levels deep")
            self.script.is_cut_short = True
        elif node.type == "command":
            self._command(node, depth)
        elif node.type == "variable_assignment":
            self.doubt("it sets a variable")
            self.script.commands.append(Simple([], before, [self._assignment(node, depth)]))
        elif node.type.endswith("_redirect"):
            self._redirect(node, depth)
        elif node.type == "list":
            self._list(node, depth)
        else:
            self._children(node, depth)

    def _children(self, node: Node, depth: int) -> None:
        before = self._folders
        if node.type not in (*_GROUPS, *_APART, "pipeline", "redirected_statement"):
            self.doubt(f"it uses a shell construct ({node.type.replace('_', ' ')})")
        if node.type == "heredoc_body":
            self.script.texts.append(_source(node))
        for child in node.children:
            if child.type == "&":
                self.doubt("it starts a background job")
            elif child.is_named:
                self.statement(child, depth + 1)
            if node.type == "pipeline":
                self._folders = before
        if node.type in _APART:
            self._folders = before
        elif node.type not in (*_GROUPS, "redirected_statement"):
            self._folders |= before

    def _list(self, node: Node, depth: int) -> None:
        """`a && b && c` nests to the left, and is walked in a loop so that its length is no depth."""
        rest: list[Node] = []
        while node.type == "list" and node.named_children:
            node, *later = node.named_children
            rest += reversed(later)
        self.statement(node, depth + 1)
        for part in reversed(rest):
            before = self._folders
            self.statement(part, depth + 1)
            self._folders |= before

    def _command(self, node: Node, depth: int) -> None:
        command, redirects, end = Simple([], self._folders), [], -1
        for child in node.named_children:
            if child.type == "variable_assignment":
                command.variables.append(self._assignment(child, depth))
            elif child.type.endswith("_redirect"):
                redirects.append(child)
            else:
                if child.start_byte == end:
                    self.doubt("its words are run together")
                command.words.append(self._word(child, depth))
            end = child.end_byte
        if any(not child.is_named for child in node.children):
            self.doubt("it uses a shell construct")
        self.script.commands.append(command)
        for redirect in redirects:
            self._redirect(redirect, depth)
        if command.words and command.words[0].text in ("cd", "pushd", "popd"):
            self._change_folder(command.words[1:])

    def _change_folder(self, words: list[Word]) -> None:
        is_plain = len(words) == 1 and words[0].is_known and not words[0].pattern and words[0].text[:1] != "-"
        moved = {os.path.join(old, words[0].text) if old and is_plain else None for old in self._folders}
        is_followed = len(moved) <= MAX_FOLDERS and all(len(one or "") <= MAX_FOLDER_CHARS for one in moved)
        self._folders = frozenset(moved if is_followed else {None})

    def _assignment(self, node: Node, depth: int) -> tuple[str, Word]:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        word = self._word(value, depth) if value else Word("")
        key = _source(name) if name else ""
        self._values[key] = word.text
        return key, word

    def _redirect(self, node: Node, depth: int) -> None:
        if node.type == "heredoc_redirect":
            self._children(node, depth)
            return
        operator = next((child.type for child in node.children if not child.is_named), "")
        target, *extra = [
            self._word(c, depth) for c in node.named_children if c.type != "file_descriptor"
        ] or [Word("")]
        if extra and self.script.commands:  # In `git >out stash`, the grammar takes both for targets.
            self.script.commands[-1].words += extra
            self.doubt("it has arguments after a redirection")
        if node.type == "herestring_redirect":
            self.script.texts.append(target.text)
            self.doubt("it has a here-string")
        elif operator == "<" and target.text != "/dev/null":
            self.script.reads.append(Simple([target], self._folders | {"."}))
        elif not target.is_known or not (
            target.text == "/dev/null" or (operator == ">&" and target.text in ("1", "2"))
        ):
            self.doubt(f"it writes to {target.text}")

    def _word(self, node: Node, depth: int) -> Word:
        pieces = self._pieces(node, depth)
        text = "".join(piece for piece, _ in pieces)
        bare = "".join(piece if quoted is False else "_" for piece, quoted in pieces)
        has_braces = "{" in bare and ("," in bare or ".." in bare.partition("{")[2].rpartition("}")[0])
        is_expanded = has_braces or re.search(r"^~|[=:]~|[$`]", bare)
        is_known = all(quoted is not None for _, quoted in pieces) and not is_expanded
        if not re.search(r"[*?[]", bare):
            return Word(text, is_known)
        pattern = "".join(
            piece if quoted is False else re.sub(r"([*?[])", r"[\1]", piece) for piece, quoted in pieces
        )
        return Word(text, is_known and "[^" not in bare and "[:" not in bare, pattern)

    def _pieces(self, node: Node, depth: int) -> list[tuple[str, bool | None]]:
        """Each piece is its text and whether it is quoted; None is a piece that cannot be known."""
        text = _source(node)
        if node.type in ("word", "number") and not node.children:
            parts = re.findall(r"\\(.)|([^\\]+|\\)", text, re.DOTALL)
            if re.search(r"[ \t\n]", "".join(plain for _, plain in parts)):
                self.doubt("its words are run together")
            return [(escaped or plain, bool(escaped)) for escaped, plain in parts]
        if node.type == "raw_string":
            return [(text[1:-1], True)]
        if node.type == "string" and all(child.type == "string_content" for child in node.named_children):
            if not re.search(r"`|\$[^\s|)/\\\"]", re.sub(r"\\.", "", text, flags=re.DOTALL)):
                return [(re.sub(r'\\([$`"\\])', r"\1", text[1:-1]), True)]
            self.doubt("it expands a variable")
        if node.type == "string_content":
            return [(text, True)]
        if node.type in ("command_name", "concatenation", "string"):
            found = [p for c in node.named_children for p in self._pieces(c, depth + 1)]
            is_whole = node.type != "string" and all(child.is_named for child in node.children)
            return found if is_whole else [*found, ("", None)]
        if node.type == "command_substitution":
            self.statement(node, depth + 1)
            if "\\" in text and text.startswith("`"):
                self.doubt("it nests backquotes")
        elif not _HARMLESS_EXPANSION.fullmatch(text):
            self.doubt("it expands a variable")
            for child in node.named_children:
                self.statement(child, depth + 1)
        if node.type == "ansi_c_string":
            text = text[2:-1].encode().decode("unicode_escape", "replace")
        return [(self._value_of(text) if text[:1] == "$" else text, None)]

    def _value_of(self, expansion: str) -> str:
        if (value := self._values.get(expansion.strip("${}"))) is None:
            return expansion
        self._expanded += len(value)
        if self._expanded > MAX_EXPANDED_CHARS and len(value) > 100:  # A short one may still spell a program.
            self.script.is_cut_short = True
            return expansion
        return value
