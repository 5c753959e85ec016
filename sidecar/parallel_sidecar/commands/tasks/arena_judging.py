"""`/arenas`: comparing contenders, rating them, merging one and discarding the rest."""

import functools
from pathlib import Path

from parallel_sidecar.commands.command import Argument, Caller, Command, first_word
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.tasks.arena_views import (
    AS_MEASURED,
    MOST_STARS,
    arena_view,
    arenas_view,
    stars_text,
    tally_view,
)
from parallel_sidecar.commands.tasks.finish import end
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.arena import Standing
from parallel_sidecar.isolation.arena_measuring import ARENA_REFS
from parallel_sidecar.isolation.arena_records import Arena
from parallel_sidecar.protocol.events import ContenderMeasured, Ending
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Action, Choice, DiffView, MessageView, View
from parallel_sidecar.review.changes import changes_in
from parallel_sidecar.review.scope import Scope

_VERBS = {
    "diff": "A contender's diff, or one against another",
    "rate": f"Rate a contender from 1 to {MOST_STARS}",
    "merge": "Merge a contender, and discard the rest",
    "squash": "The same, as one commit",
    "discard": "Discard all that is left of an arena",
    "tally": "Results by model",
}
USAGE = (
    "Usage: /arenas [number|tally], /arenas diff <contender> [other], /arenas rate <contender> <1-5>, "
    "/arenas merge|squash <contender> [--yes] [message], /arenas discard [number] [--yes]"
)


async def arenas(caller: Caller, first: str | None, rest: str | None) -> View:
    if not first:
        return arenas_view(caller)
    verb, words = first.lower(), (rest or "").split()
    is_agreed, named = "--yes" in words, [word for word in words if word != "--yes"]
    match verb, named:
        case "tally", []:
            return tally_view(caller)
        case "diff", [name, *other] if len(other) < 2:
            return await _diff(caller, _contender(caller, name), *(_contender(caller, one) for one in other))
        case "rate", [name, *stars] if len(stars) < 2:
            script = functools.partial(_rate, caller, _contender(caller, name), "".join(stars))
        case "merge" | "squash", [name, *others] if not "".join(others).startswith("-"):
            ending: Ending = "merged" if verb == "merge" else "squashed"
            message = first_word(_without_yes(rest or ""))[1]
            script = functools.partial(_merge, caller, _contender(caller, name), ending, message, is_agreed)
        case "discard", [*number] if len(number) < 2:
            script = functools.partial(_discard, caller, _arena(caller, "".join(number)), is_agreed)
        case _ if verb not in _VERBS and words in ([], [AS_MEASURED]):
            arena = _arena(caller, first)
            problems = [] if words else await caller.workspace.arenas.refresh(arena, caller.seat)
            return arena_view(caller, arena, problems)
        case _:
            raise ParallelError(USAGE)
    return await caller.dialogs.begin(script)


def _without_yes(text: str) -> str:
    return f" {text} ".replace(" --yes ", " ", 1).strip()


def _arena(caller: Caller, word: str) -> Arena:
    """By its number, or one of its contenders. Without either: the only one that has worktrees."""
    service = caller.workspace.arenas
    known = service.records.arenas
    if not word:
        left = [a for a in known.values() if any(not one.worktree.is_removed for one in service.standings(a))]
        if len(left) != 1:
            numbers = ", ".join(str(one.number) for one in left)
            raise ParallelError(f"Say which arena: {numbers}." if left else "No arena has a worktree left.")
        return left[0]
    if not word.isdecimal():
        return known[_contender(caller, word).contender.arena]
    if len(word) > 9 or int(word) not in known:
        raise ParallelError(f"There is no arena {word[:20]}. /arenas lists them.")
    return known[int(word)]


def _contender(caller: Caller, word: str) -> Standing:
    """By its task's name, or one of its agents."""
    service, wanted = caller.workspace.arenas, word.lower().removeprefix("@")
    known = service.records.contenders
    if not (found := known.get(service.records.task_of.get(wanted, wanted))):
        hint = f"The latest are {', '.join(list(known)[-4:])}." if known else "/arena starts an arena."
        raise ParallelError(visible(f'There is no contender "{word[:60]}". {hint}'))
    return service.standing(found)


async def _work(caller: Caller, *standings: Standing) -> list[ContenderMeasured]:
    """As it is now."""
    service, problems = caller.workspace.arenas, []
    for number in {one.contender.arena for one in standings}:
        problems += await service.refresh(service.records.arenas[number], caller.seat)
    if any(problem.startswith(f"{one.contender.task} ") for problem in problems for one in standings):
        raise ParallelError(" ".join(problems))
    return [work for one in standings if (work := one.contender.work)]


async def _diff(caller: Caller, one: Standing, other: Standing | None = None) -> View:
    work, *others = await _work(caller, one, *filter(None, [other]))
    worktree, task = one.worktree, one.contender.task
    is_there = worktree.is_there and not worktree.closed
    tree = await caller.workspace.tree(worktree.folder if is_there else Path(worktree.root))
    for kept in (work, *others):
        if not await tree.git.past.commit(kept.commit):
            raise ParallelError(
                f"Git no longer has the work of {kept.task}: {ARENA_REFS}{kept.task} is gone."
            )
    title = f"{task} (+) against {others[0].task} (-)" if others else f"The work of {task}"
    scope = Scope(task, title, base=others[0].commit if others else work.base, commit=work.commit)
    files = await changes_in(scope, tree, caller.board, caller.workspace.shelf)
    for hunk in (hunk for file in files for hunk in file.hunks):
        hunk.authors = [task, *(rival.task for rival in others)]
    return DiffView(
        title=title,
        files=files,
        empty="Their files are the same." if others else "It changed nothing.",
        actions=[Action(title="Arena", command=f"/arenas {one.contender.arena}")],
        data={"base": scope.base, "commit": scope.commit, "files": [file.as_json() for file in files]},
    )


