"""The mechanical changes to an idea's files. Each can be repeated after a crash, to the same end."""

import functools
from collections.abc import Mapping, Sequence

from parallel_sidecar.deliberation.files import quorum
from parallel_sidecar.deliberation.files.deck import INBOX
from parallel_sidecar.deliberation.files.document import Value, compose, quoted, says_nothing
from parallel_sidecar.deliberation.files.drops import RECEIPTS, drop_record
from parallel_sidecar.deliberation.files.idea import DIRECTION, Idea, Stage
from parallel_sidecar.deliberation.files.log import now, today
from parallel_sidecar.deliberation.files.shapes import DEFERRED
from parallel_sidecar.deliberation.files.signoffs import Signoff
from parallel_sidecar.deliberation.files.triage import Block
from parallel_sidecar.deliberation.scribe import Scribe
from parallel_sidecar.deliberation.workshop import Workshop
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import one_line


class Clerk:
    """For one step. `idea` is as it was when the step was planned."""

    def __init__(self, scribe: Scribe, idea: Idea, workshop: Workshop) -> None:
        self._scribe, self._idea, self._workshop = scribe, idea, workshop

    async def amend_prompt(self, **fields: Value) -> None:
        path = self._idea.prompt.path
        if fields.get("status") == "abandoned":  # That is also an answer to a changed prompt.
            await self.seal_as_they_are([path])
        await self._scribe.amend(path, lambda prompt: prompt.with_fields(fields))

    async def reopen(self, stage: Stage, reason: str) -> None:
        idea, scribe, number = self._idea, self._scribe, self._idea.round(stage)
        consensus = idea.consensus(stage)
        assert consensus
        aborted = consensus.with_end(f"## Reopen reason\n\n{quoted(reason)}")
        earlier = sum(past.was_aborted and past.round == number for past in stage.past)
        paths = (
            f"{stage.folder}/round-{number:02d}-consensus-aborted-{n:02d}.md" for n in range(1, earlier + 2)
        )
        await scribe.file(next(path for path in paths if idea.deck.text(path) is None), lambda _: aborted)
        await self.remove(consensus.path)

    async def remove(self, path: str) -> None:
        await self._scribe.file(path, lambda _: None)

    async def put_review_away(self, number: int) -> None:
        stage = self._idea.review
        consensus = self._idea.consensus(stage)
        if consensus and not stage.has_put_away(consensus):
            await self._scribe.file(f"{stage.folder}/round-{number:02d}-consensus.md", lambda _: consensus)
        await self._scribe.file(stage.consensus_path, lambda _: None)

    async def defer(self, path: str, reservations: Sequence[Signoff]) -> None:
        items = "\n".join(
            f"- Reservation of {one.agent}: {one_line(one.notes, 2000)}" for one in reservations
        )
        document = self._idea.deck.document(path)
        earlier = document.body(DEFERRED) if document else ""
        body = items if says_nothing(earlier) else f"{earlier}\n{items}"
        await self._scribe.amend(path, lambda consensus: consensus.with_section(DEFERRED, body))

    async def quote_ruling(self, path: str, block: Block) -> None:
        ruling = quoted(self._idea.direction(block.topic))
        text = (
            f"## {DIRECTION}\n\nOn the BLOCK by {block.signoff.agent} (inbox topic "
            f"{block.topic}):\n\n{ruling}"
        )
        await self._scribe.amend(path, lambda consensus: consensus.with_end(text))

    async def drop(self, causes: Mapping[str, str]) -> None:
        idea, scribe, run = self._idea, self._scribe, self._scribe.run.rpartition("/")[2]
        if idea.quorum.policy is None:
            record = quorum.kickoff_record(idea.slug, run, idea.quorum.current, drops_automatically=True)
            await scribe.file(f"{idea.folder}/{quorum.KICKOFF}", lambda _: record)
        before = scribe.read().quorum
        usable = set(idea.participants) - causes.keys() - {idea.facilitator}
        failed = idea.log.of_type("agent.failed")
        attempts = {name: [one for one in failed if one.text("agent") == name][-2:] for name in causes}
        name, batch = drop_record(idea.slug, run, before, attempts, len(usable))
        await scribe.file(f"{idea.folder}/{RECEIPTS}/{name}", lambda _: f"{name}\n")
        await scribe.file(f"{idea.folder}/{quorum.HISTORY}/{before.revision + 1:06d}.json", lambda _: batch)
        said = "\n\n".join(
            f"{name} is dropped from this idea for good.\n\n{quoted(why)}" for name, why in causes.items()
        )
        fields: dict[str, Value] = {
            "from": "parallel",
            "to": "user",
            "idea": idea.slug,
            "blocking": "no",
            "date": today(),
        }
        note = compose(
            fields, f"{said}\n\nA BLOCK or a finding that it has filed holds until you rule on it."
        )
        await scribe.write_loosely(
            f"{INBOX}/parallel-to-user_{idea.slug}_drop-{before.revision + 1}.md", lambda _: note
        )

    async def restore(self, paths: Sequence[str]) -> None:
        seals, journal = self._idea.log.seals, self._scribe.tree.journal
        for path in paths:
            if (content := journal.content(seals[path])) is None and seals[path]:
                raise ParallelError(
                    f"The filed text of {path} is not in the journal any more. Restore it with git."
                )
            text = None if content is None else content.decode(errors="replace")
            await self._scribe.file(path, functools.partial(_instead, text))

    async def seal_as_they_are(self, paths: Sequence[str]) -> None:
        for path in paths:
            seal = self._idea.seal_of(path)
            self._scribe.log("file.sealed", path=path, sha256=seal, was=seal)

    async def close(self) -> None:
        """Only the commit that was reviewed can close. Later work gets another review."""
        idea, scribe = self._idea, self._scribe
        consensus, commit = idea.consensus(idea.review), await self._workshop.commit(idea)
        assert consensus
        reviews = idea.filed(idea.review, idea.round(idea.review)).values()
        named = [
            consensus.field("reviewed-commit"),
            *filter(None, (r.field("reviewed-commit") for r in reviews)),
        ]
        if not all(len(one) >= 7 and commit.startswith(one) for one in named):
            await scribe.amend(idea.implementation_path, lambda one: one.with_fields({"head-commit": commit}))
            await self.put_review_away(idea.round(idea.review))
            return
        rounds, cycles = idea.round(idea.review), len(idea.fix_ups)
        outcome = f"Closed on {now()} at {commit[:12]}. Review rounds: {rounds}. Fix-up cycles: {cycles}."
        assert idea.implementation
        earlier = idea.implementation.body("Outcomes & Retrospective")
        body = outcome if says_nothing(earlier) else f"{earlier}\n\n{outcome}"
        fields = {"status": "complete", "completed": today()}
        await scribe.amend(
            idea.implementation_path,
            lambda one: one.with_fields(fields).with_section("Outcomes & Retrospective", body),
        )


def _instead(text: str | None, _: object) -> str | None:
    return text
