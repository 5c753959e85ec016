"""The faults and review findings of a deck, kept ready for diagnostics, which cannot wait for the disk.

It covers the ideas that Parallel has begun and not ended, and those with a file open in an editor.
"""

import asyncio
import contextlib
import re
from collections.abc import Callable
from typing import NamedTuple

from parallel_sidecar.deliberation.faults import faults_of
from parallel_sidecar.deliberation.files.deck import IDEAS, PROMPT, Deck
from parallel_sidecar.deliberation.files.findings import Finding
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.log import TOOL
from parallel_sidecar.deliberation.files.shapes import DISMISSED
from parallel_sidecar.deliberation.files.signoffs import Fault
from parallel_sidecar.deliberation.places import places_in
from parallel_sidecar.deliberation.workshop import worktree_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.protocol.events import Remark
from parallel_sidecar.review.quotes import quote_of
from parallel_sidecar.team.deck import FOLDER
from parallel_sidecar.tree.hunks import Lines
from parallel_sidecar.tree.text import text_lines
from parallel_sidecar.tree.tree import Tree

QUIET_SECONDS = 0.1
MAX_FINDINGS = 200


class Sighting(NamedTuple):
    """A finding on the code."""

    slug: str
    finding: Finding
    deck: Tree
    tree: Tree
    """Where the idea is built."""
    remark: Remark


class Survey:
    def __init__(self, around: Surroundings, announce: Callable[[], None]) -> None:
        self._around, self._announce = around, announce
        self.faults: dict[str, list[Fault]] = {}
        self.sightings: dict[str, list[Sighting]] = {}
        """Both are by the tree that holds the deck."""
        self._stale: set[str] = set()
        self._reading: dict[str, asyncio.Task[None]] = {}
        around.trees.on_open.append(self._watch)
        around.trees.on_close.append(self._forget)
        for tree in around.trees.opened.values():
            self._watch(tree)

    def stir(self, tree: Tree) -> None:
        if tree.id in self.faults or (tree.root / FOLDER).is_dir():
            self._stale.add(tree.id)
            if tree.id not in self._reading:
                self._reading[tree.id] = self._around.chores.start(self._keep_up(tree))

    def documents_changed(self, tree: Tree) -> None:
        """An editor has opened or closed one."""
        self.stir(tree)
        if any(one.tree is tree for found in self.sightings.values() for one in found):
            self._announce()

    def _watch(self, tree: Tree) -> None:
        def hear(path: str | None) -> None:
            if path is None or path.startswith(f"{FOLDER}/"):
                self.stir(tree)

        tree.tracker.on_change.append(hear)
        self.stir(tree)

    def _forget(self, tree: Tree) -> None:
        if task := self._reading.pop(tree.id, None):
            task.cancel()
        self.faults.pop(tree.id, None)
        self.sightings = {
            deck: [one for one in found if one.tree is not tree]
            for deck, found in self.sightings.items()
            if deck != tree.id
        }
        self._announce()

    async def _keep_up(self, tree: Tree) -> None:
        try:
            while tree.id in self._stale:
                await asyncio.sleep(QUIET_SECONDS)
                self._stale.discard(tree.id)
                opened = {slug_of(buffer.path) for buffer in tree.buffers.all()}
                ideas, faults = await asyncio.to_thread(_read, tree, opened)
                sightings = []
                for idea in ideas:
                    with contextlib.suppress(ParallelError):
                        sightings += await self._sight(tree, idea)
                self.faults[tree.id], self.sightings[tree.id] = faults, sightings
                self._announce()
        finally:
            self._reading.pop(tree.id, None)

    async def _sight(self, deck: Tree, idea: Idea) -> list[Sighting]:
        if not (findings := open_findings(idea)[:MAX_FINDINGS]):
            return []
        worktree = worktree_of(self._around.isolation, idea)
        tree = await self._around.trees.holding(worktree.folder) if worktree else deck
        found = []
        for finding in findings:
            review = idea.deck.document(finding.path)
            commit = re.search(r"\b[0-9a-f]{7,64}\b", review.field("reviewed-commit") if review else "")
            place = next(places_in(f"{finding.title}\n{finding.text}", tree.disk), None)
            if (
                place
                and commit
                and (lines := text_lines(await tree.git.checked_out(place.path, commit[0], None)))
            ):
                line = place.line or 0
                quote = quote_of(lines, Lines(line - 1, line)) if 0 < line <= len(lines) else None
                remark = Remark(text=finding.title, path=place.path, quote=quote)
                found.append(Sighting(idea.slug, finding, deck, tree, remark))
        return found


def slug_of(path: str) -> str:
    """Empty for a path outside the ideas' folders."""
    return path.removeprefix(f"{IDEAS}/").partition("/")[0] if path.startswith(f"{IDEAS}/") else ""


def open_findings(idea: Idea) -> list[Finding]:
    """Those of the review under way that its consensus does not dismiss."""
    if idea.is_over or not idea.implementation:
        return []
    dismissed = consensus.body(DISMISSED) if (consensus := idea.consensus(idea.review)) else ""
    return [one for one in idea.findings(idea.round(idea.review)) if not one.is_named_in(dismissed)]


def _read(tree: Tree, opened: set[str]) -> tuple[list[Idea], list[Fault]]:
    deck, checkout = Deck(tree.disk), tree.git.checkout
    is_a_copy = checkout and checkout.git_dir != checkout.common_dir
    begun = {
        slug
        for slug, runs in ({} if is_a_copy else deck.runs).items()
        for run in runs.values()
        if run.get("tool") == TOOL and run.get("status") not in ("completed", "abandoned")
    }
    ideas, faults = [], []
    for slug in sorted((begun | opened) & set(deck.slugs)):
        try:
            faults += faults_of(idea := Idea(deck, slug))
            ideas.append(idea)
        except ParallelError as error:
            faults.append(Fault(f"{IDEAS}/{slug}/{PROMPT}", 0, str(error)))
    return ideas, faults
