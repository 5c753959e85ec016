"""An agent's edits to its worktree's copy of KANBAN.md go to the real one, and out of its branch.

The real one has uncommitted changes as soon as a card has moved, and a merge would have to refuse.
"""

from collections.abc import Callable

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning import card_edits, plan_file
from parallel_sidecar.planning.card_names import Names
from parallel_sidecar.planning.kanban import FILE, Card, Plan
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.tree.hunks import overlaps, regions, spliced
from parallel_sidecar.tree.text import byte_lines
from parallel_sidecar.tree.tree import Tree
from parallel_sidecar.tree.writing_git import WritingGit, under_way

Finder = Callable[[Names], Card | None]


async def carry_home(agent: Agent, home: Tree, base_ref: str, find: Finder) -> None:
    """Committed or not. Raises, with nothing changed, if they clash with the human's."""
    tree = agent.tree
    before = await _before_its_own(WritingGit(tree.root, agent.shell.env), base_ref)
    base = await tree.git.checked_out(FILE, before, like=None)
    theirs = await tree.lookout.current(FILE)
    if not (base and theirs and tree.git.checkout) or base == theirs or under_way(tree.git.checkout):
        return
    if tree.buffers.unsaved(FILE) or not home.tracker.look(FILE):
        return
    sides = Names(Plan(base)), Names(Plan(theirs))
    await plan_file.change(home, lambda ours: carried(sides[0], ours, sides[1], find), author="program")
    await tree.editing.rewrite(FILE, lambda now: base if now == theirs else now or b"", author="program")


async def _before_its_own(git: WritingGit, base_ref: str) -> str | None:
    """The commit below the branch's own. What was merged in or is on a remote may be someone else's."""
    commit = await git.commit_of("HEAD")
    own = await git.run("rev-list", "--first-parent", "--parents", "HEAD", "--not", base_ref, "--remotes")
    for _, *parents in map(str.split, own.splitlines()):
        if len(parents) != 1:
            break
        commit = parents[0]
    return commit


def carried(base: Names, ours: Names, theirs: Names, find: Finder) -> Plan:
    """The task's own card has moved, so it is merged apart from the rest. Its place and its box stay ours."""
    was, ours_card, now = find(base), find(ours), find(theirs)
    if not (was and ours_card and now and now.title == was.title):
        return Plan(b"".join(_merged(*(byte_lines(side.plan.content) for side in (base, ours, theirs)))))
    old, own, new = (
        card_edits.lines_of(side.plan, card) for side, card in ((base, was), (ours, ours_card), (theirs, now))
    )
    plan = card_edits.replaced(ours.plan, ours_card, [own[0], *_merged(old[1:], own[1:], new[1:])])
    rests = card_edits.removed(base.plan, was), plan, card_edits.removed(theirs.plan, now)
    return Plan(b"".join(_merged(*(byte_lines(rest.content) for rest in rests))))


def _merged(base: list[bytes], ours: list[bytes], theirs: list[bytes]) -> list[bytes]:
    edits = []
    for region in regions(base, ours, theirs, overlaps):
        added = region.theirs.of(theirs)
        if region.outcome == "clash" and region.base.of(base):
            raise ParallelError(f"Both sides changed the same lines of {FILE}.")
        if region.outcome in ("theirs", "clash"):
            edits.append((region.ours, added + region.ours.of(ours) * (region.outcome == "clash")))
    return spliced(ours, edits)
