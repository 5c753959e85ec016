"""The write guard: an agent's change is written, merged, or refused with the reason.

Nothing is awaited between a check and its write, so no other agent can come between them.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, NoReturn

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.keys import HIDDEN
from parallel_sidecar.protocol.events import ConflictClosed, ConflictOpened
from parallel_sidecar.protocol.text import clip
from parallel_sidecar.tree.authorship import HUMAN
from parallel_sidecar.tree.beliefs import Belief, Beliefs
from parallel_sidecar.tree.buffers import editor_lines
from parallel_sidecar.tree.disk import is_secret
from parallel_sidecar.tree.hunks import Hunk, Lines, diff, merge, overlaps, regions, spliced, touches
from parallel_sidecar.tree.ranges import ranges
from parallel_sidecar.tree.replace import not_found, replace_exactly, replace_loosely
from parallel_sidecar.tree.text import as_bytes, as_text, byte_lines, is_binary, patch, with_lf
from parallel_sidecar.tree.tree import Tree

MAX_DIFF_CHARS = 6000


class Refused(ParallelError):
    """Nothing was written."""


class Written(NamedTuple):
    hunks: Sequence[Hunk]
    """What changed on disk; empty if the file already was as asked."""
    merged_with: str = ""
    """Who else changed the file since the agent last heard, with their diff."""


class Proposal(NamedTuple):
    path: str
    base: bytes | None
    """What the agent started from."""
    wanted: bytes | None
    current: bytes | None


class Guard:
    """One agent's way to the tree. Paths come from `Disk.resolve`."""

    def __init__(self, tree: Tree, agent: str, label: Callable[[str], str]) -> None:
        self.beliefs = Beliefs()
        self.step = 0
        self.stale_writes: Literal["merge", "refuse"] = "merge"
        self._tree, self._agent, self._label = tree, agent, label

    async def write(self, path: str, text: str) -> Written:
        current = await self._current(path)
        if current is None and path not in self.beliefs.files:
            return self._apply(Proposal(path, None, text.encode(), None))
        base = self._whole(path).content
        _require_text(path, base)
        return self._apply(Proposal(path, base, as_bytes(text, base), current))

    async def write_copy(self, path: str, text: str) -> Written:
        """For an external agent's own tools, which write a whole file also for an edit.

        The text may come from the model, or from a newer copy that the tool has just fetched. What it shares
        with others' changes is taken out, so that the model is not thought to know them.
        """
        current = await self._current(path)
        if current is None and path not in self.beliefs.files:
            return await self.write(path, text)
        belief = self._belief(path, current)
        _require_text(path, belief.content)
        wanted = as_bytes(text, current or belief.content)
        old, new, now = map(byte_lines, (belief.content, wanted, current))
        shared = [one for one in regions(old, new, now, overlaps) if one.outcome == "same"]
        own = spliced(new, [(region.ours, region.base.of(old)) for region in shared])
        for hunk in diff(old, own):
            if (unseen := belief.seen.find(0, hunk.start, hunk.end)) >= 0:
                raise Refused(f"Refused: you have not seen line {unseen + 1} of {path}. Read it first.")
        if own == old and shared:
            return Written([])
        return self._apply(Proposal(path, belief.content, b"".join(own), current))

    async def edit(self, path: str, old: str, new: str, *, everywhere: bool = False) -> Written:
        current = await self._current(path)
        belief = self._belief(path, current)
        _require_text(path, belief.content)
        old, new = with_lf(old).removeprefix("\ufeff"), with_lf(new)
        # The model may quote a line from its news, which is only in the current file.
        sources = [belief.content] + ([current] if current not in (None, belief.content) else [])
        for replace in (lambda *texts: replace_exactly(*texts, everywhere=everywhere), replace_loosely):
            for source in sources:
                if (text := replace(as_text(source), old, new)) is not None:
                    return self._apply(Proposal(path, source, as_bytes(text, source), current))
        raise not_found(as_text(belief.content if current is None else current), old)

    async def append_line(self, path: str, line: str) -> None:
        """Adding to the end takes nothing away, so it needs no read."""
        current = await self._current(path)
        text = as_text(current)
        wanted = as_bytes(text + "\n" * (text[-1:] not in ("", "\n")) + line + "\n", current)
        self._put(Proposal(path, current, wanted, current), wanted)

    async def delete(self, path: str) -> Written:
        current = await self._tree.lookout.current(path)
        self._belief(path, current)
        return self._apply(Proposal(path, self._whole(path).content, None, current))

    async def move(self, path: str, to: str) -> None:
        tracker = self._tree.tracker
        await self._tree.lookout.current(to)
        current = await self._tree.lookout.current(path)
        belief = self._belief(path, current)
        proposal = Proposal(path, belief.content, None, current)
        if current is None or (self.stale_writes == "refuse" and current != belief.content):
            self._refuse_stale(proposal, None)
        if tracker.look(to) is not None:
            raise Refused(f"{to} exists. Read and delete it first, or pick another name.")
        if is_secret(path) and not is_secret(to):
            raise Refused(f"{path} is likely a secret, and would lose its protection as {to}.")
        self._yield_to_human(proposal, None)
        self._yield_to_human(Proposal(to, None, current, None), current)
        mine = {"author": "agent", "agent": self._agent, "step": self.step}
        arrival = tracker.change(to, current, moved_from=path, **mine)
        tracker.record(arrival, current, lambda: self._tree.disk.move(path, to))
        tracker.record(tracker.change(path, None, **mine), None)
        self.beliefs.wrote(path, None, current, None)
        self.beliefs.files[to] = belief

    def withdraw_conflicts(self) -> None:
        """At the end of a task: an agent that read the file again has decided against its change."""
        for conflict in list(self._tree.conflicts.open.values()):
            if conflict.agent == self._agent and self._was_reconsidered(conflict):
                self._close(conflict, "The agent read the file again and left it.")

    async def _current(self, path: str) -> bytes | None:
        await self._tree.editing.turn_to_write(path)
        return await self._tree.lookout.current(path)

    def _belief(self, path: str, current: bytes | None) -> Belief:
        if path not in self.beliefs.files and current is None:
            raise Refused(
                f"{path} does not exist. Check the path with list_files, or create it with write_file."
            )
        if path not in self.beliefs.files:
            raise self._unread(path)
        return self.beliefs.files[path]

    def _whole(self, path: str) -> Belief:
        if path not in self.beliefs.files:
            raise self._unread(path)
        if (unseen := self.beliefs.files[path].seen.find(0)) >= 0:
            raise Refused(
                f"Refused: you have seen only part of {path} (not line {unseen + 1}), so you cannot replace "
                "or delete all of it. Use edit_file, or read the rest first."
            )
        return self.beliefs.files[path]

    def _unread(self, path: str) -> Refused:
        if self.beliefs.is_on_the_way(path):
            return Refused(
                f"Refused: you had not yet seen {path} when you wrote this. Check, and send it again."
            )
        return Refused(f"Refused: {path} exists and you have not read it. Call read_file first.")

    def _apply(self, proposal: Proposal) -> Written:
        path, base, wanted, current = proposal
        belief = self.beliefs.files.get(path)
        believed = belief.content if belief else None
        if HIDDEN.encode() in (wanted or b"") and HIDDEN.encode() not in (base or b""):
            raise Refused(
                f'Refused: "{HIDDEN}" stands for a real key. Use edit_file, and leave that line alone.'
            )
        result = wanted
        if believed != current and wanted != current:
            quotes_news = base != believed
            if self.stale_writes == "refuse" or None in (wanted, current) or is_binary(current):
                self._refuse_stale(proposal, None)
            if quotes_news and belief and belief.contested:
                self._refuse_stale(proposal, None)
            if wanted == base:  # A merge would change nothing, and the model means to undo what happened.
                raise Refused(
                    f"Nothing was written: that is the text you read, but {path} has changed since. To "
                    f"change it back, read it again first.\n{self._changes(path, base or b'', current)}"
                )
            lines, clashes = merge(byte_lines(base), byte_lines(wanted), byte_lines(current))
            if clashes:
                self._refuse_stale(proposal, clashes[0].theirs)
            result = b"".join(lines)
        news = self._changes(path, belief.told, current) if belief and belief.told != current else ""
        hunks = self._put(proposal, result)
        # A merge must not move the belief to the merged text: the model's next whole-file write, made from
        # its own copy, would then erase the other side's lines.
        self.beliefs.wrote(path, wanted if base == believed else believed, current, result)
        return Written(hunks, news if result is not None else "")

    def _put(self, proposal: Proposal, result: bytes | None) -> list[Hunk]:
        path, _, wanted, current = proposal
        if result == current:
            return []
        self._yield_to_human(proposal, result)
        mine = {"author": "agent", "agent": self._agent, "step": self.step}
        event = self._tree.tracker.write(path, result, merged=result != wanted, **mine)
        places = [Lines(*hunk[2:]) for hunk in event.hunks]
        for conflict in self._own_conflicts(path):
            contested = Lines(conflict.start, conflict.end)
            if self._was_reconsidered(conflict) or any(touches(contested, place) for place in places):
                self._close(conflict, "The agent adapted its change.")
        return [Hunk(*hunk) for hunk in event.hunks]

    def _yield_to_human(self, proposal: Proposal, result: bytes | None) -> None:
        unsaved = self._tree.buffers.unsaved(proposal.path)
        if not unsaved:
            return
        if result is not None:
            hunks = diff(editor_lines(proposal.current), editor_lines(result))
            places = ranges(Lines(hunk.start, hunk.end) for hunk in hunks)
            unsaved = [change for change in unsaved if places.touching(change.on_disk)]
        if not unsaved:
            return
        self._open(proposal, "unsaved", unsaved[0].on_disk, [HUMAN])
        typed = "\n".join(
            f"At line {change.on_disk.start + 1}:\n" + ("\n".join(change.text) or "(deleted)")
            for change in unsaved
        )
        raise Refused(
            f"Refused: the human has unsaved changes on those lines of {proposal.path}, and the human wins. "
            "Work on something else, and come back when your news says that they saved.\n"
            + ("" if is_secret(proposal.path) else clip(typed, MAX_DIFF_CHARS))
        )

    def _refuse_stale(self, proposal: Proposal, contested: Lines | None) -> NoReturn:
        path, current = proposal.path, proposal.current
        belief = self.beliefs.files[path]
        belief.contested = True
        if current is None:
            others = self._tree.authors(path, [])
            self._open(proposal, "deleted", Lines(0, 0), others)
            raise Refused(
                f"Refused: {path} was deleted or moved by {self._names(others)} after you read it. Find out "
                "why. To create it anew, call read_file on it first."
            )
        theirs = diff(byte_lines(belief.content), byte_lines(current))
        contested = contested or Lines(theirs[0].new_start, theirs[0].new_end)
        self._open(proposal, "stale", contested, self._tree.authors(path, [Hunk(0, 0, *contested)]))
        raise Refused(
            f"Refused: your change collides with newer work in {path}; nothing was written. Call read_file "
            "on it again, then redo your change on top of theirs.\n"
            + self._changes(path, belief.content, current)
        )

    def _changes(self, path: str, old: bytes, current: bytes | None) -> str:
        names = self._names(self._tree.authors(path, diff(byte_lines(old), byte_lines(current))))
        shown = "(a likely secret: not shown)" if is_secret(path) else patch(old, current, context=1)
        return f"Changed by {names}:\n{clip(shown, MAX_DIFF_CHARS)}"

    def _names(self, authors: Sequence[str]) -> str:
        return " and ".join(
            "you yourself" if author == self._agent else self._label(author) for author in authors
        )

    def _open(
        self,
        proposal: Proposal,
        cause: Literal["stale", "deleted", "unsaved"],
        lines: Lines,
        others: list[str],
    ) -> None:
        journal = self._tree.journal
        for earlier in self._own_conflicts(proposal.path):
            if touches(Lines(earlier.start, earlier.end), lines):
                self._close(earlier, "The agent tried again.")
        conflict = ConflictOpened(
            agent=self._agent,
            tree=self._tree.id,
            path=proposal.path,
            cause=cause,
            step=self.step,
            start=lines.start,
            end=lines.end,
            others=others,
            base=journal.keep(proposal.base),
            refused=journal.keep(proposal.wanted),
        )
        journal.record(conflict)

    def _own_conflicts(self, path: str) -> list[ConflictOpened]:
        found = self._tree.conflicts.at(self._tree.id, path)
        return [
            conflict
            for conflict in found
            if conflict.agent == self._agent and conflict.cause not in ("typed-over", "wiped")
        ]

    def _was_reconsidered(self, conflict: ConflictOpened) -> bool:
        belief = self.beliefs.files.get(conflict.path)
        return conflict.cause in ("stale", "deleted") and not (belief and belief.contested)

    def _close(self, conflict: ConflictOpened, outcome: str) -> None:
        self._tree.journal.record(ConflictClosed(agent=self._agent, conflict=conflict.seq, outcome=outcome))


def _require_text(path: str, content: bytes) -> None:
    if is_binary(content):
        raise Refused(f"Refused: {path} is binary or UTF-16, and writing text would damage it.")
