"""Deliberations as the board shows them: one task for an idea, however many take turns at it."""

from typing import NamedTuple

from parallel_sidecar.deliberation.decks import Decks
from parallel_sidecar.isolation.tasks import Task
from parallel_sidecar.protocol.events import PromptOpened
from parallel_sidecar.team.board import Board, Member
from parallel_sidecar.team.deck import PARTICIPANT


class OpenIdea(NamedTuple):
    """It is under way, or has a question."""

    slug: str
    folder: str
    since: float
    progress: str = ""
    at_work: tuple[Member, ...] = ()
    question: PromptOpened | None = None


class Entry(NamedTuple):
    task: Task
    idea: OpenIdea | None = None


def open_ideas(decks: Decks, board: Board) -> list[OpenIdea]:
    if not (deliberations := decks.loaded):
        return []
    found = {
        slug: OpenIdea(
            slug, folder, sitting.began_at, errand.progress, tuple(board.members[a] for a in sitting.at_work)
        )
        for (folder, slug), (sitting, errand) in deliberations.drives.items()
    }
    for (folder, slug), number in deliberations.questions.open.items():
        if prompt := board.prompts.get(number):
            found[slug] = OpenIdea(slug, folder, prompt.at, question=prompt)
    return list(found.values())


def with_ideas(tasks: list[Task], ideas: list[OpenIdea]) -> list[Entry]:
    """An idea takes the place of its participants, and is its worktree's task once it has one."""
    entries = {task.id: Entry(task) for task in tasks if task.worktree or task.members[0].role != PARTICIPANT}
    for idea in ideas:
        task = next((one for one in tasks if _builds(one, idea)), None)
        name = f"idea:{idea.slug}" if idea.slug in entries else idea.slug
        task = task or Task(name, "Deliberation", None, [])
        outside = [member for member in idea.at_work if not (task.worktree and member.tree == task.tree)]
        entries[task.id] = Entry(task._replace(members=[*task.members, *outside]), idea)
    return list(entries.values())


def _builds(task: Task, idea: OpenIdea) -> bool:
    if not task.worktree or task.worktree.closed or task.tree == idea.folder:
        return False
    return task.worktree.branch == f"feature/{idea.slug}" or any(m.tree == task.tree for m in idea.at_work)
