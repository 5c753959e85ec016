"""One idea, as its files have it. Nothing else is needed to know where it stands."""

import functools
import re
from typing import NamedTuple

from parallel_sidecar.deliberation.files.deck import IDEAS, PROMPT, Deck
from parallel_sidecar.deliberation.files.document import Document, Section, digest
from parallel_sidecar.deliberation.files.findings import Finding, findings_in
from parallel_sidecar.deliberation.files.log import Log
from parallel_sidecar.deliberation.files.quorum import Quorum, read_quorum
from parallel_sidecar.deliberation.files.signoffs import signoffs_in
from parallel_sidecar.deliberation.files.tracks import DELIBERATION, FAST, STANDARD, TRACKS, Track
from parallel_sidecar.errors import ParallelError

DIRECTION = "User direction"
_ROUND = re.compile(r"round-(\d{1,3})")
_PAST = re.compile(r"round-(\d{1,3})-consensus(-aborted-\d+)?\.md")


class Past(NamedTuple):
    """A consensus that was reopened, or whose fixes were made."""

    round: int
    document: Document
    was_aborted: bool


class Stage:
    """The design or the code review: rounds, and then a consensus."""

    def __init__(self, deck: Deck, folder: str, *, is_review: bool) -> None:
        self._deck, self.folder, self.is_review = deck, folder, is_review
        self.name = "review" if is_review else "design"
        self.consensus_path = f"{folder}/consensus.md"
        self._names = deck.names(folder)
        self.rounds = sorted(int(found[1]) for name in self._names if (found := _ROUND.fullmatch(name)))

    def path(self, number: int, agent: str) -> str:
        return f"{self.folder}/round-{number:02d}/{agent}.md"

    def files(self, number: int) -> dict[str, Document]:
        """By the agent that each is named after, whether or not it counts."""
        folder = f"{self.folder}/round-{number:02d}"
        names = (name for name in self._deck.names(folder) if name.endswith(".md") and name[0] not in "._")
        found = {name[:-3].lower(): self._deck.document(f"{folder}/{name}") for name in names}
        return {agent: document for agent, document in found.items() if document and agent != "consensus"}

    def has_put_away(self, consensus: Document) -> bool:
        """Whether a copy of it is among the past ones."""
        return any(past.document.text.startswith(consensus.text.rstrip()) for past in self.past)

    @functools.cached_property
    def past(self) -> list[Past]:
        named = (
            (m, self._deck.document(f"{self.folder}/{n}")) for n in self._names if (m := _PAST.fullmatch(n))
        )
        return [Past(int(found[1]), document, bool(found[2])) for found, document in named if document]


