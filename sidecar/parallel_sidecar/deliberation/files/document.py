"""One Markdown file of a deck: its front matter and its sections.

Real decks have front matter that is not YAML, so it is read line by line. Fences and comments are no
structure.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

Value = str | int | bool | list[str]
_FIELD = re.compile(r"([A-Za-z][\w-]*)\s*:(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_BULLET = re.compile(r" ?(?:[-*+]|\d{1,3}[.)])\s+(.*)")
_NOTHING = re.compile(
    r"(?i)[\s*_(]*(none(?! of)|n/a|nothing(?! (?!to|else|new|further|more|found|yet|left|was|is to)\w)"
    r"|no (agreed )?(fixes|findings|issues|questions))\b"
    r"(?!.*\b(but|except|other than|apart|aside|besides|beyond|however|though)\b)[^:?]{0,40}"
)
_PLAIN = re.compile(r"[\w./][\w./#:@+-]*(?<!:)")


class Section(NamedTuple):
    title: str
    level: int
    line: int
    """Of its heading, from zero."""
    end: int


class Document:
    def __init__(self, path: str, text: str) -> None:
        """`text` has LF line ends."""
        self.path, self.text, self.lines = path, text, text.split("\n")
        self._first, self.body_start = _front_matter(self.lines)
        self.prose = [""] * self.body_start + _prose(self.lines[self.body_start :])
        """The lines, with front matter, fences and comments left blank."""
        self.sections = _sections(self.prose)
        self._fields: dict[str, tuple[int, int]] = {}
        key = ""
        for number in range(self._first + 1, self.body_start - 1):
            if found := _FIELD.match(self.lines[number]):
                self._fields[key := _key(found[1])] = number, number + 1
            elif key and self.lines[number].strip():
                self._fields[key] = self._fields[key][0], number + 1

    def raw_field(self, name: str) -> str:
        """All that follows the colon, with the lines under it."""
        start, end = self._fields.get(_key(name), (0, 0))
        return "\n".join(self.lines[start:end]).partition(":")[2]

    def field(self, name: str) -> str:
        return _unquoted(self.raw_field(name).partition("\n")[0])

    def line_of(self, name: str) -> int:
        return self._fields.get(_key(name), (0, 0))[0]

    def flag(self, name: str) -> bool | None:
        return {"true": True, "yes": True, "false": False, "no": False}.get(self.field(name).lower())

    def number(self, name: str) -> int | None:
        return int(found[0]) if (found := re.match(r"[0-9]{1,9}", self.field(name))) else None

    def items(self, name: str) -> list[str]:
        """A list in brackets, or with a line for each item."""
        lines = (re.sub(r"^\s*- |(^|\s)#.*", "", line) for line in self.raw_field(name).split("\n"))
        return list(filter(None, (_unquoted(part.strip(" \t[]")) for part in ",".join(lines).split(","))))

    def section(self, title: str) -> Section | None:
        """The first `##` section whose title begins so, in any letter case and with any punctuation."""
        wanted = words_of(title)
        return next((s for s in self.sections if s.level == 2 and words_of(s.title).startswith(wanted)), None)

    def within(self, outer: Section | None) -> list[Section]:
        return [one for one in self.sections if outer and outer.line < one.line < outer.end]

    def text_of(self, section: Section | None) -> str:
        lines = self.lines[section.line + 1 : section.end] if section else []
        return re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", "", "\n".join(lines)).strip()

    def body(self, title: str) -> str:
        return self.text_of(self.section(title))

    def bullets(self, title: str) -> list[str]:
        """A section's top-level items, without one that says that there are none."""
        lines = self.prose[section.line + 1 : section.end] if (section := self.section(title)) else []
        found = (bullet[1] for line in lines if (bullet := _BULLET.fullmatch(line)))
        return [text for text in found if not says_nothing(text)]

    def marked(self, label: str) -> str:
        """What follows the last `Label:`."""
        return "".join(self.all_marked(label)[-1:])

    def all_marked(self, label: str) -> list[str]:
        """What follows `Label:` on each line of prose that begins so, or else the paragraph under it."""
        words = "s? ".join(map(re.escape, label.split()))
        pattern = re.compile(rf"(?i)[\s*_`#+\d.)-]*+{words}[*_]*+\s*+(?::[*_]*(.*))?")

        def under(number: int) -> str:
            return "\n".join(self.prose[number + 1 : number + 30]).strip().partition("\n\n")[0]

        found = ((number, m) for number, line in enumerate(self.prose) if (m := pattern.fullmatch(line)))
        return [(m[1] or "").strip(" \t*_`") or under(number) for number, m in found]

    def with_fields(self, fields: Mapping[str, Value]) -> "Document":
        if not self.body_start:
            return Document(self.path, compose(fields, self.text))
        lines = self.lines.copy()
        lines[self.body_start - 1 : self.body_start - 1] = [
            _line(name, value) for name, value in fields.items() if _key(name) not in self._fields
        ]
        known = [(self._fields[_key(name)], name) for name in fields if _key(name) in self._fields]
        for (start, end), name in sorted(known, reverse=True):
            lines[start:end] = [_line(name, fields[name])]
        return Document(self.path, "\n".join(lines))

    def with_section(self, title: str, body: str) -> "Document":
        """Replaces a section's text, or adds the section at the end."""
        if not (section := self.section(title)):
            return self.with_end(f"## {title}\n\n{body}")
        lines = [*self.lines[: section.line + 1], "", body.strip(), "", *self.lines[section.end :]]
        return Document(self.path, "\n".join(lines))

    def with_end(self, text: str) -> "Document":
        return Document(self.path, f"{self.text.rstrip()}\n\n{text.strip()}\n")


