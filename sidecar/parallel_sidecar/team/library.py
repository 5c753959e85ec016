"""Skills and specialists: Markdown files in the project and in the user's home. The project's win."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.address import parallel_home
from parallel_sidecar.protocol.text import one_line, well_formed
from parallel_sidecar.tree.disk import Disk, is_secret
from parallel_sidecar.tree.text import as_text, is_binary

Kind = Literal["skill", "specialist"]
Origin = Literal["project", "global"]

MAX_FILES = 500
"""Of one kind, in one place."""
MAX_BYTES = 256 << 10
MAX_FRONT_MATTER_CHARS = 16_000
MAX_FRONT_MATTER_DEPTH = 100
NAME = re.compile(r"\w(?:[\w.-]{0,62}\w)?")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_PLAIN_LINE = re.compile(r"(?!name:)([\w-]+):[ \t]+(.+)")
_HAN = "\u3400-\u9fff"
"""Chinese is written without spaces, so a mention may touch its characters."""
_MENTION = re.compile(rf"(?:(?<![\w/#&=])|(?<=[{_HAN}]))#({NAME.pattern})(?![\w/])")
# A short one such as e2e or 2fa is more likely the skill of that name.
_NUMBER_OR_COLOUR = re.compile(r"\d+|(?=.*\d)[0-9a-f]{6}(?:[0-9a-f]{2})?|([a-f])\1{2,7}")


class Entry(NamedTuple):
    name: str
    origin: Origin
    file: Path
    description: str = ""
    model: str = ""
    text: str = ""
    fault: str = ""
    """Why it cannot be used."""


class Library:
    """The files of one kind, as they were when it was made."""

    def __init__(self, kind: Kind, disk: Disk, env: Mapping[str, str]) -> None:
        self.kind, self._disk = kind, disk
        self.folders: dict[Origin, Path] = {
            "project": _in_any_case(_in_any_case(disk.root, ".parallel"), f"{kind}s"),
            "global": _in_any_case(parallel_home(env), f"{kind}s"),
        }
        self.found = [entry for origin in self.folders for entry in self._scan(origin)]
        """All of them, with the broken and the hidden ones."""
        self._by_name = {entry.name: entry for entry in reversed(self.found)}

    def usable(self) -> list[Entry]:
        return sorted(entry for entry in self._by_name.values() if not entry.fault)

    def is_hidden(self, entry: Entry) -> bool:
        return self._by_name[entry.name] is not entry

    def find(self, name: str) -> Entry:
        if not (entry := self._by_name.get(name.removeprefix("#").strip().lower())):
            known = one_line(", ".join(entry.name for entry in self.usable()), 400)
            hint = f"There is: {known}." if known else f"/{self.kind} new <name> makes one."
            raise ParallelError(f'There is no {self.kind} "{one_line(name, 64)}". {hint}')
        if entry.fault:
            raise ParallelError(f"The {self.kind} {entry.name} cannot be used: {entry.file} {entry.fault}")
        return entry

    def mentioned_in(self, task: str) -> list[Entry]:
        """A `#word` that names nothing here is just text, and so are `#123` and `#ff8800`."""
        words = (word.lower() for word in _MENTION.findall(task))
        names = dict.fromkeys(
            word if word in self._by_name else re.split(f"[{_HAN}]", word)[0] for word in words
        )
        return [
            self.find(name)
            for name in names
            if name and name in self._by_name and not _NUMBER_OR_COLOUR.fullmatch(name)
        ]

    def _scan(self, origin: Origin) -> Iterator[Entry]:
        folder, files = self.folders[origin], []
        if origin == "global" and folder.resolve() == self.folders["project"].resolve():
            return
        for name in _listing(folder):
            inner = _in_any_case(folder / name, f"{self.kind.upper()}.md")
            if os.path.lexists(inner):
                files.append((name, inner))
            elif name.lower().endswith(".md") and name.lower() != "readme.md":
                files.append((name[:-3], folder / name))
            if len(files) > MAX_FILES:
                yield Entry(
                    "", origin, folder, fault=f"has more than {MAX_FILES} files; the rest are left out."
                )
                break
        taken: dict[str, Path] = {}
        for name, file in files[:MAX_FILES]:
            entry = Entry(_tidy(name), origin, file)
            try:
                entry = _parsed(entry, self._content(entry))
            except ParallelError as error:
                entry = entry._replace(fault=str(error))
            if (first := taken.setdefault(entry.name, file)) != file:
                entry = entry._replace(fault=f"has the same name as {first}. Rename one.")
            yield entry

    def _content(self, entry: Entry) -> bytes:
        real = Path(os.path.realpath(entry.file))
        is_inside = real.is_relative_to(self._disk.root) and self._disk.is_real(
            str(real.relative_to(self._disk.root))
        )
        if entry.origin == "project" and (not is_inside or is_secret(real.name)):
            raise ParallelError("is a link that leads outside the tree, or to a secret.")
        if not real.is_file():
            raise ParallelError("is not a regular file.")
        try:
            with real.open("rb") as stream:
                return stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise ParallelError(f"cannot be read: {error.strerror}.") from None


def _parsed(entry: Entry, content: bytes) -> Entry:
    if len(content) > MAX_BYTES:
        raise ParallelError("is larger than 256 KiB, which is the limit.")
    whole = as_text(content)
    if is_binary(content) or whole.count("\ufffd") > content.count("\ufffd".encode()):
        raise ParallelError("is not UTF-8. Save it as UTF-8.")
    text, facts = whole.lstrip(), {}
    if found := _FRONT_MATTER.match(text):
        facts, text = _front_matter(found[1], whole[: -len(text)].count("\n") + 2), text[found.end() :]
    elif re.match(r"---[ \t]*\n\s*[\w-]+ *:", text):
        raise ParallelError("lacks the --- line that ends its front matter.")
    name = _tidy(facts.get("name") or entry.name)
    if not NAME.fullmatch(name):
        raise ParallelError("needs a name of up to 64 letters, digits, dots and hyphens.")
    if not text.strip():
        raise ParallelError("holds no instructions.")
    description = facts.get("description") or text.strip().partition("\n")[0].lstrip("# ")
    # Other programs' files say `inherit` for the model that is in use.
    model = "" if facts.get("model", "").lower() == "inherit" else facts.get("model", "")
    return entry._replace(name=name, description=one_line(description, 1024), model=model, text=text.strip())


def _front_matter(text: str, first_line: int) -> dict[str, str]:
    import yaml

    if len(text) > MAX_FRONT_MATTER_CHARS:
        raise ParallelError(
            f"has over {MAX_FRONT_MATTER_CHARS:,} characters of front matter, which is the limit."
        )
    lines = [line.rstrip() for line in text.replace("\xa0", " ").split("\n")]
    try:
        try:
            loaded = _loaded("\n".join(lines)) or {}
        except yaml.YAMLError:
            loaded = _loaded("\n".join(map(_quoted, lines)))
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ParallelError(
            f"has front matter that is not YAML, at line {first_line + (mark.line if mark else 0)}."
        ) from None
    if not isinstance(loaded, dict):
        raise ParallelError("has front matter that is not lines of `key: value`.")
    facts = {key.strip().lower(): value for key, value in loaded.items()}
    wanted = {key: facts[key] for key in ("name", "description", "model") if key in facts}
    if odd := [key for key, value in wanted.items() if not isinstance(value, str)]:
        raise ParallelError(f"has a {odd[0]} that is not plain text. Put it in quotes.")
    return {key: well_formed(value).strip() for key, value in wanted.items()}


def _loaded(text: str) -> object:
    import yaml

    if sum(map(text.count, "[{-:?")) > MAX_FRONT_MATTER_DEPTH:  # Each level takes one of these.
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_FRONT_MATTER_DEPTH:
                raise ParallelError("has front matter nested more than 100 levels deep, which is the limit.")
    # This loader makes only strings, lists and maps, so `name: no` and `model: 4.10` stay as written.
    return yaml.load(text, yaml.BaseLoader)


def _quoted(line: str) -> str:
    """People write `description: Use when: …` and `globs: *.ts`, which YAML takes only in quotes."""
    import yaml

    try:
        _loaded(line)
    except yaml.YAMLError:
        if found := _PLAIN_LINE.fullmatch(line):
            return f"{found[1]}: {json.dumps(found[2], ensure_ascii=False)}"
    return line


def _tidy(name: str) -> str:
    return "-".join(unicodedata.normalize("NFC", name).lower().split())


def _listing(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if name.isprintable())
    except OSError:
        return []


def _in_any_case(folder: Path, name: str) -> Path:
    if os.path.lexists(folder / name):
        return folder / name
    return folder / next((one for one in _listing(folder) if one.lower() == name.lower()), name)


def instructions_of(entry: Entry) -> str:
    """A skill as a model gets it."""
    beside = f" Its other files are in {entry.file.parent}." if entry.file.stem.lower() == "skill" else ""
    return f"[The skill {entry.name}.{beside}]\n{entry.text}"
