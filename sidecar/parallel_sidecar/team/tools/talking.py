"""Tools that speak to teammates and to the human."""

import asyncio

from pydantic import Field

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import (
    Claimed,
    ContractSet,
    LooseEndsSet,
    NotePosted,
    PlanApproved,
    StatusSet,
    Step,
    StepsSet,
)
from parallel_sidecar.protocol.text import clip, one_line, visible
from parallel_sidecar.team import contracts
from parallel_sidecar.team.agent import Agent, Interrupted, Outcome, unless
from parallel_sidecar.team.prompts import APPROVE, REJECT
from parallel_sidecar.team.tools.tool import Desk, Tool

LONGEST_WAIT_SECONDS = 1800


class Talk(Tool):
    effect = "talks"


class ClaimFiles(Talk):
    """Announce the files or folders that you will change. Replaces your last claim. Never locks."""

    tool = "claim_files"
    paths: list[str] = Field(max_length=200)

    def subject(self) -> str:
        return ", ".join(self.paths)

    async def run(self, desk: Desk) -> str:
        agent = desk.agent
        paths = claimable(agent, self.paths)
        known = {overlap.text for overlap in agent.board.overlaps()}
        agent.tree.journal.record(Claimed(agent=agent.alias, tree=agent.tree.id, paths=paths))
        if new := [overlap.text for overlap in agent.board.overlaps() if overlap.text not in known]:
            agent.warn(one_line(" ".join(new), 400))
        return f"Claimed {', '.join(paths)}." if paths else "Claims released."


def claimable(agent: Agent, names: list[str]) -> list[str]:
    bare = (name.removesuffix("/**").removesuffix("/*") for name in names)
    return list(dict.fromkeys(map(agent.tree.disk.resolve, bare)))


class PublishContract(Talk):
    """Pin an interface or decision for all agents. check: a command that must pass before anyone finishes."""

    tool = "publish_contract"
    name: str = Field(pattern=r"\w")
    text: str = Field(pattern=r"\S")
    check: str = ""

    def subject(self) -> str:
        return self.name

    async def run(self, desk: Desk) -> str:
        agent, check = desk.agent, self.check.strip()
        if agent.member.mode != "task":
            raise ParallelError(
                "Refused: a contract binds the others, so it needs a task or an approved plan."
            )
        old = contracts.named(agent.board, agent.tree.id, self.name)
        new = old or ContractSet(tree=agent.tree.id, name=contracts.tidy_name(self.name), text="")
        if old and not old.agent:
            raise ParallelError(f"The human set {old.name}, so only they can change it. Use ask_user.")
        if check and check != new.check:
            # Otherwise whoever breaks a check could replace it.
            if new.check and new.check_by != agent.alias:
                raise ParallelError(
                    f"That check is by {agent.board.label(new.check_by) or 'the human'}. Leave check out."
                )
            new = new.model_copy(update={"check": check, "check_by": agent.alias})
        new = new.model_copy(update={"agent": agent.alias, "text": self.text.strip("\n")})
        contracts.publish(agent.tree.journal, agent.board, new)
        return "Published to the team, and to agents that join it."


class PostNote(Talk):
    """Send a short note. to: an agent, "all" or "user"."""

    tool = "post_note"
    to: str
    content: str = Field(min_length=1, max_length=4000)

    def subject(self) -> str:
        return f"to {self.to}"

    async def run(self, desk: Desk) -> str:
        return desk.agent.notes.post(desk.agent.alias, self.to, self.content)


class WaitForAgent(Talk):
    """Wait until a teammate finishes, or you get a note."""

    tool = "wait_for_agent"
    name: str
    timeout_s: float = Field(300, gt=0)

    def subject(self) -> str:
        return self.name

    async def run(self, desk: Desk) -> str:
        agent = desk.agent
        other = agent.team.walls.find(agent.board, agent.alias, self.name)
        if other is agent.member:
            raise ParallelError("You cannot wait for yourself.")
        if other.is_live and (circle := agent.waits.circle(agent.alias, other.alias)):
            raise ParallelError(circle)
        woken = asyncio.Event()

        def wake(event: object) -> None:
            if not other.is_live or (isinstance(event, NotePosted) and event.to == agent.alias):
                woken.set()

        stop_listening, seconds = agent.tree.journal.listen(wake), min(self.timeout_s, LONGEST_WAIT_SECONDS)
        try:
            with agent.waits.waiting(agent.alias, other.alias, agent.awareness.tell):
                if other.is_live:
                    async with asyncio.timeout(seconds):
                        await unless(agent.nudged, woken.wait())
        except TimeoutError:
            return f"{other.label} is still {other.state} after {seconds:g} s."
        except Interrupted:
            pass
        finally:
            stop_listening()
        if other.is_live:
            return f"{other.label} is still {other.state}, but a message came for you."
        return f"{other.label} is {other.state}: {clip(other.detail, 4000)}"


