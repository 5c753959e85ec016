"""Valid code that the grammars reject, and what to write over it so that they accept it."""

import re

_RESERVED = "await|case|catch|class|delete|enum|export|finally|for|function|if|import|in|new|null|switch|void"
_COMMENTS = r"(?:[ \t]{0,80}(?://|/?\*)[^\n]*\n){0,50}"
_GENERIC_CALL = r"<(?:[A-Z][^\n]{0,200}>\(|const |\r?\n)"
_IMPORT = r"""import\(\s*["'][^"'\n]{0,300}["']\s*\)"""
# A pattern's first group is filled with the text beside it. That must not change what is defined or called.
_GAPS = {
    "script": {
        r"(&)": "|",  # In JSX, where it starts no entity.
        r"(\x00)": " ",
        r"\bexport (type) \*": " ",
        r"\bimport (defer) \*": " ",
        r"""["'] ((?:with|assert) \{[^{}]{0,200}\})""": " ",
        r"[<,]\s{0,80}(in out|in|out) [A-Z]": " ",
        r"\s(accessor) [\w#]": " ",
        r"\babstract (override) ": " ",
        r"\bkeyof (readonly) ": " ",
        r"\bfor \((?:await )?(using) \w+ of ": "const",
        rf"\btypeof ({_IMPORT})": "_",
        rf"({_IMPORT})\.[A-Z]": "_",
        r"[\w)](<\{[^`]{0,1000}?\}>)`": " ",
        # Members with no semicolon between them.
        rf"(?<!=)[\w\]>)]\r?\n{_COMMENTS}([ \t])[ \t]*{_GENERIC_CALL}": ";",
        r"\s(in|instanceof)(?:[_\d]\w*)?\??:": "_",
        r"\b(abstract|accessor|any|boolean|number|object|string|symbol)\??(?::| = )": "_",
        rf"""\s({_RESERVED})(?:=["'{{]| as \w+\s*[,}}])""": "_",
        rf"\bas ({_RESERVED})\s*[,}}]": "_",
    },
    "python": {r"\b(?:def|class|type) \w+\[(?:[^\[\]=]|\[[^\[\]]{0,200}\]){0,500}(=)": "|"},
    "go": {r"""\b(new)\((?:["\d-]|(?!func)[\w.]+(?:\(| [-+*]))""": "_"},
    "rust": {
        r"\b(safe) (?:fn|static) ": " ",
        r"\b(try|str|bool|char|[uif]\d+)!": "_",
        r"(~|\$(?![\w(]))": "-",
        r"\bdyn ('\w+ \+)": " ",
        r"[\s,](\(\)): ": "_",
        r"(for<[^<>]{0,80}>) (?:move )?\|": " ",
        r"\bstruct \w+[^;{(]{0,300}?\s(where\b[^;{]{0,300});": " ",
        r"(#\[[^\]\n]{0,200}\])\s*[a-z_][\w ]*(?:[:,][^{};]{0,500})?\} =": " ",  # On a pattern's field.
    },
    "java": {
        r"\bimport (module) ": " ",
        r"\bcase (final) ": " ",
        r"\bcase [\w.]+ _((?:,\s+[\w.]+ _)+)": " ",
        r"(?:\bcase |\binstanceof |[(,] ?)((?:[A-Z]\w*\.)+)[A-Z]\w*\(": "_",  # A record's pattern.
        r"(@\w+) ?\.\.\.": " ",
        r"[;}]\s*(super|this)\(": "_",
    },
}
_MAX_PASSES = 8


def bridged(language: str, content: bytes) -> bytearray:
    """Every byte keeps its place."""
    text = bytearray(content)
    for pattern, filler in _GAPS[language].items():
        for _ in range(_MAX_PASSES):
            if not (places := [found.span(1) for found in re.finditer(pattern.encode(), text)]):
                break
            for start, end in places:
                filled = zip(text[start:end], filler.encode() * (end - start), strict=False)
                text[start:end] = bytes(old if old in b"\r\n" else new for old, new in filled)
    return text
