"""Events as the entries of a timeline."""

import asyncio
import json
from pathlib import Path
from typing import Any

from parallel_sidecar.commands.command import Argument, Caller, Command, agent_argument, fixed
from parallel_sidecar.commands.conflicts import conflict_text
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import clip, count, one_line, visible
from parallel_sidecar.protocol.views import Entry, Location, TimelineView, View
from parallel_sidecar.tree.disk import FILE_LIMIT, is_secret
from parallel_sidecar.tree.text import patch
from parallel_sidecar.workspace import Workspace

SHOWN_EVENTS = 10_000
BODY_CHARS = 8000
_CHECK_MARKS = {"pending": "[ ]", "active": "[>]", "done": "[x]"}
# When these succeed, the event that they cause says it better.
_SPEAK_FOR_THEMSELVES = {
    *("write_file", "edit_file", "delete_file", "move_file", "remember", "claim_files", "post_note"),
    *("update_status", "update_steps", "ask_user", "propose_plan", "task_complete", "publish_contract"),
    *("submit_review", "confidence_publish", "finish_items_publish"),
}


def entries(workspace: Workspace, event: e.Event) -> list[Entry]:
    def entry(kind: Any, title: str = "", body: str = "", name: str = "", **rest: Any) -> Entry:
        name = f"{event.agent}/{name}" if name else str(event.seq)
        return Entry(id=name, at=event.at, agent=event.agent, kind=kind, title=title, body=body, **rest)

    board = workspace.team.board
    match event:
        case e.AgentStarted():
            task = "\n".join([event.task, *(f"[Image: {image.name}]" for image in event.images)])
            return [entry("task", f"{board.label(event.agent)} starts: {event.mode}", task)]
        case e.Steered():
            message = "\n".join([event.text, *(f"[Image: {image.name}]" for image in event.images)])
            return [entry("human", board.label(event.by) or "You", message)]
        case e.Streamed(channel="reset"):
            return [
                entry(kind, name=f"{event.step}/{kind}", update="remove") for kind in ("reasoning", "text")
            ]
        case e.Streamed(channel="output"):
            return [entry("command", "", event.text, f"{event.step}/{event.index}", update="append")]
        case e.Streamed(channel="text"):
            return [entry("text", "", event.text, f"{event.step}/text", update="append")]
        case e.Streamed():
            return [
                entry(
                    "reasoning",
                    "Reasoning",
                    event.text,
                    f"{event.step}/reasoning",
                    update="append",
                    folded=True,
                )
            ]
        case e.Replied():
            thought = entry("reasoning", "Reasoning", event.reasoning, f"{event.step}/reasoning", folded=True)
            said = entry("text", "", event.text, f"{event.step}/text")
            if not event.calls:  # It ends the task, and comes back as the result.
                said.update = "remove"
            return [found for found in (thought, said) if found.body]
        case e.ToolStarted() if event.name not in _SPEAK_FOR_THEMSELVES:
            kind, title = _tool_heading(event)
            return [entry(kind, title, name=f"{event.step}/{event.index}", state="working")]
        case e.ToolFinished() if not event.ok or event.name not in _SPEAK_FOR_THEMSELVES:
            kind, title = _tool_heading(event)
            look = {"state": "done" if event.ok else "error", "folded": event.ok and kind == "tool"}
            return [entry(kind, title, clip(event.result, BODY_CHARS), f"{event.step}/{event.index}", **look)]
        case e.FileChanged(author="agent"):
            place = Location(file=str(Path(event.tree, event.path)), line=event.hunks[0][2])
            title = f"{change_verb(event).capitalize()}: {event.path}"
            return [entry("diff", title, _patch(workspace, event), location=place if event.after else None)]
        case e.ConflictOpened() if event.agent:
            place = Location(file=str(Path(event.tree, event.path)), line=event.start)
            title = f"Conflict in {event.path}:{event.start + 1}"
            return [entry("warning", title, conflict_text(board, event), state="warning", location=place)]
        case e.Undone() | e.Redone():
            return [
                entry(
                    "human",
                    f"You {'undid' if isinstance(event, e.Undone) else 'redid'}: {', '.join(event.paths)}",
                )
            ]
        case e.Checked():
            body = f"{clip(event.output, BODY_CHARS)}\n{event.ending}".lstrip("\n")
            return [entry("command", f"$ {event.command}", body, state="done" if event.passed else "error")]
        case e.Rated():
            scores = "\n".join(f"{score.label}: {score.score}. {score.why}" for score in event.scores)
            title = "Its own rating" if event.origin == "self" else "Its report"
            return [entry("tool", f"{title}: see /rating {event.agent}", scores, state="done", folded=True)]
        case e.CommitMade() if event.loose_ends:
            title = f"Committed as {event.commit[:8]}, with {count(len(event.loose_ends), 'loose end')}"
            return [entry("warning", title, "\n".join(event.loose_ends), state="warning")]
        case e.CommitMade():
            return [entry("tool", f"Committed as {event.commit[:8]}", state="done")]
        case e.Claimed():
            return [entry("tool", f"Claims {', '.join(event.paths) or 'nothing'}")]
        case e.NotePosted():
            return [entry("note", f"Note to {board.label(event.to)}", event.text)]
        case e.StatusSet() if event.status:
            return [entry("tool", f"Status: {event.status}")]
        case e.StepsSet():
            return [
                entry(
                    "checklist",
                    "Checklist",
                    "\n".join(f"{_CHECK_MARKS[s.status]} {s.text}" for s in event.steps),
                )
            ]
        case e.ContractSet() if event.agent:
            return [
                entry(
                    "note",
                    f"Contract: {event.name}",
                    event.text + f"\nCheck: {event.check}" * bool(event.check),
                )
            ]
        case e.CheckRan():
            copy = (
                "with every change" if event.without == e.NOBODY else f"without the work of {event.without}"
            )
            title = f"Check: {one_line(event.command, 200)}" + f" (in a copy {copy})" * bool(event.without)
            return [
                entry(
                    "command",
                    title,
                    event.output,
                    state="done" if event.passed else "error",
                    folded=event.passed,
                )
            ]
        case e.Verified() if event.ok is not None:
            return [
                entry(
                    "tool",
                    f"{event.words.capitalize()}: {event.text}",
                    state="done" if event.ok else "warning",
                )
            ]
        case e.TaskStarted():
            return [entry("tool", f"{event.name} {event.problem or f'has started, as {event.child}'}")]
        case e.ScriptRan() if event.agent:
            title = f"The {event.script} script {event.problem or 'has finished'}"
            state = "error" if event.problem else "done"
            return [entry("command", title, event.output, state=state, folded=not event.problem)]
        case e.Warned():
            return [entry("warning", event.text, state="warning")]
        case e.Compacted():
            return [entry("tool", "History compacted", event.text, folded=True)]
        case e.PromptOpened():
            return [entry("prompt", event.title, visible(event.body), state="waiting")]
        case e.PromptClosed():
            return _closed_prompt(workspace, event)
        case e.StateChanged() if event.state in e.FINAL_STATES:
            body = "\n".join([event.detail, *(f"Left: {end}" for end in event.loose_ends)])
            return [entry("result", event.state.capitalize(), body, state=event.state)]
    return []


