"""What the human has seen and put aside on the board: a fold over the journal."""

from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol import events as e


class Marks(Fold):
    """Each is by task."""

    seen_at: dict[str, float] = {}
    shelved: dict[str, e.TaskShelved] = {}
    failed_at: dict[str, float] = {}
    """When closing it last failed."""
    titles: dict[str, str] = {}
    """In place of the text that it started with."""

    def apply(self, event: e.Event) -> None:
        match event:
            case e.TaskSeen():
                self.seen_at[event.task] = event.at
            case e.TaskShelved(how="restored"):
                self.shelved.pop(event.task, None)
            case e.TaskShelved():
                self.shelved[event.task] = event
            case e.TaskRenamed():
                self.titles[event.task] = event.title
            case e.ClosingFailed():
                self.failed_at[event.worktree] = event.at
            case e.WorktreeRemoved():
                self._forget(event.worktree)
            case e.Pruned():
                for alias in event.agents:
                    self._forget(alias)

    def _forget(self, task: str) -> None:
        for marks in (self.seen_at, self.shelved, self.failed_at, self.titles):
            marks.pop(task, None)
