"""`/map` and `/reasoning`: the human's ideas and an agent's reasoning, as graphs."""

import functools

from parallel_sidecar.commands.command import Argument, Caller, Command, Place, agent_names, fixed
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.views import MessageView, View
from parallel_sidecar.team.board import Member

_VERBS = {
    "add": ("[--under=id|--after=id] <title>", "Add to the map"),
    "rename": ("<id> [title]", "Give it another title"),
    "describe": ("<id> [text|none]", "Set its detail, or a relation's reason"),
    "status": ("<id> [status]", "Set its status"),
    "move": ("<id> [id|top|up|down|in|out]", "Move a branch"),
    "link": ("<id> <path:line|URL>", "Link it to code or to a page"),
    "unlink": ("<id> <path:line|URL>", "Take a link away"),
    "open": ("<id> [path:line|URL]", "Go to the code that it links to"),
    "relate": ("<id> [supports|challenges|fits] [id] [why]", "Draw a relation to another"),
    "remove": ("<id>", "Remove a branch or a relation"),
    "undo": ("", "Bring back the last removal"),
    "start": ("<id> [--worktree] [text]", "Start a task from a branch"),
    "export": ("[markdown|mermaid|json] [file]", "Copy the map, or write it to a file"),
}
_MAP_VERBS = _VERBS | {"share": ("[on|off]", "Let new agents read and add to the map")}
_REASONING_VERBS = _VERBS | {"ask": ("<id> <question>", "Ask the agent about a record")}


async def mind_map(caller: Caller, word: str | None, text: str | None) -> View:
    if (word or "").lower() != "share":
        return await _run(caller, None, _MAP_VERBS, word, text)
    if (wish := (text or "on").lower()) not in ("on", "off"):
        raise ParallelError("Usage: /map share [on|off]")
    caller.save_for_good("shareMap", wish == "on")
    if wish == "off":
        return MessageView(text="Agents can no longer read or change the mind map.")
    return MessageView(text="Agents that start from now on can read the mind map and add to it.")


async def reasoning(caller: Caller, name: str | None, word: str | None, text: str | None) -> View:
    if not name:
        from parallel_sidecar.commands.companions.maps_view import graphs

        return graphs(caller)
    if name.lower() not in ("on", "off") or word:
        return await _run(caller, caller.board.find(name), _REASONING_VERBS, word, text)
    caller.save_for_good("recordReasoning", name.lower() == "on")
    verb = "record their" if name.lower() == "on" else "record no"
    return MessageView(text=f"Agents that start from now on {verb} reasoning.")


async def link_here(caller: Caller, place: Place, name: str | None) -> View:
    from parallel_sidecar.commands.companions.maps_edits import Editor

    return await caller.dialogs.begin(
        lambda dialog: Editor(caller, None, dialog).link_place(place, name or "")
    )


async def _run(
    caller: Caller,
    member: Member | None,
    verbs: dict[str, tuple[str, str]],
    word: str | None,
    text: str | None,
) -> View:
    from parallel_sidecar.commands.companions import maps_edits, maps_view

    if not word:
        return maps_view.Drawing(caller, member).view()
    verb, command = word.lower(), maps_view.command_for(member)
    if verb not in verbs:
        raise ParallelError(f'{command} does not know "{word[:40]}". It takes: {", ".join(verbs)}.')
    usage = f"Usage: {command} {verb} {verbs[verb][0]}".rstrip()
    if ("<" in usage and not text) or (text and not verbs[verb][0]):
        raise ParallelError(usage)
    return await caller.dialogs.begin(
        functools.partial(maps_edits.run, caller, member, verb, text or "", usage)
    )


def _actions(verbs: dict[str, tuple[str, str]]) -> tuple[Argument, ...]:
    choices = fixed(**{word: does for word, (_, does) in verbs.items()})
    return (
        Argument("action", "choice", "What to do", choices=choices, asked=False),
        Argument("text", "text", "The id, and what the action needs", asked=False),
    )


def _whose(caller: Caller) -> dict[str, str]:
    if caller.settings().record_reasoning:
        return agent_names(caller) | {"off": "Have new agents record no reasoning"}
    return agent_names(caller) | {"on": "Have new agents record their reasoning"}


COMMANDS = (
    Command(
        "map",
        "Show the Mind Map",
        "Show and edit your outline of ideas, and start tasks from its branches",
        mind_map,
        _actions(_MAP_VERBS),
        details="The actions: "
        + ", ".join(f"`{f'{word} {takes}'.strip()}`" for word, (takes, _) in _MAP_VERBS.items())
        + ". A title in quotes can stand for an id. `start` takes the flags of `/task`.",
    ),
    Command(
        "map-link",
        "Link This Line to the Mind Map",
        "Link a line of code to an idea, or to a new one",
        link_here,
        (
            Argument("place", "place", "The line", required=True),
            Argument("idea", "text", "Its id or title", choices=fixed(), asked=False),
        ),
    ),
    Command(
        "reasoning",
        "Show an Agent's Reasoning",
        "Show the goals, options, evidence and decisions that an agent records",
        reasoning,
        (Argument("agent|on|off", "agent", "Whose reasoning", choices=_whose), *_actions(_REASONING_VERBS)),
        details="`/reasoning on` has new agents record it. After the agent come the actions of `/map`, or "
        "`ask <id> <question>`.",
    ),
)
