"""The tools that hand in a rating: a reviewer's report, and an agent's word on its own work."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from parallel_sidecar.config.settings import AnyCase
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import count, one_line, visible
from parallel_sidecar.protocol.tours import Quote
from parallel_sidecar.review.changes import changes_in
from parallel_sidecar.review.quotes import place_of, quote_of
from parallel_sidecar.review.ratings import rated_fingerprint
from parallel_sidecar.review.scope import scope_named
from parallel_sidecar.review.shelf import Shelf
from parallel_sidecar.team.agent import Agent, Outcome
from parallel_sidecar.team.tools.tool import Desk, Tool
from parallel_sidecar.tree.disk import FileError, is_secret
from parallel_sidecar.tree.hunks import Lines
from parallel_sidecar.tree.text import is_binary, text_lines

QUOTED_CHARS = 20_000
BAD_PLACES = "Not recorded: some places do not exist."

_OneLine = AfterValidator(lambda text: " ".join(visible(text).split()))
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000), _OneLine]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), _OneLine]
Capitals = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class GivenScore(_Part):
    label: Label
    score: int = Field(ge=0, le=100)
    why: Prose


class GivenRemark(_Part):
    text: Prose
    file: str | None = None
    line: int | None = None


class GivenFinding(GivenRemark):
    kind: Annotated[Literal["gap", "extra", "risk"], AnyCase]


class _Rating(Tool):
    effect = "talks"
    scores: list[GivenScore] = Field(min_length=1, max_length=6)
    findings: list[GivenFinding] = Field([], max_length=10)

    def scored(self) -> list[e.Score]:
        return [e.Score(label=one.label, score=one.score, why=one.why) for one in self.scores]

    def found(self, agent: Agent, remarks: Sequence[e.Remark], to: Sequence[list[str]]) -> list[e.Finding]:
        earlier = sum(len(rating.findings) for rating in agent.tree.journal.of_kind(agent.alias, e.Rated))
        return [
            e.Finding(name=f"{agent.alias}.{earlier + n + 1}", kind=given.kind, to=to[n], **dict(remarks[n]))
            for n, given in enumerate(self.findings)
        ]


class SubmitReview(_Rating):
    """Hand in your report, which ends the review. scores: 1 to 6, each from 0 to 100, with the evidence in
    why. findings: up to 10. risks: up to 8 things that could go wrong. attention: up to 10 tests and files
    that deserve the human's time, each with the reason in text. A file is a path from the root.
    """

    tool = "submit_review"
    verdict: Annotated[Literal["APPROVE", "REVISE", "BLOCK"], Capitals]
    summary: Prose
    risks: list[Prose] = Field([], max_length=8)
    attention: list[GivenRemark] = Field([], max_length=10)

    async def run(self, desk: Desk) -> str:
        agent, journal = desk.agent, desk.agent.tree.journal
        (begun,) = journal.of_kind(agent.alias, e.ReviewBegun)
        remarks = _checked(agent, [*self.findings, *self.attention], begun.files)
        of_findings = remarks[: len(self.findings)]
        rated = e.Rated(
            agent=agent.alias,
            origin="reviewer",
            subject=begun.subject,
            scores=self.scored(),
            findings=self.found(
                agent, of_findings, [await _authors(agent, one, begun) for one in of_findings]
            ),
            verdict=self.verdict,
            summary=self.summary,
            risks=self.risks,
            attention=remarks[len(self.findings) :],
            omitted=begun.omitted,
        )
        journal.record(rated)
        desk.outcome = Outcome("done", f"{self.verdict}: {self.summary}")
        return "Recorded."


class ConfidencePublish(_Rating):
    """After your last change, rate your own work for the human. scores: 1 to 6, each from 0 to 100, with the
    evidence in why. findings: up to 10 things missing (gap), unasked for (extra) or doubtful (risk).
    """

    tool = "confidence_publish"

    async def run(self, desk: Desk) -> str:
        agent, tree = desk.agent, desk.agent.tree
        scope = await scope_named(agent.alias, tree, agent.board, "")
        # The shelf only knows who wrote what is committed, and none of that is in an agent's diff.
        if not (files := await changes_in(scope, tree, agent.board, Shelf())):
            raise ParallelError("You have no uncommitted change, so there is nothing to rate.")
        deleted = {file.path: e.ReviewedFile(hunks=[]) for file in files if file.status == "deleted"}
        remarks = _checked(agent, self.findings, deleted)
        subject = e.Subject(
            tree=tree.id, scope=scope.word, title=scope.title, fingerprint=rated_fingerprint(files, tree.disk)
        )
        findings = self.found(agent, remarks, [[agent.alias]] * len(remarks))
        tree.journal.record(
            e.Rated(
                agent=agent.alias, origin="self", subject=subject, scores=self.scored(), findings=findings
            )
        )
        return "Recorded as your own rating. Publish it again if you change anything more."


def _checked(
    agent: Agent, given: Sequence[GivenRemark], files: Mapping[str, e.ReviewedFile]
) -> list[e.Remark]:
    """Bad places go back to the model once. After that they are dropped, and the remark says so."""
    remarks, faults = [], []
    for one in given:
        try:
            path, quote = _place(agent, one, files)
            remarks.append(e.Remark(text=one.text, path=path, quote=quote))
        except ParallelError as fault:
            remarks.append(e.Remark(text=one.text, misplaced=True))
            faults.append(one_line(str(fault), 300))
    if faults and not _was_told(agent):
        listed = "\n".join(f"- {fault}" for fault in dict.fromkeys(faults))
        raise ParallelError(f"{BAD_PLACES}\n{listed}\nCorrect them or leave them out, and send it all again.")
    return remarks


def _was_told(agent: Agent) -> bool:
    journal = agent.tree.journal
    since = max((rating.seq for rating in journal.of_kind(agent.alias, e.Rated)), default=0)
    return any(
        result.seq > since and result.result.startswith(BAD_PLACES)
        for result in journal.of_kind(agent.alias, e.ToolFinished)
    )


def _place(
    agent: Agent, given: GivenRemark, files: Mapping[str, e.ReviewedFile]
) -> tuple[str | None, Quote | None]:
    if not given.file:
        return None, None
    found = re.fullmatch(r"(.+):(\d{1,9})(?:-\d+)?", given.file)
    name, line = (found[1], given.line or int(found[2])) if found else (given.file, given.line)
    path = agent.tree.disk.resolve(name)
    if (content := _as_seen(agent, path, line or 0, files.get(path))) is None and path not in files:
        raise ParallelError(f"There is no file {path}.")
    if content is None or not line or is_binary(content) or is_secret(path):
        return path, None
    lines = text_lines(content)
    if not 1 <= line <= len(lines):
        raise ParallelError(f"{path} has {count(len(lines), 'line')}, and no line {line}.")
    quote = quote_of(lines, Lines(line - 1, line))
    return path, quote if len(quote.model_dump_json()) <= QUOTED_CHARS else None


def _as_seen(agent: Agent, path: str, line: int, reviewed: e.ReviewedFile | None) -> bytes | None:
    """Authors go on writing, so a number refers to the text in which the model last saw that line."""
    belief = agent.guard.beliefs.files.get(path)
    if belief and any(belief.seen[line - 1 : line]):
        return belief.content
    return (reviewed and agent.tree.journal.content(reviewed.content)) or agent.tree.disk.read(path)


async def _authors(agent: Agent, remark: e.Remark, begun: e.ReviewBegun) -> list[str]:
    """Who wrote the line, or else its hunk. For anything wider, the only candidate or nobody."""
    whole = [begun.subject.scope] if begun.subject.scope in agent.board.members else []
    file = begun.files.get(remark.path or "")
    if remark.path and remark.quote:
        if (writers := await _writers(agent, remark.path, remark.quote)) is not None:
            return writers
        for start, end, aliases in file.hunks if file else ():
            if start <= remark.quote.start < end:
                return aliases or whole
    hunks = file.hunks if file else [hunk for one in begun.files.values() for hunk in one.hunks]
    candidates = {alias for _, _, aliases in hunks for alias in aliases}
    return whole or list(candidates) * (len(candidates) == 1)


async def _writers(agent: Agent, path: str, quote: Quote) -> list[str] | None:
    """None if no author of the line is on record."""
    try:
        spans = await agent.tree.hunks(path)
        place = place_of(quote, text_lines(agent.tree.disk.read(path)))
    except FileError:
        return None
    there = [span for span in spans if place and span.start <= place.start < span.end]
    return [span.author for span in there if span.agent] if there else None
