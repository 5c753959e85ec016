"""Babysit: sends a pull request's failures and conflicts back to its agent, and pushes the fix."""

import time
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.pulls import logs, remotes
from parallel_sidecar.isolation.pulls.answers import Pull
from parallel_sidecar.isolation.pulls.gh import Gh
from parallel_sidecar.isolation.pulls.pulls import Sitting
from parallel_sidecar.isolation.snapshot import snapshot
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.isolation.worktrees import Worktree
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import clip, one_line
from parallel_sidecar.protocol.views import Action
from parallel_sidecar.team.seat import Seat

ATTEMPTS = 3
IDLE_SECONDS = 360


async def require_own(gh: Gh, pull: Pull) -> None:
    user, author = await gh.login(pull.repository.host), pull.author.login if pull.author else ""
    if not user or user.lower() != author.lower():
        raise ParallelError(
            f"Babysit is only for your own pull requests: #{pull.number} is by "
            f"{one_line(author) or 'a deleted account'}, and gh is logged in as {one_line(user)}."
        )


class Babysit:
    """For one task."""

    def __init__(self, around: Surroundings, worktree: Worktree, seat: Seat) -> None:
        self._around, self._worktree, self._isolation = around, worktree, around.isolation
        self.seat = seat
        self._judged: float | None = None
        """When the agent last ended without a fix. What changes after that is not its work."""

    async def step(self, pull: Pull) -> bool:
        """Does what is due, now that GitHub has said this. Returns whether more is due soon."""
        name = self._worktree.name
        if not (sitting := self._around.pulls.sittings.get(name)) or sitting.problem:
            return False
        has_conflicts = pull.mergeable == "CONFLICTING"
        is_due = has_conflicts or self._around.pulls.by_task[name].checks == "failing"
        try:
            if sitting.fixer:
                await self._await_fix(pull, sitting)
            elif not is_due or sitting.tried == pull.head_ref_oid:
                return False
            elif sitting.attempts >= ATTEMPTS:
                raise ParallelError(f"{ATTEMPTS} attempts have not made it green.")
            elif self._may_act(sitting):
                await self._attempt(pull, sitting, has_conflicts=has_conflicts)
        except logs.NotYet:
            pass
        except ParallelError as error:
            if self._is_current(sitting):
                problem = clip(str(error), 1000)
                self._around.journal.record(e.BabysitStuck(worktree=name, problem=problem))
                text = f"Babysit is stuck on #{pull.number} ({name}). {problem}"
                self._say(Ready(level="warning", text=text))
            return False
        return True

    async def _attempt(self, pull: Pull, sitting: Sitting, *, has_conflicts: bool) -> None:
        worktree, isolation, keys = self._worktree, self._isolation, self._around.journal.keys
        gh = Gh(isolation.env(self.seat), Path(worktree.root))
        await require_own(gh, pull)
        await isolation.ensure(worktree, self.seat)
        branch = await isolation.branch(worktree, self.seat)
        message = "" if has_conflicts else await logs.about_failures(gh, pull, keys.hide)
        base = await remotes.fetch_base(branch, pull.repository, pull.base_ref_name) if has_conflicts else ""
        await remotes.fetch_head(branch, pull.repository, pull.number, pull.head_ref_oid)
        is_ahead = await self._is_ahead(pull)
        if not self._may_act(sitting):  # All of that took time.
            return
        if is_ahead:
            pushed = await branch.git.commit_of(f"refs/remotes/{await branch.remote()}/{worktree.branch}")
            if pushed and pushed != pull.head_ref_oid and await branch.git.holds(pushed, pull.head_ref_oid):
                return  # GitHub has yet to hear of the last push.
            raise ParallelError(
                f"{worktree.name} has work that you have not pushed, which would go out with a fix. "
                f"/pr {worktree.name} --push pushes it."
            )
        if await branch.git.commit_of("HEAD") != pull.head_ref_oid:
            await isolation.hand_over(worktree, self.seat, pull.head_ref_oid)
        if has_conflicts:
            fixer = await isolation.hand_over(worktree, self.seat, base)
        else:
            fixer = await isolation.tell(worktree, self.seat, message)
        if not self._is_current(sitting):
            return
        alias = fixer.alias if fixer else ""
        self._around.journal.record(
            e.BabysitTried(worktree=worktree.name, head=pull.head_ref_oid, fixer=alias)
        )
        if fixer:
            what = f"the {'conflicts' if has_conflicts else 'failures'} of #{pull.number}"
            count = f"attempt {sitting.attempts} of {ATTEMPTS}"
            self._say(Ready(text=f"Babysit sent {what} to {fixer.label} ({count})."))
        elif not await self._push(pull, sitting):
            raise ParallelError(f"GitHub sees a conflict, but the branch has all of {pull.base_ref_name}.")

    async def _await_fix(self, pull: Pull, sitting: Sitting) -> None:
        fixer = self._around.team.board.members[sitting.fixer]
        if not self._may_act(sitting):
            return
        if fixer.state != "done":
            raise ParallelError(f"{fixer.label} ended before it had a fix: {one_line(fixer.detail, 200)}")
        if self._judged != (ended := fixer.ended_at or 0):
            if await self._push(pull, sitting):
                return
            self._judged = ended
        if time.time() - ended > IDLE_SECONDS:
            raise ParallelError(
                f"{fixer.label} has been idle for six minutes with nothing to push. "
                f"It said: {one_line(fixer.detail, 200)}"
            )

    async def _push(self, pull: Pull, sitting: Sitting) -> bool:
        """Whether there was something to push."""
        await self._isolation.ensure(self._worktree, self.seat)
        if not await self._is_ahead(pull) or not self._is_current(sitting):
            return False
        title = self._around.pulls.by_task[self._worktree.name].title
        await self._isolation.push(self._worktree, self.seat, title)
        self._around.journal.record(e.BabysitPushed(worktree=self._worktree.name))
        self._say(Ready(text=f"Babysit pushed a fix to #{pull.number} ({self._worktree.name})."))
        return True

    async def _is_ahead(self, pull: Pull) -> bool:
        git = (await self._isolation.branch(self._worktree, self.seat)).git
        return not await git.holds(pull.head_ref_oid, (await snapshot(git, self._worktree)).commit)

    def _is_current(self, sitting: Sitting) -> bool:
        """Not if Babysit was switched meanwhile, or the pull request has moved on."""
        return self._around.pulls.sittings.get(self._worktree.name) is sitting

    def _may_act(self, sitting: Sitting) -> bool:
        return self._is_current(sitting) and not self._isolation.tasks.of_worktree(self._worktree).live

    def _say(self, news: Ready) -> None:
        news.actions = [Action(title="Show", command=f"/pr {self._worktree.name}")]
        self._around.attention.notify(news, self._isolation.env(self.seat))