def raw_entry(event: e.Event) -> Entry:
    facts = event.as_json()
    body = clip(json.dumps(facts, indent=2, ensure_ascii=False), 4 * BODY_CHARS)
    return Entry(
        id=f"raw/{event.seq}", at=event.at, agent=event.agent, kind="raw", title=facts["kind"], body=body
    )


def _tool_heading(event: e.ToolStarted | e.ToolFinished) -> tuple[str, str]:
    if event.name == "run_command":
        return "command", "$" + event.title.removeprefix(event.name)
    return "tool", event.title


def _patch(workspace: Workspace, change: e.FileChanged) -> str:
    before, after = map(workspace.journal.content, (change.before, change.after))
    if is_secret(change.path) or (change.before and before is None) or (change.after and after is None):
        return f"(not shown: a likely secret, or past the limit of {FILE_LIMIT})"
    return f"(from {change.moved_from})" if change.moved_from else clip(patch(before, after), BODY_CHARS)


def _closed_prompt(workspace: Workspace, closed: e.PromptClosed) -> list[Entry]:
    opened = workspace.journal.event(closed.prompt)
    outcome = f": {closed.answer}" if closed.answer else " (withdrawn)"
    shown = entries(workspace, opened) if opened else []
    return [
        entry.model_copy(update={"title": entry.title + outcome, "state": "plain", "folded": True})
        for entry in shown
    ]


async def timeline(caller: Caller, name: str | None, form: str | None) -> View:
    if name and name.lower() == "raw" and not form:
        name, form = None, name
    if form and form.lower() != "raw":
        raise ParallelError(f'/timeline does not take "{form}". Usage: /timeline [agent|all] [raw]')
    workspace = caller.workspace
    member = caller.board.find(name) if name and name.lower() != "all" else None
    aliases = [member.alias] if member else [listed.alias for listed in caller.board.listed()]
    shown: dict[str, Entry] = {}

    def add(event: e.Event) -> None:
        for entry in [raw_entry(event)] if form else entries(workspace, event):
            if entry.update == "remove":
                shown.pop(entry.id, None)
            elif entry.update == "append" and entry.id in shown:
                shown[entry.id].body += entry.body
            else:
                shown[entry.id] = entry.model_copy(update={"update": "replace"})

    # The view must be whole at the moment that it is returned, so what happens meanwhile joins the queue.
    queue = workspace.journal.latest(SHOWN_EVENTS, aliases)
    stop_listening = workspace.journal.listen(
        lambda new: queue.append(new) if new.seq and new.agent in aliases else None
    )
    try:
        for number, event in enumerate(queue):
            add(event)
            if number % 50 == 49:
                await asyncio.sleep(0)
    finally:
        stop_listening()
    for piece in () if form else workspace.streams.so_far(aliases):
        add(piece)
    title = member.label if member else "Team"
    return TimelineView(
        title=title, agent=member.alias if member else None, raw=bool(form), entries=list(shown.values())
    )


def change_verb(change: e.FileChanged) -> str:
    if change.after is None or change.before is None:
        return "deleted" if change.after is None else "moved here" if change.moved_from else "created"
    return "merged" if change.merged else "changed"


COMMANDS = (
    Command(
        "timeline",
        "Show Timeline",
        "Show what an agent, or the whole team, has said and done",
        timeline,
        (
            agent_argument("Whose timeline", everyone="The whole team"),
            Argument(
                "raw", "choice", "Which form", choices=fixed(raw="The journal's own events"), asked=False
            ),
        ),
    ),
)
