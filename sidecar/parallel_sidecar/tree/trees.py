"""The working trees of one workspace. Each is opened when it is first needed."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.address import Address, find_checkout
from parallel_sidecar.tree.authorship import Authorship
from parallel_sidecar.tree.conflicts import Conflicts
from parallel_sidecar.tree.tree import Tree


class Trees:
    def __init__(
        self, address: Address, journal: Journal, authorship: Authorship, conflicts: Conflicts
    ) -> None:
        self.address, self._journal = address, journal
        self.authorship, self.conflicts = authorship, conflicts
        self.opened: dict[str, Tree] = {}
        self.on_open: list[Callable[[Tree], None]] = []
        self.on_close: list[Callable[[Tree], None]] = []
        self.before_use: list[Callable[[Path], None]] = []
        """Each raises if it knows why a folder cannot be used."""
        self._opening = asyncio.Lock()

    async def holding(self, folder: Path) -> Tree:
        self.require_usable(folder)
        checkout = find_checkout(folder)
        root = checkout.root if checkout else self.address.home
        ours = (
            Address(checkout.common_dir).key == self.address.key if checkout else folder.is_relative_to(root)
        )
        if not folder.is_dir() or not ours:
            raise ParallelError(f"{folder} is not a folder of this workspace any more.")
        async with self._opening:
            if not (tree := self.opened.get(str(root))):
                tree = Tree(root, self._journal, self.authorship, self.conflicts)
                await tree.open()
                self.opened[tree.id] = tree
                for listener in tuple(self.on_open):  # One may add another, which then sees to this tree.
                    listener(tree)
        return tree

    def require_usable(self, folder: Path) -> None:
        for check in self.before_use:
            check(folder)

    def close(self, root: str) -> None:
        if tree := self.opened.pop(root, None):
            for listener in self.on_close:
                listener(tree)
            tree.close()