class UpdateStatus(Talk):
    """Say in a few words what you are doing."""

    tool = "update_status"
    status: str

    def subject(self) -> str:
        return self.status

    async def run(self, desk: Desk) -> str:
        desk.agent.tree.journal.record(StatusSet(agent=desk.agent.alias, status=one_line(self.status, 200)))
        return "Noted."


class UpdateSteps(Talk):
    """Set your whole checklist. One step is active at a time."""

    tool = "update_steps"
    steps: list[Step] = Field(max_length=50)

    async def run(self, desk: Desk) -> str:
        steps = [Step(text=one_line(step.text, 200), status=step.status) for step in self.steps]
        active = [step for step in steps if step.status == "active"]
        for step in active[1:]:
            step.status = "pending"
        desk.agent.tree.journal.record(StepsSet(agent=desk.agent.alias, steps=steps))
        return (
            "Noted. Only one step can be active, so the later ones are pending." if active[1:] else "Noted."
        )


class AskUser(Talk):
    """Ask the human to decide what you cannot find out. recommended is one of the options."""

    tool = "ask_user"
    question: str = Field(min_length=1, max_length=4000)
    options: list[str] = Field(min_length=1, max_length=12)
    recommended: str

    def subject(self) -> str:
        return self.question

    async def run(self, desk: Desk) -> str:
        options = [one_line(option, 200) for option in self.options]
        wanted = one_line(self.recommended, 200).casefold()
        recommended = next((option for option in options if option.casefold() == wanted), None)
        if not recommended:
            raise ParallelError("recommended must repeat the text of one of the options.")
        if not desk.agent.seat.attended:
            return f"No human is here, so the recommended option stands: {recommended}"
        answer = await desk.agent.ask("question", "has a question", self.question, options, recommended)
        return f"The answer: {answer}"


class ProposePlan(Talk):
    """Show the human your plan, in Markdown, and wait for their decision."""

    tool = "propose_plan"
    plan: str = Field(min_length=1, max_length=100_000)

    async def run(self, desk: Desk) -> str:
        agent = desk.agent
        if not agent.seat.attended:
            if agent.member.mode == "plan":
                desk.outcome = Outcome(
                    "done", f"{self.plan}\n\n(Not carried out: only a human can approve a plan.)"
                )
            return "Not approved: no human is here."
        answer = await agent.ask("plan", "proposes a plan", self.plan, [APPROVE, REJECT])
        if answer == REJECT:
            return "The human rejected the plan. Change nothing: finish, or propose another."
        if answer != APPROVE:
            return f"Not approved yet. Revise the plan and propose it again. The human says: {answer}"
        if agent.member.mode == "plan":
            agent.tree.journal.record(PlanApproved(agent=agent.alias))
        return "Approved. Carry it out."


class TaskComplete(Talk):
    """End your task. summary: what you did and how you checked it. loose_ends: up to 8 short lines on
    what is left.
    """

    tool = "task_complete"
    summary: str
    loose_ends: list[str] = Field([], max_length=8)

    async def run(self, desk: Desk) -> str:
        if objection := await desk.objection(desk.agent):
            raise ParallelError(objection)
        # An external agent may have published them with a tool of their own.
        if "loose_ends" in self.model_fields_set or not desk.agent.member.level:
            _set_loose_ends(desk.agent, self.loose_ends)
        desk.outcome = Outcome("done", self.summary)
        return "Recorded."


class FinishItemsPublish(Talk):
    """List what is left over, for the human to see before they commit. items: up to 8 short lines. It
    replaces your last list.
    """

    tool = "finish_items_publish"
    items: list[str] = Field(max_length=8)

    async def run(self, desk: Desk) -> str:
        _set_loose_ends(desk.agent, self.items)
        return "Recorded."


def _set_loose_ends(agent: Agent, given: list[str]) -> None:
    ends = list(dict.fromkeys(filter(None, (one_line(visible(end), 200) for end in given))))
    if ends != agent.member.loose_ends:
        agent.tree.journal.record(LooseEndsSet(agent=agent.alias, loose_ends=ends))
