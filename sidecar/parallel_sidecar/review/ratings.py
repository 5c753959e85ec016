"""Reviewers' reports and agents' own ratings, and what became of each finding. A fold over the journal."""

import contextlib
import hashlib
from collections.abc import Iterator

from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol.events import Event, Finding, FindingsClosed, Pruned, Rated, Score
from parallel_sidecar.protocol.tours import SUFFIX
from parallel_sidecar.protocol.views import DiffFile
from parallel_sidecar.review.changes import fingerprint
from parallel_sidecar.team.board import Board
from parallel_sidecar.tree.disk import Disk, FileError, is_secret

WEAK_BELOW = 60
KEPT_RATINGS = 100


class Ratings(Fold):
    by_rater: dict[str, Rated] = {}
    """The latest of each, oldest first."""
    replaced: dict[str, str] = {}
    """For a reviewer, the one that reviewed the same change after it."""
    closed: dict[str, str] = {}
    """What became of a finding, by its name."""

    def apply(self, event: Event) -> None:
        match event:
            case Rated():
                self._forget(event.agent)
                for rater, earlier in self.by_rater.items():
                    if _is_of_a_kind(earlier, event):
                        self.replaced[rater] = event.agent
                self.by_rater[event.agent] = event
                if len(self.by_rater) > KEPT_RATINGS:
                    self._forget(next(iter(self.by_rater)))
            case FindingsClosed():
                self.closed |= dict.fromkeys(event.findings, event.outcome)
            case Pruned():
                for alias in event.agents:
                    self._forget(alias)

    def standing(self) -> list[Rated]:
        """Those that no later one has replaced, oldest first."""
        return [rating for rater, rating in self.by_rater.items() if rater not in self.replaced]

    def open_findings(self) -> Iterator[tuple[Rated, Finding]]:
        for rating in self.standing():
            yield from ((rating, finding) for finding in rating.findings if finding.name not in self.closed)

    def _forget(self, rater: str) -> None:
        self.replaced.pop(rater, None)
        if rating := self.by_rater.pop(rater, None):
            for finding in rating.findings:
                self.closed.pop(finding.name, None)


def _is_of_a_kind(*ratings: Rated) -> bool:
    """A title tells two branches apart, which a scope does not."""
    return len({(one.origin, one.subject.tree, one.subject.title) for one in ratings}) == 1


def rated_fingerprint(files: list[DiffFile], disk: Disk) -> str:
    """Also of the files whose lines the diff does not show: a rating speaks for the whole change."""
    unshown = [_stamp(file.path, disk) for file in files if file.note and not file.path.endswith(SUFFIX)]
    return hashlib.sha256(ascii([fingerprint(files), unshown]).encode()).hexdigest()[:16]


def _stamp(path: str, disk: Disk) -> str:
    # A hash of a secret would let its reader test guesses.
    if not is_secret(path):
        with contextlib.suppress(FileError):
            return hashlib.sha256(disk.read(path) or b"").hexdigest()
    return str(disk.mtime(path))


def weak_scores(rating: Rated) -> list[Score]:
    return [score for score in rating.scores if score.score < WEAK_BELOW]


def source(rating: Rated, board: Board) -> str:
    """Goes with whatever is shown of a rating, so that an author's word never passes for a reviewer's."""
    rater = board.label(rating.agent)
    return f"{rater}'s own rating" if rating.origin == "self" else f"Independent review by {rater}"
