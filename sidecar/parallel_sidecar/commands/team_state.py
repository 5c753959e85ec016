"""`parallel/state`: what every client knows of the team without asking."""

from pathlib import Path

from parallel_sidecar.commands.decisions import prompt_view
from parallel_sidecar.commands.team_rows import doing, runs_on
from parallel_sidecar.protocol.methods import AgentSummary, ErrandSummary, TeamState
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.team.board import Member
from parallel_sidecar.workspace import Workspace


def team_state(workspace: Workspace) -> TeamState:
    board = workspace.team.board
    agents = [
        AgentSummary(
            alias=member.alias,
            name=member.name,
            label=member.label,
            role=member.role or None,
            state=member.state,
            colour=member.colour,
            task=one_line(member.task, 200),
            detail=one_line(doing(member), 300),
            headline=_headline(member),
            verified=member.verification.ok if member.verification and not member.is_live else None,
            started_at=member.started_at,
            ended_at=member.ended_at,
            announced=workspace.errands.announces(member.alias, member.ended_at)
            or workspace.arenas.announces(member),
            claims=[str(Path(member.tree, claim)) for claim in member.claims],
        )
        for member in board.recent()
    ]
    working, paused = (sum(agent.state == state for agent in agents) for state in ("working", "paused"))
    waiting = len({prompt.agent for prompt in board.prompts.values()})
    counts = {"working": working, "waiting": waiting, "paused": paused}
    errands = [
        ErrandSummary(title=errand.title, progress=errand.progress, cancel=f"/cancel {number}")
        for number, errand in workspace.errands.running.items()
    ]
    said = [f"{number} {state}" for state, number in counts.items() if number]
    said += [count(len(workspace.conflicts.open), "conflict")] * bool(workspace.conflicts.open)
    under_way = [f"{errand.title}: {errand.progress or 'starting'}" for errand in errands[:1]]
    return TeamState(
        errands=errands,
        comments=len(workspace.shelf.comments),
        agents=agents,
        prompts=list(map(prompt_view, board.prompts.values())),
        working=working,
        waiting=waiting,
        text=", ".join(said + under_way),
        counts=", ".join(said),
    )


def _headline(member: Member) -> str:
    context = f"{member.context_tokens:,} tokens of context"
    verified = [member.verification.words] if member.verification and not member.is_live else []
    size = [] if member.level else [context]  # An external agent reports sums, not its context.
    return " · ".join([*verified, runs_on(member), count(member.steps, "step"), *size, member.spent.money])