async def _rate(caller: Caller, one: Standing, stars: str, dialog: Dialog) -> View:
    task, scale = one.contender.task, [str(number) for number in range(MOST_STARS, 0, -1)]
    if not stars and dialog.is_drawn:
        choices = [Choice(value=value, title=f"{stars_text(int(value))} {value}") for value in scale]
        stars = await dialog.ask(f"Rate {task}", choices=choices)
    if stars not in scale:
        raise ParallelError(f"A rating is a whole number from 1 to {MOST_STARS}: /arenas rate {task} 4")
    caller.workspace.arenas.rate(one.contender, int(stars))
    return MessageView(
        text=f"Rated {task} {stars} of {MOST_STARS}.", data={"task": task, "rating": int(stars)}
    )


async def _merge(
    caller: Caller, winner: Standing, ending: Ending, message: str, is_agreed: bool, dialog: Dialog
) -> View:
    service, worktree = caller.workspace.arenas, winner.worktree
    arena, verb = service.records.arenas[winner.contender.arena], "Merge" if ending == "merged" else "Squash"
    _require_mergeable(winner)
    await caller.workspace.isolation.ensure(worktree, caller.seat)
    if not (await _work(caller, winner))[0].files:
        raise ParallelError(f"{worktree.name} changed nothing. /arenas discard {arena.number} discards all.")
    rest = [
        one for one in service.standings(arena) if one.worktree is not worktree and not one.worktree.closed
    ]
    if rest and not is_agreed:
        body = f"Once {worktree.name} is in {worktree.base}, this discards {_stakes(rest)}"
        await dialog.confirm(f"{verb} {worktree.name}?", body, f"{verb} it, and discard the rest", "--yes")
    _require_mergeable(winner)  # The question may have been open for long.

    async def work() -> View:
        return await _clear_away(caller, arena, [(await end(caller, worktree, ending, message)).text])

    return await caller.workspace.chores.see_through(work())


def _require_mergeable(one: Standing) -> None:
    name = one.worktree.name
    if closed := one.worktree.closed:
        raise ParallelError(f"{name} was {closed.ending} already. /arenas diff {name} shows its work.")
    if one.is_live:
        raise ParallelError(f"{name} is still at work. Wait, or use /stop {name}.")


async def _discard(caller: Caller, arena: Arena, is_agreed: bool, dialog: Dialog) -> View:
    left = [one for one in caller.workspace.arenas.standings(arena) if not one.worktree.is_removed]
    if not left:
        raise ParallelError(f"Arena {arena.number} has no worktree left.")
    if not is_agreed:
        body = f"This discards {_stakes(left)}"
        await dialog.confirm(f"Discard arena {arena.number}?", body, "Discard them", "--yes")
    return await caller.workspace.chores.see_through(_clear_away(caller, arena, []))


def _stakes(standings: list[Standing]) -> str:
    names = ", ".join(one.worktree.name + " (still at work)" * one.is_live for one in standings)
    return f"{names}. The diffs and figures are kept."


async def _clear_away(caller: Caller, arena: Arena, earlier: list[str]) -> View:
    service = caller.workspace.arenas
    said, problems = await service.discard_the_rest(arena, caller.seat)
    worktrees = [one.worktree for one in service.standings(arena)]
    lines = [*earlier, *said, *problems, f"/arenas {arena.number} keeps the results."]
    return MessageView(
        level="warning" if problems else "info",
        text=visible("\n".join(filter(None, lines))),
        folder=next((one.root for one in worktrees if one.is_removed and one.tree == caller.tree.id), None),
        data=(arena_view(caller, arena, problems).data or {})
        | {"ended": [one.name for one in worktrees if one.closed]},
    )


def _firsts(caller: Caller) -> dict[str, str]:
    latest = reversed(list(caller.workspace.arenas.records.arenas.values())[-20:])
    return {str(one.number): one_line(visible(one.prompt), 60) for one in latest} | _VERBS


def _contenders(caller: Caller) -> dict[str, str]:
    latest = reversed(list(caller.workspace.arenas.records.contenders.values())[-40:])
    return {one.task: visible(one.model) for one in latest}


COMMANDS = (
    Command(
        "arenas",
        "Compare an Arena's Contenders",
        "List arenas, compare and rate their contenders, and merge one",
        arenas,
        (
            Argument("number|action", "choice", "Which arena, or what to do", choices=_firsts, asked=False),
            Argument("contender", "text", "Which contender", choices=_contenders, asked=False),
        ),
        details="The actions are `diff <contender> [other]`, `rate <contender> <1-5>`, `merge` or `squash "
        "<contender> [message]`, which discard the rest, `discard [number]` and `tally`. `--yes` discards "
        "without asking.",
    ),
)
