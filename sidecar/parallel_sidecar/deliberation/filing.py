"""Turns what a participant hands in into its file. The front matter is ours, so nobody writes as another."""

from collections.abc import Sequence

from parallel_sidecar.deliberation.files.document import Document, Value, compose, quoted, sections_text
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.log import now, today
from parallel_sidecar.deliberation.files.shapes import FIXES, HEADINGS, Turn
from parallel_sidecar.deliberation.files.signoffs import read_signoff
from parallel_sidecar.deliberation.scribe import Scribe
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol.events import Checked, Step
from parallel_sidecar.protocol.text import clip, one_line

CHECKLIST, EVIDENCE = "Implementation plan / checklist", "Validation evidence"
_REPORTED = (
    "Summary of work",
    "Deviations from FINAL.md",
    "Notes for reviewers",
    "Decision Log",
    "Surprises & Discoveries",
    EVIDENCE,
)


async def file_words(scribe: Scribe, idea: Idea, turn: Turn, draft: Document, alias: str) -> None:
    if turn.kind == "signoff":
        block = read_signoff(turn.agent, today(), draft.prose).as_block()
        await scribe.amend(turn.path, lambda one: _signable(one).with_end(block), alias)
        return
    document = Document(turn.path, compose(_front_matter(idea, turn, draft), draft.text))
    is_signed = turn.kind.endswith("consensus") or (turn.kind == "final" and not idea.consensus(turn.stage))
    await scribe.file(turn.path, lambda _: _signable(document) if is_signed else document, alias)


def _signable(consensus: Document) -> Document:
    return consensus if consensus.section("Signoff") else consensus.with_end("## Signoffs")


def _front_matter(idea: Idea, turn: Turn, draft: Document) -> dict[str, Value]:
    slug, agent, number, date = idea.slug, turn.agent, turn.number, today()
    commit = idea.implementation.field("head-commit") if idea.implementation else ""
    own: dict[str, Value] = {"agent": agent, "idea": slug}
    match turn.kind:
        case "analysis":
            return own | {"round": number, "date": date}
        case "response":
            others = [
                f"{name}/round-{number - 1:02d}"
                for name in idea.filed(turn.stage, number - 1)
                if name != agent
            ]
            return own | {"round": number, "date": date, "responding-to": others}
        case "consensus":
            return {"idea": slug, "drafted-by": agent, "date": date}
        case "final":
            return {
                "idea": slug,
                "status": "final",
                "author": agent,
                "consensus-date": date,
                "participants": idea.participants,
            }
        case "review-consensus":
            fields: dict[str, Value] = {
                "idea": slug,
                "review-cycle": number,
                "drafted-by": agent,
                "date": date,
            }
            fields |= {
                "reviewed-commit": commit,
                "outstanding_agreed_fixes": len(draft.bullets(FIXES)),
                "blocked": False,
            }
            strict: dict[str, Value] = {
                "closing_review_round": number,
                "strict_gate_clean": not idea.findings(number),
            }
            return fields | (strict if idea.prompt.flag("strict_gate") else {})
    return own | {"review-round": number, "date": date, "reviewed-commit": commit}


async def open_implementation(scribe: Scribe, idea: Idea, worktree: Worktree) -> None:
    """Before any code, so that the implementer and the branch are pinned."""
    fields: dict[str, Value] = {
        "idea": idea.slug,
        "status": "in-progress",
        "implementer": idea.implementer,
        "started": today(),
        "completed": "n/a",
        "branch": worktree.branch,
        "base-branch": worktree.base,
        "head-commit": worktree.start,
        "design-pr": "n/a",
        "implementation-pr": "n/a",
    }
    first = {"Progress": _progress("", "Begun.")}
    body = sections_text((title, first.get(title, "None.")) for title in HEADINGS["implementation"])
    await scribe.file(idea.implementation_path, lambda _: compose(fields, body))


async def file_checklist(scribe: Scribe, turn: Turn, steps: Sequence[Step], alias: str) -> None:
    items = "\n".join(
        f"- [{'x' if one.status == 'done' else ' '}] {one_line(one.text, 300)}" for one in steps
    )
    await scribe.amend(turn.path, lambda one: one.with_section(CHECKLIST, items or "None."), alias)


async def file_work(
    scribe: Scribe, idea: Idea, turn: Turn, report: Document, commit: str, alias: str
) -> None:
    cycle = len(idea.fix_ups) + 1

    def implemented(document: Document) -> Document:
        given = {title: report.body(title) for title in _REPORTED if report.body(title)}
        for title, body in ({_REPORTED[0]: report.text} | given).items():
            document = document.with_section(title, _contained(body) or "None.")
        return _noting(
            document, f"Implemented at {commit[:12]}.", {"status": "implemented", "head-commit": commit}
        )

    def fixed(document: Document) -> Document:
        given = {one.title.lower().split()[0]: report.text_of(one) for one in report.sections}
        facts = f"status: complete\ncompleted: {today()}\nhead-commit: {commit}\nreview-round: {turn.number}"
        applied, deviations = (
            _contained(given.get("fixes", report.text)),
            _contained(given.get("deviations", "")),
        )
        document = document.with_end(
            f"## Fix-up cycle {cycle}\n\n{facts}\n\n### Fixes applied\n\n{applied or 'None.'}\n\n"
            f"### Deviations from agreed fixes\n\n{deviations or 'None.'}"
        )
        fields: dict[str, Value] = {"status": f"fix-up-cycle-{cycle}", "head-commit": commit}
        fields |= {"checks-commit": "n/a"} if document.field("checks-commit") else {}
        return _noting(document, f"Fix-up cycle {cycle} at {commit[:12]}.", fields)

    await scribe.amend(turn.path, implemented if turn.kind == "implementation" else fixed, alias)


async def file_checks(scribe: Scribe, turn: Turn, results: dict[str, Checked], commit: str) -> None:
    parts = [
        f"- {one_line(name)}: {'passed' if one.passed else 'FAILED'}. {one.ending}\n\n"
        + quoted(f"$ {one.command}\n{clip(one.output, 2000)}")
        for name, one in results.items()
    ]
    body = "\n\n".join([f"Run by Parallel at {commit[:12]}.", *parts])
    passed = all(one.passed for one in results.values())
    fields: dict[str, Value] = {"head-commit": commit, "checks-commit": commit, "checks-passed": passed}
    await scribe.amend(turn.path, lambda one: one.with_fields(fields).with_section(EVIDENCE, body))


def _contained(text: str) -> str:
    """As it is, unless it could add a section to the file or swallow one."""
    inner = Document("", text)
    is_open = any(line.lstrip().startswith(("```", "~~~", "<!--")) for line in inner.prose)
    return quoted(text) if is_open or any(one.level <= 2 for one in inner.sections) else text.strip()


def _noting(document: Document, news: str, fields: dict[str, Value]) -> Document:
    return document.with_fields(fields).with_section("Progress", _progress(document.body("Progress"), news))


def _progress(earlier: str, news: str) -> str:
    return f"{earlier}\n- ({now()[:16].replace('T', ' ')}Z) {news}".strip()