class Idea:
    def __init__(self, deck: Deck, slug: str) -> None:
        self.deck, self.slug, self.folder = deck, slug, f"{IDEAS}/{slug}"
        if not (prompt := deck.document(f"{self.folder}/{PROMPT}")):
            raise ParallelError(f"{self.folder}/{PROMPT} is gone.")
        self.prompt, status = prompt, prompt.field("status").lower()
        self.status = "final" if status == "closed" else status
        self.design = Stage(deck, self.folder, is_review=False)
        self.review = Stage(deck, f"{self.folder}/review", is_review=True)
        self.final_path, self.implementation_path = (
            f"{self.folder}/FINAL.md",
            f"{self.folder}/IMPLEMENTATION.md",
        )
        self.track: Track = TRACKS.get(prompt.field("track").lower(), STANDARD)

    @functools.cached_property
    def quorum(self) -> Quorum:
        return read_quorum(self.deck, self.folder, self.prompt)

    @functools.cached_property
    def log(self) -> Log:
        return Log(self.deck, self.slug)

    @property
    def facilitator(self) -> str:
        return self.prompt.field("facilitator").lower()

    @property
    def participants(self) -> list[str]:
        """Those who must take part now. A facilitator only organises, unless the idea says otherwise."""
        takes_part = self.prompt.flag("facilitator_participates")
        return [name for name in self.quorum.current if takes_part or name != self.facilitator]

    @property
    def final(self) -> Document | None:
        return self.deck.document(self.final_path)

    @property
    def implementation(self) -> Document | None:
        return self.deck.document(self.implementation_path)

    @property
    def progress(self) -> str:
        """The implementation's status."""
        return self.implementation.field("status").lower() if self.implementation else ""

    @property
    def is_abandoned(self) -> bool:
        return "abandoned" in (self.status, self.progress)

    @property
    def is_over(self) -> bool:
        return self.is_abandoned or (self.progress.startswith("complete") and not self._is_closed_by_another)

    @property
    def _is_closed_by_another(self) -> bool:
        """Such as by its implementer. The log of a run that has ended stays unread."""
        runs = self.deck.runs.get(self.slug, {}).values()
        is_open = any(run.get("status") != "completed" for run in runs)
        return is_open and self.implementation_path in self.changed_files

    def consensus(self, stage: Stage) -> Document | None:
        """On the fast track, the design is signed in FINAL.md. An unfilled scaffold is no consensus."""
        found = self.deck.document(stage.consensus_path)
        if not found and not stage.is_review and self.track is FAST:
            found = self.final
        is_blank = found and not signoffs_in(found) and not any(found.text_of(s) for s in found.sections)
        return None if is_blank else found

    def round(self, stage: Stage) -> int:
        """The one that is under way, or that the consensus is about."""
        announced = (
            [int(found[1])] if (found := _ROUND.fullmatch(self.status)) and not stage.is_review else []
        )
        # Another tool may answer a BLOCK with a new draft, and no new round.
        current = self.deck.document(stage.consensus_path)
        is_redrafted = current and not stage.has_put_away(current)
        following = (past.round + 1 for past in stage.past if not (past.was_aborted and is_redrafted))
        return max([1, *stage.rounds, *announced, *following])

    def filed(self, stage: Stage, number: int) -> dict[str, Document]:
        """The files of a round that count."""
        return {a: one for a, one in stage.files(number).items() if not self.objection_to(stage, a, one)}

    def objection_to(self, stage: Stage, agent: str, document: Document) -> str:
        """Why a round's file does not count. Other tools' files may lack headings, so little is asked."""
        if agent not in self.quorum.known:
            return f"{agent} is no participant of this idea."
        if (named := document.field("agent").lower()) not in ("", agent):
            return f"It is in the place of {agent}, but says that {named} wrote it."
        if document.field("idea") not in ("", self.slug):
            return f"It belongs to the idea {document.field('idea')}."
        if not any(map(document.text_of, document.sections)):
            return "It has no section with any text."
        if stage.is_review and agent == self.implementer:
            return f"{agent} implemented this, and cannot review it."
        if stage.is_review and not document.body("Refutation attempts") and not self._is_history(document):
            return "It has no Refutation attempts."
        return ""

    def _is_history(self, review: Document) -> bool:
        """Older ideas, which have no record of their kickoff, reached a consensus on reviews without any."""
        is_latest = review.path.startswith(self.review.path(self.round(self.review), "")[:-3])
        return self.quorum.policy is None and (not is_latest or bool(self.consensus(self.review)))

    @functools.cached_property
    def drafter(self) -> str:
        """The idea's author if that takes part, or else the first to file in round 1."""
        filers = [entry.text("path") for entry in self.log.of_type("file.sealed")]
        by_path = {self.design.path(1, name): name for name in self.participants}
        wanted = [self.prompt.field("author").lower(), *(by_path[path] for path in filers if path in by_path)]
        return next((name for name in (*wanted, *self.participants) if name in self.participants), "")

    @property
    def designated(self) -> str:
        """The implementer that is pinned, or named in the prompt."""
        named = [one.field("implementer").lower() for one in (self.implementation, self.prompt) if one]
        return next((name for name in named if name in self.quorum.known), "")

    @functools.cached_property
    def implementer(self) -> str:
        keys = ("implementer", "drafted-by", "drafter", "author")
        authors = [self.final.field(key).lower() for key in keys] if self.final else []
        wanted = (self.deck.roster.implementer, *authors)
        return self.designated or next((name for name in wanted if name in self.participants), self.drafter)

    def reviewers(self, number: int) -> list[str]:
        """All that have filed, and as many more as the track needs.

        Another model than the implementer's leads.
        """
        filed, own = self.filed(self.review, number), self.mind(self.implementer)
        others = [name for name in self.participants if name != self.implementer]
        others.sort(key=lambda name: (name not in filed, self.mind(name) == own))
        return others[: max(self.track.reviewers or len(others), len(filed.keys() & set(others)))]

    def signers(self, stage: Stage) -> list[str]:
        if stage.is_review and self.track is not DELIBERATION:
            return self.reviewers(self.round(stage))
        return self.participants

    def mind(self, agent: str) -> str:
        return self.deck.roster.participant(agent).mind

    def findings(self, number: int) -> list[Finding]:
        return [f for agent, one in self.filed(self.review, number).items() for f in findings_in(one, agent)]

    @property
    def fix_ups(self) -> list[Section]:
        sections = self.implementation.sections if self.implementation else []
        return [one for one in sections if one.level == 2 and one.title.lower().startswith("fix-up cycle")]

    def goal_check_path(self, number: int) -> str:
        return f"{self.review.folder}/goal-check-{number:02d}.md"

    @property
    def notes(self) -> list[Document]:
        return self.deck.notes.get(self.slug, [])

    def note(self, topic: str) -> Document | None:
        """Two may ask under one topic, and each needs its answer."""
        found = [one for one in self.notes if topic_of(one, self.slug) == topic]
        return min(found, key=lambda one: bool(direction_in(one)), default=None)

    def direction(self, topic: str) -> str:
        """What the human answered."""
        return direction_in(note) if (note := self.note(topic)) else ""

    def seal_of(self, path: str) -> str:
        return "" if (text := self.deck.text(path)) is None else digest(text)

    @functools.cached_property
    def changed_files(self) -> list[str]:
        """Those that are no longer as they were filed."""
        seals, last = self.log.seals, self.log.last_write
        if last and self.seal_of(last.text("path")) == last.text("was"):
            del seals[last.text("path")]
        return [path for path, seal in seals.items() if self.may_hold(path) and self.seal_of(path) != seal]

    def may_hold(self, path: str) -> bool:
        """The log is a file of the repository, and could name any path."""
        return path.startswith((f"{self.folder}/", "parley-deck/inbox/")) and ".." not in path.split("/")


def topic_of(note: Document, slug: str) -> str:
    return note.path.rpartition("/")[2][:-3].partition("_")[2].removeprefix(f"{slug}_")


def direction_in(note: Document) -> str:
    """Without the quotation marks, and without a bullet or emphasis around its first words."""
    said = re.sub(r"(?m)^> ?", "", note.body(DIRECTION)).strip()
    return re.sub(r"""\A(?:[-*] +)?(?:(\*\*|[*_`"])([\w ]{1,30})\1)?""", r"\2", said)
