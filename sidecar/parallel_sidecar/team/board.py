"""What everyone can see of the team: a fold over the journal."""

import re
from functools import cached_property
from typing import NamedTuple

from parallel_sidecar.config.endpoint import GUEST
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Fold
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.wire import Wire
from parallel_sidecar.team.deck import PARTICIPANT, is_in_deck
from parallel_sidecar.team.spending import Spending
from parallel_sidecar.tree.disk import is_within

KEPT_NOTES = 200
KEPT_ACTIVITY = 30
RECENT_ENDINGS = 50


class Member(Wire):
    alias: str
    name: str
    tree: str
    mode: e.Mode
    task: str
    context: str
    model: str
    pinned: bool
    effort: str = ""
    images: list[e.Attachment] = []
    role: str = ""
    extra_tools: list[str] = []
    level: e.Level | None = None
    own_session: str = ""
    """An external agent's."""
    parent: str = ""
    started_at: float
    ended_at: float | None = None
    state: e.State = "working"
    detail: str = ""
    loose_ends: list[str] = []
    """They stand until its next `task_complete`, or until the human deals with them."""
    brief: e.Brief | None = None
    brief_problem: str = ""
    status: str = ""
    action: str = ""
    """Its latest tool call."""
    checklist: list[e.Step] = []
    claims: list[str] = []
    steps: int = 0
    spending: dict[str, Spending] = {}
    """By model."""
    warning: str = ""
    warned_at: int = 0
    """The step of that warning."""
    context_tokens: int = 0
    touched: dict[str, tuple[str | None, str | None]] = {}
    """For each path, the content before its first change and after its last."""
    unread: list[str] = []
    """The human's messages that have not reached the model."""
    shared_changes: list[int] = []
    """The changes made while its command and another's were both running."""
    shared_paths: list[str] = []
    verification: e.Verified | None = None
    """Of its work as it stands. It ends when the agent is continued, or its or its team's files change."""
    sent_back: int = 0
    tasks: list[e.TeamTask] = []
    """A lead's."""
    lead: str = ""
    ending: e.Ending | None = None
    """What became of its worktree."""
    is_homeless: bool = False
    """Its worktree was removed, so it cannot be continued."""
    session: int = 1
    interrupted: bool = False
    cleared: bool = False
    pruned: bool = False
    """Its events are gone. It stays so that its alias is never given out again."""

    @property
    def is_live(self) -> bool:
        return self.state not in e.FINAL_STATES

    @property
    def is_guest(self) -> bool:
        """Whether it came through `prl mcp`, so that we can neither start nor restore it."""
        return bool(self.level) and self.model.startswith(f"{GUEST}:")

    @property
    def label(self) -> str:
        return self.alias if self.name == self.alias else f"{self.name} ({self.alias})"

    @property
    def gist(self) -> str:
        """Its detail, for showing on one line. Many reports begin with a heading that says nothing."""
        return re.sub(r"(?i)\A#+ summary( of \w+)?\s*\n", "", self.detail)

    @property
    def colour(self) -> int:
        return (int(self.alias[1:]) - 1) % 6

    @property
    def changed_files(self) -> list[str]:
        return sorted(path for path, (before, after) in self.touched.items() if before != after)

    @property
    def has_changes(self) -> bool:
        return bool(self.touched or self.shared_changes)

    @property
    def spent(self) -> Spending:
        return sum(self.spending.values(), Spending())

    def _spend(self, usage: e.Usage) -> None:
        self.spending.setdefault(self.model, Spending()).add(usage)

    def apply(self, event: e.Event) -> None:
        match event:
            case e.StateChanged():
                if not self.is_live and event.state not in e.FINAL_STATES:
                    self.brief, self.brief_problem, self.verification = None, "", None
                self.state, self.detail = event.state, event.detail
                self.loose_ends = event.loose_ends or self.loose_ends
                self.interrupted = event.interrupted
                self.ended_at = None if self.is_live else event.at
                if self.is_live:
                    self.cleared = False
                else:
                    self.claims, self.status, self.action = [], "", ""
            case e.LooseEndsSet():
                self.loose_ends = event.loose_ends
            case e.BriefSet():
                self.brief, self.brief_problem = event.brief, event.problem
            case e.Steered():
                self.unread.append(event.text)
            case e.Briefed() | e.Told():
                del self.unread[: event.steering]
            case e.PlanApproved():
                self.mode = "task"
            case e.Connected():
                self.level, self.own_session = event.level, event.session
            case e.Replied(is_midway=True):
                self.steps = event.step
            case e.Replied():
                self.steps, self.context_tokens = event.step, event.usage.tokens_in + event.usage.tokens_out
                self.model = event.model
                self._spend(event.usage)
            case e.Compacted():
                self._spend(event.usage)
            case e.Warned():
                self.warning, self.warned_at = event.text, self.steps
            case e.ToolStarted():
                self.action = event.title
            case e.StatusSet():
                self.status = event.status
            case e.StepsSet():
                self.checklist = event.steps
            case e.Claimed():
                self.claims = event.paths
            case e.SentBack():
                self.sent_back, self.verification = event.tries, None
            case e.Verified():
                self.sent_back, self.verification = 0, event
            case e.TasksApproved():
                self.tasks, self.verification = (
                    [*self.tasks, *(task.model_copy() for task in event.tasks)],
                    None,
                )
            case e.TaskStarted():
                task = next(task for task in self.tasks if task.name == event.name)
                task.alias, task.problem = event.child, event.problem
            case e.FileChanged(author="agent"):
                self.touched[event.path] = (self.touched.get(event.path, (event.before,))[0], event.after)


