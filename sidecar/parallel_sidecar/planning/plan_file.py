"""KANBAN.md in a tree."""

import functools
from collections.abc import Callable

from parallel_sidecar.planning.card_edits import NEW_FILE
from parallel_sidecar.planning.card_names import Names
from parallel_sidecar.planning.kanban import FILE, Plan
from parallel_sidecar.tree.tree import Tree


@functools.lru_cache(maxsize=2)  # Views and lenses ask at each change of any agent's state.
def read(content: bytes | None) -> Names:
    return Names(Plan(content or b""))


async def change(tree: Tree, edit: Callable[[Names], Plan], **author: object) -> None:
    """`edit` gets the file as it is at the moment of writing, or a new board if that is missing or blank."""

    def rewritten(content: bytes | None) -> bytes:
        names = read(content)
        return edit(read(NEW_FILE) if names.plan.is_blank else names).content

    await tree.editing.rewrite(FILE, rewritten, **author)
