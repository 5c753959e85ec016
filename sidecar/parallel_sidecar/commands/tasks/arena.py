"""`/arena`: one prompt for several contenders."""

import asyncio
import functools
import re

from parallel_sidecar.commands.assignment import read_context
from parallel_sidecar.commands.attach import attach_if_wanted
from parallel_sidecar.commands.command import Argument, Caller, Command
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.setup.providers import model_names
from parallel_sidecar.commands.tasks import arena_judging
from parallel_sidecar.commands.tasks.arena_views import arena_view
from parallel_sidecar.commands.tasks.branching import prepare_for_worktrees
from parallel_sidecar.config.endpoint import AGENT
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.arena import FEWEST, MOST
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Choice, Input, View
from parallel_sidecar.team.library import Library, instructions_of
from parallel_sidecar.team.team import Assignment

USAGE = "Usage: /arena --model=[provider:]model --agent=id … <text>"
ENOUGH = "--enough"
_LEADING = re.compile(r"--(agent|model)[= ]([^\s-]\S*)(?:\s+|$)")
_LAST = re.compile(r"\s--(agent|model)=(\S+)$")


async def arena(caller: Caller, text: str | None) -> View:
    context, rest = read_context(caller, text or "")
    names, prompt = _read(rest)
    if len(names) > MOST:
        raise ParallelError(f"An arena has {FEWEST} to {MOST} contenders, and you named more.")
    models = [_label(caller, name) for name in names]
    return await caller.dialogs.begin(functools.partial(_hold, caller, models, prompt, context))


def _read(text: str) -> tuple[list[str], str]:
    """The contenders may lead or come last, and one flag may list several."""
    leading: list[re.Match[str]] = []
    trailing: list[re.Match[str]] = []
    while len(leading) <= MOST and (found := _LEADING.match(text)):
        leading.append(found)
        text = text[found.end() :]
    while len(trailing) <= MOST and (found := _LAST.search(text, max(len(text) - 1000, 0))):
        trailing.insert(0, found)
        text = text[: found.start()].rstrip()
    if len(leading) <= MOST and (flag := re.match(r"--[a-z]+", text)):
        problem = "needs a value" if flag[0] in ("--agent", "--model") else "is not a flag of /arena"
        raise ParallelError(f"{flag[0][:60]} {problem}. {USAGE}")
    names = [
        f"{AGENT}:" * (found[1] == "agent") + name
        for found in (*leading, *trailing)
        for name in found[2].split(",")
        if name
    ]
    return names, text


def _label(caller: Caller, name: str) -> str:
    """Raises for one that cannot start."""
    try:
        if len(name) > 200 or not name.isprintable() or " " in name:
            raise ParallelError("Name one as [provider:]model or agent:id.")
        endpoint = caller.workspace.team.equip(caller.seat, name)[1]
        if endpoint.is_external:
            caller.workspace.model(endpoint)
    except ParallelError as error:
        raise ParallelError(visible(f"{one_line(name, 60)} cannot contend. {error}")) from error
    return endpoint.label


async def _hold(caller: Caller, models: list[str], prompt: str, context: str, dialog: Dialog) -> View:
    arenas, isolation = caller.workspace.arenas, caller.workspace.isolation
    await isolation.adding.root(caller.tree, isolation.env(caller.seat))  # Raises before any question.
    if not dialog.is_drawn and (len(models) < FEWEST or not prompt):
        raise ParallelError(f"An arena needs {FEWEST} to {MOST} contenders and a prompt. {USAGE}")
    if len(models) < FEWEST:
        models = await _pick(caller, dialog, models)
    problem = None
    while not prompt:
        field = Input(label="What should each of them do?")
        prompt = (await dialog.ask("The arena's prompt", ", ".join(models), (), field, problem)).strip()
        problem = "Say what they should do."
    arenas.require_room(len(models))
    remarks = await prepare_for_worktrees(caller, dialog)
    skills = []
    if "#" in prompt:
        library = await asyncio.to_thread(Library, "skill", caller.tree.disk, caller.seat.env)
        skills = library.mentioned_in(prompt)
    context = "\n\n".join(filter(None, [context, *map(instructions_of, skills)]))
    begun, said = await arenas.begin(
        caller.seat, caller.tree, Assignment("task", prompt, context=context), models
    )
    for standing in arenas.standings(begun):
        for member in standing.members:
            await attach_if_wanted(caller, member)
    remarks += ["Commands run without asking."] * (caller.seat.approvals.mode(caller.settings()) == "yolo")
    return arena_view(caller, begun, [*said, *remarks])


async def _pick(caller: Caller, dialog: Dialog, given: list[str]) -> list[str]:
    models, problem = list(given), None
    choices = [Choice(value=name, title=visible(name), detail=why) for name, why in _offers(caller).items()]
    while len(models) < MOST:
        enough = [Choice(value=ENOUGH, title=f"Go on with these {len(models)}")] * (len(models) >= FEWEST)
        body = f"So far: {', '.join(models)}." if models else f"Pick {FEWEST} to {MOST}. One may enter twice."
        field = Input(label="[provider:]model or agent:id")
        name = await dialog.ask(f"Contender {len(models) + 1}", body, [*enough, *choices], field, problem)
        if enough and name == ENOUGH:
            break
        try:
            if not name.strip() or name.startswith("-"):
                raise ParallelError("Pick one, or type its name.")
            models, problem = [*models, _label(caller, name.strip())], None
        except ParallelError as error:
            problem = str(error)
    return models


def _offers(caller: Caller) -> dict[str, str]:
    try:
        offers = {caller.workspace.team.equip(caller.seat, None)[1].label: "in use"}
    except ParallelError:
        offers = {}
    earlier = list(caller.workspace.arenas.records.contenders.values())[-5 * MOST :]
    others = {one.model: "has contended before" for one in reversed(earlier)} | model_names(caller)
    return offers | {name: detail for name, detail in others.items() if name not in offers}


COMMANDS = (
    Command(
        "arena",
        "New Arena",
        "Give one prompt to two to four agents or models, each in a worktree",
        arena,
        (Argument("text", "text", "The contenders and the prompt", asked=False),),
        details="Name each contender with `--model=[provider:]model` or `--agent=id`. You are asked for what "
        "is left out. `/arenas` compares them.",
    ),
    *arena_judging.COMMANDS,
)
