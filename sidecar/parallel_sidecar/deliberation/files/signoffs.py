"""Sign-off blocks: reading them from a consensus, and writing one."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from parallel_sidecar.deliberation.files.document import Document
from parallel_sidecar.protocol.text import one_line

Verdict = Literal["accept", "reserve", "block"]
STATUSES: dict[Verdict, str] = {
    "accept": "✅ ACCEPT",
    "reserve": "🟡 ACCEPT-WITH-RESERVATIONS",
    "block": "❌ BLOCK",
}
NOTE_CHARS = 8000
_WORDS: dict[str, Verdict] = {
    "accept": "accept",
    **dict.fromkeys(("accept with reservations", "accept with reservation"), "reserve"),
    **dict.fromkeys(("reserve", "reservations"), "reserve"),
    "block": "block",
}
_HEADER = re.compile(r"(?i)sign-?off:\s*@?([\w.-]+)\s+(?:[\u2013\u2014]|--?)\s+(\d{4}-\d\d-\d\d)")
_LABEL = re.compile(r"(?i)\s*(?:- )?\**(status|notes|counter[- ]?proposal)([^:\w][^:]{0,40})?:\**(.*)")


class Fault(NamedTuple):
    path: str
    line: int
    text: str


class Signoff(NamedTuple):
    agent: str
    date: str
    verdict: Verdict | None
    notes: str
    counter_proposal: str
    line: int = 0

    @property
    def problem(self) -> str:
        if not self.verdict:
            return f"Its Status line must be one of: {', '.join(STATUSES.values())}."
        if self.verdict != "accept" and not self.notes:
            return f"{STATUSES[self.verdict]} needs Notes."
        if self.verdict == "block" and not self.counter_proposal:
            return f"{STATUSES['block']} needs a Counter-proposal."
        return ""

    def as_block(self) -> str:
        """Each field is one line, so that no text in it can pass for another's sign-off."""
        assert self.verdict
        fields = {"Notes": self.notes, "Counter-proposal": self.counter_proposal}
        lines = [f"{label}: {one_line(text, NOTE_CHARS)}" for label, text in fields.items() if text]
        return "\n".join(
            [f"### Signoff: {self.agent} — {self.date}", f"Status: {STATUSES[self.verdict]}", *lines]
        )


def signoffs_in(document: Document) -> list[Signoff]:
    """Those after the Signoffs heading. One whose own heading cannot be read has no agent."""
    heading = document.section("Signoff") or document.section("Sign off")
    starts = [one for one in document.sections if heading and one.line > heading.line and one.level <= 3]
    found = []
    for one in starts:
        if one.level == 3 and re.match(r"(?i)sign-?off\b", one.title):
            header = _HEADER.fullmatch(one.title)
            agent, date = (header[1].lower(), header[2]) if header else ("", "")
            found.append(read_signoff(agent, date, document.prose[one.line + 1 : one.end], one.line))
    return found


def read_signoff(agent: str, date: str, lines: Sequence[str], line: int = 0) -> Signoff:
    fields: dict[str, list[str]] = {"": [], "status": [], "notes": [], "counter-proposal": []}
    label = ""
    for text in lines:
        if (found := _LABEL.match(text)) and not _is_a_remark(found):
            label = "counter-proposal" if found[1][0] in "cC" else found[1].lower()
            fields[label].append(found[3].strip())
        elif label != "status":
            fields[label].append(text.strip())
    verdicts = set(map(_verdict, fields["status"]))
    notes, counter = (" ".join(filter(None, fields[name])) for name in ("notes", "counter-proposal"))
    return Signoff(agent, date, verdicts.pop() if len(verdicts) == 1 else None, notes, counter, line)


def _is_a_remark(label: re.Match[str]) -> bool:
    """Such as `Status quo: …`. It can withhold acceptance, if it reads as a verdict, but never give it."""
    is_qualified = label[1].lower() == "status" and (label[2] or "").strip("* \t")
    return bool(is_qualified) and _verdict(label[3]) in (None, "accept")


def _verdict(status: str) -> Verdict | None:
    """None also if the mark says one thing and the word another."""
    said, _, remark = status.partition("(")
    verdict = _WORDS.get(" ".join(re.findall(r"\w+", said.lower())))
    if verdict == "accept" and re.match(r"(?i)with (\w+ ){0,2}reservation", remark):
        verdict = "reserve"
    return None if any(text[0] in said for other, text in STATUSES.items() if other != verdict) else verdict
