"""What stands between an agent and the end of its task: the checks that its changes affect."""

from parallel_sidecar.fit import checks
from parallel_sidecar.fit.blame import Finding, judged
from parallel_sidecar.fit.drift import Drifts
from parallel_sidecar.protocol.events import SentBack, Verified
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.team.agent import Agent, Halt, Interrupted

TRIES = 3
AGAIN, ACCEPT = "Let it try again", "Finish unverified"


async def objection(agent: Agent, drifts: Drifts) -> str:
    """Why the agent must go on, or nothing if it may finish."""
    member = agent.member
    if member.role or not member.has_changes or (member.verification and member.verification.ok is not False):
        return ""
    known = checks.checks_for(agent)
    changed = {*member.touched, *member.shared_paths}
    affected = checks.once_each([check for check in known if check.is_affected_by(changed)])
    findings = await _drift_left(agent, drifts)
    if not affected and not findings:
        text = "no check covers its files" if known else "no checks are set"
        agent.tree.journal.record(Verified(agent=agent.alias, ok=None, text=text))
        return ""
    try:
        refusals = [await checks.refusal(agent, check) for check in affected]
        async with checks.turn(agent):
            findings += [
                Finding(False, f"{check.name} did not run ({refusal})")
                if refusal
                else await judged(agent, check)
                for check, refusal in zip(affected, refusals, strict=True)
            ]
            if not (objections := "\n\n".join(filter(None, (one.objection for one in findings)))):
                _conclude(agent, findings)
                return ""
        return await _sent_back(agent, findings, objections)
    except Interrupted:
        return "Not finished: the human sent a message first."


async def _drift_left(agent: Agent, drifts: Drifts) -> list[Finding]:
    """In its own lines, or caused by it where no agent is at work to mend it.

    It holds nobody back, since drift is read from syntax alone.
    """
    found, at_work = await drifts.current(agent.tree), {member.alias for member in agent.board.live()}
    places = [
        f"{drift.path}:{drift.line + 1}"
        for drift in found
        if drift.author == agent.alias or (drift.changer == agent.alias and drift.author not in at_work)
    ]
    return [Finding(False, f"it leaves drift at {one_line(', '.join(places), 200)}")] if places else []


async def _sent_back(agent: Agent, findings: list[Finding], objections: str) -> str:
    tries = agent.member.sent_back + 1
    agent.tree.journal.record(SentBack(agent=agent.alias, tries=tries % TRIES))
    if tries < TRIES:
        return f"{objections}\nMend the cause, not the check, and finish again. Try {tries} of {TRIES}."
    failing = "; ".join(one.remark for one in findings if one.objection)
    if not agent.seat.attended:
        _conclude(agent, findings)
        raise Halt(f"After {TRIES} tries, {failing}. /resume or a message continues it.")
    if (
        await agent.ask(
            "checks", f"failed the checks {TRIES} times", f"It was told:\n{objections}", [AGAIN, ACCEPT]
        )
        == AGAIN
    ):
        return f"{objections}\nThe human says to try again."
    _conclude(agent, findings, is_accepted=True)
    return ""


def _conclude(agent: Agent, findings: list[Finding], *, is_accepted: bool = False) -> None:
    is_met = all(one.is_met for one in findings)
    remarks = [f"{count(len(findings), 'check')} passed"] * is_met + [
        one.remark for one in findings if one.remark
    ]
    agent.tree.journal.record(
        Verified(agent=agent.alias, ok=is_met, text="; ".join(remarks), accepted=is_accepted)
    )
