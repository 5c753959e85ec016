"""From a model's reply to the file that it meant. Only the form is mended, never a word of judgement."""

import re

from parallel_sidecar.deliberation.files.document import Document, words_of
from parallel_sidecar.deliberation.files.findings import SEVERITIES, TAGGED
from parallel_sidecar.deliberation.files.shapes import COMPARED, HEADINGS, MAX_CHARS, Turn, has_passed
from parallel_sidecar.protocol.text import one_line

_THOUGHTS = re.compile(r"(?s)\A(?:\s*<think>.*?</think>|(?:(?!<think>|```).)*?\n</think>\n)")
"""Local servers leave them in the text, some without the opening tag."""
_WRAPPER = re.compile(r"(?m)^(`{3,})(?:markdown|md|text)?\n(?=\n?(?:---|#|\**Status|GOAL))")
_TITLE = re.compile(r" {0,3}(?:(#{1,6})[ \t]+(\S.*)|\*\*([^*]+)\*\*:?\s*)")
_SEVERITY = "|".join(SEVERITIES)
_LOOSELY_TAGGED = re.compile(
    rf"(?:\d+[.)] +)?\**(?:\[({_SEVERITY})\]|({_SEVERITY})\** *[:\u2013\u2014-])\**(.*)"
)
_FIELD = re.compile(r"(?i)^#{1,6} +(?=\**(?:status|notes|counter.proposal)\**:)")
_DISSENT = {
    "signoff": re.compile(r"❌|\bBLOCK|(?i:status\W+block)"),
    "review": re.compile(r"\b(?:CRITICAL|MAJOR)\b"),
}


def handed_in(turn: Turn, reply: str) -> Document:
    """Without what a model puts around its file: thoughts, talk before it, a fence, and front matter."""
    if len(reply) > 4 * MAX_CHARS:
        return Document(turn.path, reply)
    text = _THOUGHTS.sub("", reply.replace("\r\n", "\n")).strip()
    if turn.is_building:
        return _from(Document(turn.path, text))
    whole = _mended(turn, text)
    if not _has_begun(turn, whole) and (opening := _WRAPPER.search(text)):
        inside, _, after = text[opening.end() :].rpartition(f"\n{opening[1]}")
        # What follows the fence of a verdict may qualify it.
        whole = _mended(turn, inside + after * (turn.kind not in HEADINGS)) if inside else whole
    first = next((one.line for one in whole.sections if one.level == 2), None)
    return _from(whole, first if turn.kind in HEADINGS else None)


def dissent_in(turn: Turn, draft: Document) -> str:
    """The words of a refused file that tried to block, or to report a grave finding."""
    found = pattern.search(draft.text) if (pattern := _DISSENT.get(turn.kind)) else None
    return one_line(draft.text[draft.text.rfind("\n", 0, found.start()) + 1 :], 600) if found else ""


def _from(whole: Document, line: int | None = None) -> Document:
    return Document(
        whole.path, "\n".join(whole.lines[whole.body_start if line is None else line :]).strip() + "\n"
    )


def _has_begun(turn: Turn, draft: Document) -> bool:
    """Outside any fence."""
    if turn.kind in HEADINGS:
        return any(map(draft.section, HEADINGS[turn.kind]))
    return bool(draft.marked("Status") or draft.marked("GOAL-CHECK"))


def _mended(turn: Turn, text: str) -> Document:
    draft = Document(turn.path, text)
    if turn.kind == "goal-check":  # The criteria often follow a FAIL, and a second attempt might pass.
        failed = [line for line in draft.prose if has_passed(Document("", line)) is False]
        return draft.with_end(failed[-1]) if failed and has_passed(draft) is None else draft
    missing = {words_of(title) for title in HEADINGS.get(turn.kind, ()) if not draft.section(title)}
    lines = draft.lines.copy()
    for number, line in enumerate(draft.prose):
        if turn.kind == "signoff":
            lines[number] = _FIELD.sub("", lines[number]) if line else lines[number]
        elif found := _TITLE.fullmatch(line):
            title = (found[2] or found[3]).strip()
            if words_of(title) in missing:
                missing.remove(words_of(title))
                lines[number] = f"## {title.strip('*: ')}"
            elif inner := _inner_title(turn, title):
                lines[number] = f"### {inner}"
    return Document(turn.path, "\n".join(lines))


def _inner_title(turn: Turn, title: str) -> str:
    """If it is one of those that the protocol wants at the third level."""
    if turn.kind == "review" and (found := _LOOSELY_TAGGED.match(title)):
        return title if TAGGED.match(title) else f"[{found[1] or found[2]}] {found[3].strip('* ')}"
    is_comparison = turn.kind == "consensus" and words_of(title) in map(words_of, COMPARED)
    return title.strip("*: ") * (is_comparison or (turn.kind == "response" and title.lstrip("*")[:1] == "@"))