def compose(fields: Mapping[str, Value], body: str) -> str:
    return "\n".join(["---", *(_line(*field) for field in fields.items()), "---", "", body.strip(), ""])


def sections_text(sections: Iterable[tuple[str, str]]) -> str:
    return "\n\n".join(f"## {title}\n\n{body}".rstrip() for title, body in sections)


def quoted(text: str) -> str:
    """Others' words, which must not become structure."""
    return "\n".join(f"> {line}".rstrip() for line in text.strip().split("\n"))


def says_nothing(text: str) -> bool:
    return not text.strip() or bool(_NOTHING.fullmatch(text.strip().lstrip("-* ")))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def words_of(title: str) -> str:
    plain = title.lower().replace("&", " and ").replace("-", "")
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"^[\d.]+\s", "", plain)))


def _key(name: str) -> str:
    return name.lower().replace("_", "-")


def _line(name: str, value: Value) -> str:
    def scalar(one: str | int | bool) -> str:
        return one if isinstance(one, str) and _PLAIN.fullmatch(one) else json.dumps(one, ensure_ascii=False)

    return f"{name}: " + (f"[{', '.join(map(scalar, value))}]" if isinstance(value, list) else scalar(value))


def _unquoted(text: str) -> str:
    text = text.strip()
    if found := re.fullmatch(r"""(["'])(.*)\1(\s+#[^"']*)?""", text):
        return found[2]
    return re.split(r"(?:^|\s)#", text)[0].strip()


def _front_matter(lines: list[str]) -> tuple[int, int]:
    """The line that opens it, and the first line after it."""
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if lines[first].strip() != "---":
        return 0, 0
    closing = (number + 1 for number in range(first + 1, len(lines)) if lines[number].rstrip() == "---")
    return first, next(closing, 0)


def _prose(lines: list[str]) -> list[str]:
    """A fence or a comment that is never closed hides nothing."""
    prose, start, closer = lines.copy(), 0, ""
    for number, line in enumerate(lines):
        if not closer:
            fence, start = _FENCE.match(line), number
            closer = fence[1] if fence else "-->" * line.lstrip().startswith("<!--")
        bare = line.strip()
        is_fence_end = number > start and bare.startswith(closer) and not bare.strip(closer[:1])
        if closer and ("-->" in line if closer == "-->" else is_fence_end):
            prose[start : number + 1], closer = [""] * (number + 1 - start), ""
    return prose


def _sections(prose: list[str]) -> list[Section]:
    found: list[Section] = []
    unended: list[int] = []
    for number, line in enumerate(prose):
        if heading := _HEADING.match(line):
            while unended and found[unended[-1]].level >= len(heading[1]):
                index = unended.pop()
                found[index] = found[index]._replace(end=number)
            unended.append(len(found))
            found.append(Section(heading[2].strip(), len(heading[1]), number, len(prose)))
    return found
