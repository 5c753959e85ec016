"""What a tour is about: finding it from the human's words, and telling whether it has changed since."""

import asyncio
import contextlib
import hashlib
from pathlib import PurePosixPath

from parallel_sidecar.commands.command import Caller, first_word
from parallel_sidecar.commands.diffs import Captured, capture_with_progress
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import Event, PromptOpened, ToolStarted
from parallel_sidecar.protocol.text import one_line
from parallel_sidecar.protocol.tours import SUFFIX, Tour
from parallel_sidecar.review import ask
from parallel_sidecar.review.changes import fingerprint
from parallel_sidecar.review.errands import Errand
from parallel_sidecar.review.excerpts import excerpt
from parallel_sidecar.review.imports import direct_imports
from parallel_sidecar.review.understanding import Subject
from parallel_sidecar.team.board import Member
from parallel_sidecar.team.team import Assignment
from parallel_sidecar.tree.disk import FILE_LIMIT, FileError, is_secret
from parallel_sidecar.tree.text import is_binary, text_lines

MAX_IMPORTS = 12
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc", ".org", ".tex")
_RESEARCH = "[Find the answer in the code. End with a full answer that names paths and lines.]"


def readable(caller: Caller, name: str) -> list[str] | None:
    """A text file of the tree that a model may be shown, as it is on disk."""
    with contextlib.suppress(FileError):
        path = caller.tree.disk.resolve(name)
        content = None if is_secret(path) else caller.tree.disk.read(path)
        return None if content is None or is_binary(content) else text_lines(content)
    return None


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


async def capture_for_tour(caller: Caller, word: str) -> Captured:
    found = await capture_with_progress(caller, word)
    return found._replace(files=[file for file in found.files if not file.path.endswith(SUFFIX)])


async def of_file(caller: Caller, path: str) -> Subject:
    if not (lines := readable(caller, path)):
        cause = (
            "is likely a secret, so it is not sent to a model"
            if is_secret(path)
            else f"is empty, binary or past the limit of {FILE_LIMIT}"
        )
        raise ParallelError(f"{path} {cause}.")
    names = await asyncio.to_thread(direct_imports, caller.tree.root, path, "\n".join(lines))
    ignored = await caller.tree.git.ignored(list(filter(caller.tree.disk.is_real, names)))
    names = [name for name in names if name not in ignored]
    imports = {name: found for name in names[:MAX_IMPORTS] if (found := readable(caller, name))}
    omitted = [f"{name}: an import beyond the first {MAX_IMPORTS}" for name in names[MAX_IMPORTS:]]
    is_prose = PurePosixPath(path).suffix.lower() in _PROSE
    return Subject("document" if is_prose else "file", path, "", {path: lines} | imports, omitted)


def plan_of(caller: Caller, name: str) -> PromptOpened:
    """An agent's latest plan or, without a name, the one that waits."""
    if name:
        member = caller.board.find(name)
        prompts = caller.workspace.journal.of_kind(member.alias, PromptOpened)
        if not (plans := [prompt for prompt in prompts if prompt.topic == "plan"]):
            raise ParallelError(f"{member.label} has proposed no plan.")
        return plans[-1]
    plans = [prompt for prompt in caller.board.prompts.values() if prompt.topic == "plan"]
    if len(plans) != 1:
        raise ParallelError(
            f"{'Several plans wait' if plans else 'No plan waits'}. Name its agent: /understand plan a1"
        )
    return plans[0]


def of_plan(caller: Caller, plan: PromptOpened) -> Subject:
    member = caller.board.members[plan.agent]
    preface = ask.sections({"The task": member.task, "The plan": plan.body})
    return Subject("plan", f"The plan of {member.label}", preface, {}, [])


async def of_agent(caller: Caller, member: Member) -> Subject:
    text, omitted = await asyncio.to_thread(
        excerpt, (await capture_for_tour(caller, member.alias)).files, 80_000
    )
    facts = {"Its state": member.state, "Its uncommitted changes": text or "None."}
    preface = f"{ask.intent_record(caller.workspace.journal, member)}\n\n{ask.sections(facts)}"
    return Subject("agent", f"The work of {member.label}", preface, {}, omitted)


async def of_question(caller: Caller, errand: Errand, question: str) -> Subject:
    """A read-only agent looks for the answer, in plain sight."""
    team, journal = caller.workspace.team, caller.workspace.journal
    assignment = Assignment("ask", question, "Guide", caller.settings().review_model or None, _RESEARCH)
    member = await team.start(caller.seat, caller.tree, assignment)

    def report(event: Event) -> None:
        if event.agent == member.alias:
            errand.report(
                f"{member.label} is {'reading' if member.state == 'working' else member.state}, step "
                f"{member.steps + 1}"
            )

    stop_listening = journal.listen(report)
    try:
        with caller.workspace.errands.speaking_for(member.alias):
            await asyncio.wait([team.running[member.alias].task])
    finally:
        stop_listening()
        await team.stop([member.alias], "Its tour was cancelled.")
    if member.state != "done":
        raise ParallelError(f"{member.label} found no answer: {member.detail}")
    paths = list(dict.fromkeys(call.path for call in journal.of_kind(member.alias, ToolStarted) if call.path))
    paths.sort(key=lambda path: path not in member.detail)
    files = {path: lines for path in paths[:MAX_IMPORTS] if (lines := readable(caller, path))}
    omitted = [
        f"{path}: read by {member.label}, but beyond the first {MAX_IMPORTS}" for path in paths[MAX_IMPORTS:]
    ]
    preface = ask.sections(
        {"The question": question, "The answer of an agent that read the code": member.detail}
    )
    return Subject("thinking", one_line(question, 500), preface, files, omitted)


async def fingerprint_now(caller: Caller, tour: Tour) -> str:
    """Empty if it cannot be told."""
    with contextlib.suppress(ParallelError):
        match tour.kind:
            case "change":
                return fingerprint((await capture_for_tour(caller, tour.command)).files)
            case "file" | "document":
                return digest("\n".join(readable(caller, tour.source) or []))
            case "plan":
                return digest(plan_of(caller, first_word(tour.command)[1]).body)
            case "agent":
                return digest(str(caller.board.find(tour.command).steps))
    return ""
