"""What happens in a workspace. The journal stores these, so a field is never renamed or reused."""

# ruff: noqa: F403, F405
from typing import Annotated

from pydantic import Field

from parallel_sidecar.protocol.events.agents import *
from parallel_sidecar.protocol.events.arena import *
from parallel_sidecar.protocol.events.base import *
from parallel_sidecar.protocol.events.cards import *
from parallel_sidecar.protocol.events.files import *
from parallel_sidecar.protocol.events.fit import *
from parallel_sidecar.protocol.events.maps import *
from parallel_sidecar.protocol.events.pulls import *
from parallel_sidecar.protocol.events.review import *
from parallel_sidecar.protocol.events.sessions import *
from parallel_sidecar.protocol.events.tasks import *
from parallel_sidecar.protocol.events.worktrees import *

AnyEvent = Annotated[
    AgentStarted
    | StateChanged
    | PlanApproved
    | Steered
    | Briefed
    | Told
    | Replied
    | Spent
    | ToolStarted
    | ToolFinished
    | Compacted
    | Connected
    | Warned
    | StatusSet
    | StepsSet
    | Claimed
    | NotePosted
    | FileChanged
    | DefinitionsChanged
    | FileSettled
    | FolderLost
    | HunkKept
    | ConflictOpened
    | ConflictClosed
    | PromptOpened
    | PromptClosed
    | Cleared
    | Undone
    | Redone
    | CommitMade
    | AutocommitSet
    | SessionEntered
    | SessionSaved
    | Pruned
    | CommentAdded
    | CommentsClosed
    | ThreadOpened
    | ThreadAnswered
    | TourMade
    | CardSet
    | TourMoved
    | TourSaved
    | LooseEndsSet
    | BriefSet
    | Checked
    | ReviewBegun
    | Rated
    | FindingsClosed
    | ContractSet
    | CheckRan
    | SentBack
    | Verified
    | TasksApproved
    | TaskStarted
    | WorktreeAdded
    | WorktreeRestored
    | DoubtsAccepted
    | BaseChanged
    | ScriptRan
    | MergeBegun
    | WorktreeClosed
    | WorktreeRemoved
    | ClosingFailed
    | PullEvents
    | TaskEvents
    | CardEvents
    | ArenaEvents
    | MapChanged
    | Streamed,
    Field(discriminator="kind"),
]
