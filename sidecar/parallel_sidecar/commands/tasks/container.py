"""`/container`, and the question that comes before a project's Dockerfile is ever built."""

import functools
from pathlib import Path

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.errands import CANCELLED, with_progress
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.container_engine import installed
from parallel_sidecar.isolation.container_recipe import DOCKERFILE, Recipe
from parallel_sidecar.isolation.containers import OFF, WAY_OUT, agreed_versions, image_of
from parallel_sidecar.protocol.text import count, indented, visible
from parallel_sidecar.protocol.views import Action, Choice, DocumentView, MessageView, View

NAMED_FILES = 20
QUESTION = "Run worktree tasks in the project's container?"
_HERE = Choice(value=OFF, title="Run them on this machine", detail="You are not asked again")
_EARLIER = Choice(value="earlier", title="Keep the version that I agreed to")
_ALLOW = Choice(value="allow", title="Build it, and run them in it")


async def settle_container(caller: Caller, dialog: Dialog) -> list[str]:
    """Before a new worktree: asks if need be, and builds. Returns what to say of where its commands run."""
    containers, settings, root = caller.workspace.containers, caller.settings(), await _root(caller)
    if OFF in settings.agreed_containers and not agreed_versions(settings):
        return []
    remarks, recipe = [], None
    try:
        recipe = await containers.recipe(root, caller.seat)
    except ParallelError as error:
        remarks.append(str(error))
    if recipe:
        remarks += await _decide(caller, dialog, recipe, root)
    if not (agreed := agreed_versions(caller.settings())):
        return remarks
    engine = await _build(caller, agreed[-1], root)
    is_current = recipe and recipe.fingerprint == agreed[-1]
    version = DOCKERFILE if is_current else f"the earlier {DOCKERFILE} that you agreed to"
    return [f"Commands run in {engine}, in a container from {version}.", *remarks]


async def _decide(caller: Caller, dialog: Dialog, recipe: Recipe, root: Path) -> list[str]:
    containers, settings = caller.workspace.containers, caller.settings()
    agreed = agreed_versions(settings)
    if recipe.fingerprint in agreed:
        answer = _ALLOW.value
    elif f"not {recipe.fingerprint}" in settings.agreed_containers:
        return []
    elif not agreed and not installed(caller.seat.env, root):
        return [f"Commands run on this machine: {DOCKERFILE} needs docker or podman on PATH."]
    elif not dialog.is_drawn:
        lead = "It or a file that it copies has changed since"
        lead = lead if agreed else f"Commands run on this machine, since you have not agreed to {DOCKERFILE}"
        return [f"{lead}. /container shows it, and how to agree."]
    else:
        title = f"{DOCKERFILE} or a file that it copies has changed. Use it?" if agreed else QUESTION
        choices = [_EARLIER, _ALLOW, _HERE] if agreed else [_HERE, _ALLOW]
        answer = await dialog.ask(title, f"/container shows this as a page. {_described(recipe)}", choices)
    if answer == _ALLOW.value:
        await containers.agree(recipe, root, caller.seat)
    elif answer == _EARLIER.value:
        await containers.decline(recipe, caller.seat)
    else:
        await containers.withdraw(caller.seat)
    return []


async def container(caller: Caller, action: str | None, fingerprint: str | None) -> View:
    match (action or "").lower(), fingerprint:
        case "", None:
            return await _standing(caller)
        case "allow", _:
            return await caller.dialogs.begin(functools.partial(_allow, caller, fingerprint))
        case "off", None:
            await caller.workspace.containers.withdraw(caller.seat)
            text = "Worktree tasks run on this machine. An agent in a container stays there until it ends."
            return MessageView(text=text, data={"inForce": None})
    raise ParallelError("Usage: /container [allow [fingerprint]|off]")