class Overlap(NamedTuple):
    path: str
    """The narrower of the two claims."""
    first: Member
    second: Member

    @property
    def text(self) -> str:
        return f"{self.first.label} and {self.second.label} both claim {self.path}."


class CheckResult(NamedTuple):
    passed: bool
    last_pass: int
    """The `seq` of the run that last passed, or 0."""


class Session(Wire):
    name: str = ""
    """Set once it is saved."""
    active_at: float = 0
    contracts: list[e.ContractSet] = []
    errands: dict[str, dict[str, Spending]] = {}
    """The calls that were no agent's step, by purpose and model."""


class _Roster(NamedTuple):
    live: list[Member]
    recent: list[Member]


_ROSTER_EVENTS = (e.AgentStarted, e.StateChanged, e.Cleared, e.Pruned, e.SessionEntered)


class Board(Fold):
    session: int = 1
    sessions: dict[int, Session] = {1: Session()}
    autocommit: bool = False
    members: dict[str, Member] = {}
    """Cleared agents stay, since their lines still need an author."""
    notes: list[e.NotePosted] = []
    activity: list[e.FileChanged] = []
    prompts: dict[int, e.PromptOpened] = {}
    check_results: dict[str, dict[str, CheckResult]] = {}
    """By tree and command, in this session."""

    def apply(self, event: e.Event) -> None:
        match event:
            case e.AgentStarted():
                facts = event.model_dump(
                    include={"name", "tree", "mode", "task", "context", "model", "pinned", "effort", "images"}
                    | {"role", "extra_tools", "level", "parent"}
                )
                self.members[event.agent] = Member(alias=event.agent, started_at=event.at, **facts)
            case e.NotePosted():
                self.notes = [*self.notes, event][-KEPT_NOTES:]
            case e.FileChanged():
                self.activity = [*self.activity, event][-KEPT_ACTIVITY:]
                for alias in event.during if event.author != "agent" else ():
                    self.members[alias].shared_changes.append(event.seq)
                    self.members[alias].shared_paths.append(event.path)
                self._end_verdicts([event.agent] if event.author == "agent" else event.during)
            case e.Undone() | e.Redone():
                self._end_verdicts([event.agent])
            case e.Spent():
                by_model = self.sessions[self.session].errands.setdefault(event.purpose, {})
                by_model.setdefault(event.model, Spending()).add(event.usage)
            case e.ContractSet():
                session = self.sessions[self.session]
                by_name = {(one.tree, one.name): one for one in (*session.contracts, event)}
                session.contracts = [one for one in by_name.values() if one.text]
            case e.CheckRan(without=""):
                last_pass = event.seq if event.passed else self.last_pass(event.tree, event.command)
                self.check_results.setdefault(event.tree, {})[event.command] = CheckResult(
                    event.passed, last_pass
                )
            case e.Verified(
                accepted=True
            ):  # What the human has let through is not held against the next agent.
                results = self.check_results.get(self.members[event.agent].tree, {})
                results |= {
                    command: CheckResult(False, 0) for command, one in results.items() if not one.passed
                }
            case e.TaskStarted() if event.child:
                self.members[event.child].lead = event.agent
            case e.WorktreeClosed():
                for one in self.members.values():
                    if one.tree == event.tree and not one.ending:
                        one.ending, one.is_homeless = event.ending, not event.is_kept
                        one.interrupted = False
                self.check_results.pop(event.tree, None)
            case e.AutocommitSet():
                self.autocommit = event.enabled
            case e.SessionSaved():
                self.sessions[self.session].name = event.name
            case e.SessionEntered():
                self.session, self.activity, self.check_results = event.session, [], {}
                self.sessions.setdefault(event.session, Session(active_at=event.at))
            case e.Pruned():
                for gone in map(self.members.__getitem__, event.agents):
                    gone.pruned = gone.cleared = True
                    gone.task, gone.context, gone.detail = gone.task[:200], "", ""
                    gone.touched, gone.shared_changes, gone.checklist = {}, [], []
                    gone.shared_paths = []
                    gone.unread, gone.loose_ends, gone.images, gone.brief = [], [], [], None
                self.notes = [note for note in self.notes if note.agent not in event.agents]
            case e.PromptOpened():
                self.prompts[event.seq] = event
            case e.PromptClosed():
                self.prompts.pop(event.prompt, None)
            case e.Cleared():
                for alias in event.agents:
                    self.members[alias].cleared = True
                self.notes = [note for note in self.notes if note.agent not in event.agents]
                self.activity = [
                    change for change in self.activity if change.agent not in ("", *event.agents)
                ]
        if member := self.members.get(event.agent):
            member.apply(event)
            if member.is_live:
                member.session, self.sessions[self.session].active_at = self.session, event.at
        if isinstance(event, _ROSTER_EVENTS):
            vars(self).pop("_roster", None)

    @cached_property
    def _roster(self) -> _Roster:
        """Every step and redraw asks for these, and must not pay for all the agents that ever ran."""
        listed = self.listed()
        ended = sorted((member.ended_at, member.alias) for member in listed if member.ended_at)
        earlier = {alias for _, alias in ended[:-RECENT_ENDINGS]}
        return _Roster(
            [member for member in self.members.values() if member.is_live],
            [member for member in listed if member.alias not in earlier],
        )

    def _end_verdicts(self, aliases: list[str]) -> None:
        for member in filter(None, map(self.members.get, aliases)):
            member.verification = self.members[member.lead or member.alias].verification = None

    def contracts(self, tree: str) -> list[e.ContractSet]:
        return [contract for contract in self.sessions[self.session].contracts if contract.tree == tree]

    def last_pass(self, tree: str, command: str) -> int:
        return self.check_results.get(tree, {}).get(command, CheckResult(False, 0)).last_pass

    def is_listed(self, member: Member) -> bool:
        return member.session == self.session and not member.cleared

    def listed(self) -> list[Member]:
        return list(filter(self.is_listed, self.members.values()))

    def listed_notes(self) -> list[e.NotePosted]:
        return [note for note in self.notes if self.members[note.agent].session == self.session]

    def live(self) -> list[Member]:
        return list(self._roster.live)

    def recent(self) -> list[Member]:
        """The listed agents that are at work, or among the last to have ended."""
        return list(self._roster.recent)

    def family(self, member: Member) -> list[Member]:
        """The agent that the human started, and all that came of it. Parents come before their children."""
        while elder := member.parent or member.lead:
            member = self.members[elder]
        found = {member.alias: member}
        for other in self.members.values():
            if (other.parent or other.lead) in found:
                found[other.alias] = other
        return list(found.values())

    def label(self, author: str) -> str:
        """An agent's name and alias. Other authors name themselves."""
        return self.members[author].label if author in self.members else author

    def is_deck_record(self, tree: str, path: str, author: str) -> bool:
        """Unlike an agent's own edit in a deck, that is no work to review. An implementer works elsewhere."""
        member = self.members.get(author)
        return is_in_deck(path) and (not member or member.role == PARTICIPANT or member.tree != tree)

    def find(self, name: str) -> Member:
        """By alias, or by name in any letter case; this session comes first, and then the newest."""
        wanted = name.strip().removeprefix("@").casefold()
        for member in [*reversed(self.listed()), *reversed(self.members.values())]:
            if wanted in (member.alias, member.name.casefold(), member.label.casefold()):
                return member
        known = ", ".join(member.label for member in self.listed()[-12:])
        raise ParallelError(
            f'There is no agent "{name}". ' + (f"There is: {known}." if known else "None has run.")
        )

    def overlaps(self) -> list[Overlap]:
        claimants = [member for member in self._roster.live if member.claims]
        found = {
            (max(ours, theirs, key=lambda path: (path != ".", len(path))), first.alias, second.alias): None
            for index, first in enumerate(claimants)
            for second in claimants[index + 1 :]
            if first.tree == second.tree
            for ours in first.claims
            for theirs in second.claims
            if is_within(ours, theirs) or is_within(theirs, ours)
        }
        return [Overlap(path, self.members[first], self.members[second]) for path, first, second in found]

    def claimants(self, tree: str, path: str) -> list[Member]:
        on_tree = (member for member in self._roster.live if member.claims and member.tree == tree)
        return [member for member in on_tree if any(is_within(path, claim) for claim in member.claims)]
