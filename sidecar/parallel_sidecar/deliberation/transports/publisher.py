"""Publishes ideas as they move on: beside the drive, which never waits for it, and only once approved."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Sequence

from parallel_sidecar.deliberation.deliberations import Deliberations
from parallel_sidecar.deliberation.scribe import Scribe
from parallel_sidecar.deliberation.sitting import Sitting
from parallel_sidecar.deliberation.transports import header
from parallel_sidecar.deliberation.transports.parts import Name, Part
from parallel_sidecar.deliberation.transports.publication import Publication, Published
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.protocol.events import PromptOpened
from parallel_sidecar.protocol.methods import Ready
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.tree.tree import Tree

PUBLISH, NOT_NOW = "Publish", "Not now"
_FIELDS: dict[Name, str] = {"design": "design-pr", "implementation": "implementation-pr"}


class _Following:
    """Of one idea."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.is_due, self.problem = False, ""
        self.drive: asyncio.Task[None] | None = None
        self.prompts: dict[Name, int] = {}
        """Also those that were answered, so that each is asked once."""


class Publisher:
    def __init__(self, around: Surroundings, deliberations: Deliberations) -> None:
        self._around, self._deliberations = around, deliberations
        self._ideas: dict[tuple[str, str], _Following] = defaultdict(_Following)
        deliberations.after_step.append(self._after_step)

    async def prepare(self, tree: Tree, slug: str, seat: Seat) -> Publication:
        """Nothing leaves the machine for this."""
        publication = Publication(tree, slug, self._around.isolation.env(seat))
        if publication.transport == header.LOCAL:
            raise ParallelError("Its transport is local-dir now, so nothing is published.")
        await publication.locate()
        return publication

    async def approve(self, tree: Tree, publication: Publication, part: Part) -> None:
        await publication.approve(part)
        prompts = self._ideas[tree.id, publication.idea.slug].prompts
        self._around.team.prompts.withdraw(prompts.pop(part.name, 0))

    async def publish(
        self, tree: Tree, slug: str, seat: Seat, *, overwrites: bool = False, merges: Sequence[Name] = ()
    ) -> list[Published]:
        """The parts that are approved."""
        async with self._ideas[tree.id, slug].lock:
            return await self._publish(tree, slug, seat, overwrites=overwrites, merges=merges)

    async def _publish(
        self, tree: Tree, slug: str, seat: Seat, *, overwrites: bool = False, merges: Sequence[Name] = ()
    ) -> list[Published]:
        publication = await self.prepare(tree, slug, seat)
        approved = await publication.approved()
        for part in publication.parts:
            if part.name not in approved and seat.attended:
                await self._ask(tree, publication, part)
        results = await publication.run(approved, overwrites=overwrites) if approved else []
        if await self._note_addresses(tree, slug, results):
            return await self._publish(tree, slug, seat, merges=merges)
        self._ideas[tree.id, slug].problem = ""
        return [
            await publication.merge(one)
            if one.part.name in merges and one.part.is_done and one.request and one.request.state == "open"
            else one
            for one in results
        ]

    async def _note_addresses(self, tree: Tree, slug: str, results: Sequence[Published]) -> bool:
        """In IMPLEMENTATION.md, while no drive is writing it. Returns whether it changed."""
        idea = (scribe := Scribe(tree, slug)).read()
        if (tree.id, slug) in self._deliberations.drives or not (idea.implementation and idea.log.folders):
            return False
        fields = {
            _FIELDS[one.part.name]: one.request.url
            for one in results
            if one.request and idea.implementation.field(_FIELDS[one.part.name]) == "n/a"
        }
        if fields:
            await scribe.amend(idea.implementation_path, lambda one: one.with_fields(fields))
        return bool(fields)

    async def _after_step(self, sitting: Sitting) -> None:
        tree, slug, seat = sitting.tree, sitting.scribe.slug, sitting.seat
        with contextlib.suppress(ParallelError):  # Then publishing says what is wrong with the file.
            if header.transport_for(sitting.scribe.read()) == header.LOCAL:
                return
        following, drive = self._ideas[tree.id, slug], asyncio.current_task()

        def at_its_end(ended: asyncio.Task[None]) -> None:
            """That adds a question, and the run's status."""
            if not ended.cancelled():
                self._soon(tree, slug, seat)

        if drive and following.drive is not drive:
            following.drive = drive
            drive.add_done_callback(at_its_end)
        self._soon(tree, slug, seat)

    def _soon(self, tree: Tree, slug: str, seat: Seat) -> None:
        """Steps that pass while it waits for its turn are published together."""
        following = self._ideas[tree.id, slug]

        async def follow() -> None:
            async with following.lock:
                following.is_due = False
                try:
                    await self._publish(tree, slug, seat)
                except ParallelError as error:
                    if following.problem != str(error):
                        following.problem = str(error)
                        text = visible(f"{slug} was not published, and goes on in its files. {error}")
                        actions = [Action(title="Try again", command=f"/deck publish {slug}")]
                        news = Ready(level="warning", text=text, actions=actions)
                        self._around.attention.notify(news, seat.env)

        if not following.is_due:
            following.is_due = True
            self._around.chores.start(follow())

    async def _ask(self, tree: Tree, publication: Publication, part: Part) -> None:
        slug = publication.idea.slug

        async def decide(answer: str, seat: Seat) -> None:
            if answer == PUBLISH and seat.attended:
                await self.approve(tree, publication, part)
                self._soon(tree, slug, seat)

        if part.name not in (prompts := self._ideas[tree.id, slug].prompts):
            prompt = PromptOpened(
                topic="deck",
                title=f"{slug}: Publish the {part.name}?",
                body=visible(await publication.proposal(part)),
                options=[PUBLISH, NOT_NOW],
            )
            prompts[part.name] = self._around.team.prompts.open(prompt, decide)