async def _standing(caller: Caller) -> View:
    recipe = await caller.workspace.containers.recipe(await _root(caller), caller.seat)
    in_force = next(reversed(agreed_versions(caller.settings())), None)
    is_current = bool(recipe and recipe.fingerprint == in_force)
    if not in_force:
        parts = ["Worktree tasks run their commands on this machine."]
    else:
        version = "the Dockerfile below" if is_current else "an earlier Dockerfile that you agreed to"
        parts = [f"Worktree tasks run their commands in `{image_of(in_force)}`, built from {version}."]
    actions = [Action(title="Run on this machine", command="/container off")] * bool(in_force)
    parts.append(indented(visible(_described(recipe))) if recipe else f"The project has no `{DOCKERFILE}`.")
    if recipe and not is_current:
        actions.insert(0, Action(title="Allow it", command=f"/container allow {recipe.fingerprint}"))
        parts.append(f"To build and use exactly this: `{actions[0].command}`")
    data = {
        "inForce": in_force,
        "image": in_force and image_of(in_force),
        "fingerprint": recipe and recipe.fingerprint,
        "dockerfile": recipe and recipe.text,
        "context": recipe and list(map(_shown, recipe.files)),
    }
    return DocumentView(title="Container", markdown="\n\n".join(parts), actions=actions, data=data)


async def _allow(caller: Caller, fingerprint: str | None, dialog: Dialog) -> View:
    containers, root = caller.workspace.containers, await _root(caller)
    if not (recipe := await containers.recipe(root, caller.seat)):
        raise ParallelError(f"The project has no {DOCKERFILE}.")
    if fingerprint and fingerprint.lower() != recipe.fingerprint:
        raise ParallelError(
            f"That is not the fingerprint of today's {DOCKERFILE}. /container shows it again."
        )
    if not fingerprint:
        await dialog.confirm(QUESTION, _described(recipe) + "\n", _ALLOW.title, recipe.fingerprint)
    await containers.agree(recipe, root, caller.seat)
    engine = await _build(caller, recipe.fingerprint, root)
    data = {"inForce": recipe.fingerprint, "image": image_of(recipe.fingerprint), "engine": engine}
    return MessageView(
        text=f"Worktree tasks now run their commands in {engine}, in that container.", data=data
    )


async def _build(caller: Caller, fingerprint: str, root: Path) -> str:
    """Returns the engine's name."""
    work = functools.partial(caller.workspace.containers.build, fingerprint, root, caller.seat)
    try:
        return (await with_progress(caller, "Container", work)).title
    except ParallelError as error:
        if str(error) == CANCELLED:
            raise
        cause = caller.workspace.journal.keys.hide(str(error))
        raise ParallelError(visible(f"The project's container cannot be used. {cause}\n{WAY_OUT}")) from error


async def _root(caller: Caller) -> Path:
    isolation = caller.workspace.isolation
    return await isolation.adding.root(caller.tree, isolation.env(caller.seat))


def _described(recipe: Recipe) -> str:
    names = ", ".join(map(_shown, recipe.files[:NAMED_FILES])) + ", …" * (len(recipe.files) > NAMED_FILES)
    context = f"{count(len(recipe.files), 'file')}: {names}" if recipe.files else "none of your files"
    return (
        f"Building {DOCKERFILE} runs its instructions, with the network. The build gets {context}.\n\n"
        + recipe.text.strip()
    )


def _shown(path: str) -> str:
    return path if path.isprintable() else ascii(path)


COMMANDS = (
    Command(
        "container",
        "Show the Project's Container",
        "Show, allow or stop using the container that worktree tasks run their commands in",
        container,
        (
            Argument(
                "allow|off",
                "choice",
                "What to do",
                choices=fixed(allow="Agree to the Dockerfile, and build it", off="Run on this machine"),
                asked=False,
            ),
            Argument("fingerprint", "choice", "The version that you were shown", asked=False),
        ),
        details=f"It is built from `{DOCKERFILE}`. `allow` asks first, unless it is given the fingerprint "
        "that `/container` shows.",
    ),
)
