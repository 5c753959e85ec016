"""Starting an agent in a worktree, and what must be asked before the first one is made."""

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.tasks.container import settle_container
from parallel_sidecar.isolation import belongings
from parallel_sidecar.isolation.adding import slug_of
from parallel_sidecar.isolation.isolation import Started
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.protocol.text import count, visible
from parallel_sidecar.protocol.views import Choice
from parallel_sidecar.team.team import Assignment
from parallel_sidecar.tree.disk import is_secret
from parallel_sidecar.tree.writing_git import WritingGit

_LINK = Choice(value="symlink", title="Link it", detail="At once, but a change there changes the main tree's")
_COPY = Choice(value="copy", title="Copy it", detail="Each worktree has its own")
_SKIP = Choice(value="skip", title="Leave it out", detail="A setup script can make it")


async def start_in_worktree(caller: Caller, dialog: Dialog, assignment: Assignment, name: str) -> Started:
    """Joins the task of that name, or else makes a new one. The remarks say where the agent is."""
    isolation = caller.workspace.isolation
    known = [one for one in isolation.worktrees.open() if name and not one.closed]
    if found := next((one for one in known if name == one.branch or slug_of(name) == one.name), None):
        started = await isolation.join(caller.seat, found, assignment)
        return started._replace(remarks=[f"It joins the worktree {found.name}.", *started.remarks])
    remarks = await prepare_for_worktrees(caller, dialog)
    started = await isolation.start(caller.seat, caller.tree, assignment, name)
    new = started.worktree
    place = f"It has the new worktree {new.name}, on {new.branch}. /finish {new.name} ends the task."
    return started._replace(remarks=[visible(said) for said in (place, *started.remarks, *remarks)])


async def prepare_for_worktrees(caller: Caller, dialog: Dialog) -> list[str]:
    """Asks what has not been decided yet. Returns what to say of a new worktree."""
    isolation, remarks = caller.workspace.isolation, []
    env = isolation.env(caller.seat)
    ignored = await belongings.ignored_in(WritingGit(await isolation.adding.root(caller.tree, env), env))
    names = belongings.undecided(ignored, caller.settings().worktree_files)
    for name in names if dialog.is_drawn else ():
        body = "Git ignores it, so a new worktree lacks it. Your answer is saved for this workspace."
        choices = [_COPY, _LINK, _SKIP] if is_secret(name) else [_LINK, _COPY, _SKIP]
        answer = await dialog.ask(f"How should {name} come into a worktree?", body, choices)
        caller.workspace.team.layers.set("workspace", caller.seat.env, "worktreeFiles", answer, name)
    if names and not dialog.is_drawn:
        remarks.append(
            f"Git ignores {some(names)}, which the worktree lacks. For the next one: "
            f"/settings worktreeFiles.{names[0]} symlink, or copy."
        )
    remarks += await settle_container(caller, dialog)
    if dirty := len(await caller.tree.git.uncommitted()):
        remarks.append(f"It starts from the last commit, without your {count(dirty, 'uncommitted file')}.")
    return remarks
