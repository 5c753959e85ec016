"""Commits given contents through an index of their own, so that staged and unstaged work stays as it is."""

import asyncio
import hashlib
import os
import shutil
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.protocol.address import Checkout
from parallel_sidecar.tree.git import GitError
from parallel_sidecar.tree.hunks import overlaps, regions, spliced
from parallel_sidecar.tree.text import byte_lines, is_binary
from parallel_sidecar.tree.writing_git import WritingGit, under_way


class Order(NamedTuple):
    parent: str | None
    files: Mapping[str, bytes | None]
    message: str
    mingled: Collection[str]
    """The files that hold uncommitted work which must stay out."""
    superseded: Collection[str | None]
    """The SHA-256 of earlier versions of what is committed. One that is staged gives way."""


class Committed(NamedTuple):
    commit: str
    altered: list[str]
    """The files that a hook changed in the commit."""


class _Entry(NamedTuple):
    mode: str
    blob: str


async def commit_files(checkout: Checkout, order: Order, env: Mapping[str, str]) -> Committed:
    """A failure leaves HEAD and the index as they were."""
    if busy := under_way(checkout):
        raise GitError(
            f"Nothing was committed: git is in the midst of something ({busy} exists). Finish that first."
        )
    with tempfile.TemporaryDirectory(prefix="parallel-commit-") as scratch:
        committing = _Committing(checkout, order, env, Path(scratch))
        work = asyncio.ensure_future(asyncio.to_thread(committing.commit))
        try:
            return await asyncio.shield(work)
        finally:
            await asyncio.wait([work])  # Once begun, it is finished or rolled back.


class _Committing:
    def __init__(self, checkout: Checkout, order: Order, env: Mapping[str, str], scratch: Path) -> None:
        self._checkout, self._parent, self._scratch = checkout, order.parent, scratch
        self._git = WritingGit(checkout.root, env, "Nothing was committed: ").call
        self._order = order
        self._own_index = {"GIT_INDEX_FILE": str(scratch / "index")}

    def commit(self) -> Committed:
        files, message = self._order.files, self._order.message
        if (self._checkout.git_dir / "index").exists():  # Its timestamps spare git from reading every file.
            shutil.copy2(self._checkout.git_dir / "index", self._scratch / "index")
        self._git(
            "read-tree", *(("--reset", self._parent) if self._parent else ("--empty",)), **self._own_index
        )
        old = self._entries(**self._own_index)
        self._set(
            {path: self._stored(path, content, old.get(path)) for path, content in files.items()},
            **self._own_index,
        )
        intended = self._entries(**self._own_index)
        (self._scratch / "message").write_text(message, encoding="utf-8")
        self._git("commit", "--quiet", "--file", str(self._scratch / "message"), **self._own_index)
        commit, *parents = self._git("rev-list", "--parents", "-1", "HEAD").decode().split()
        try:
            if parents != ([self._parent] if self._parent else []):
                raise GitError("Nothing was committed: HEAD moved meanwhile. Try again.")
            self._git("read-tree", commit, **self._own_index)
            new = self._entries(**self._own_index)
            for path in _differing(intended, new):
                if path in self._order.mingled and (
                    path not in new or new[path].blob == self._as_on_disk(path)
                ):
                    raise GitError(
                        f"Nothing was committed: a hook added all of {path}, with others' work in it."
                    )
            self._follow_in_the_index(old, new)
        except GitError:
            self._git("update-ref", *(("HEAD", parents[0]) if parents else ("-d", "HEAD")), commit)
            raise
        return Committed(commit, _differing(intended, new))

    def _follow_in_the_index(self, old: dict[str, _Entry], new: dict[str, _Entry]) -> None:
        """Otherwise the index would hold the commit's reversal, staged."""
        staged, updates = self._entries(), {}
        for path in _differing(old, new):
            base, ours, theirs = old.get(path), staged.get(path), new.get(path)
            if ours == base:
                updates[path] = theirs
            elif ours and theirs and ours != theirs:
                texts = [
                    self._git("cat-file", "blob", one.blob) if one else b"" for one in (base, ours, theirs)
                ]
                if hashlib.sha256(texts[1]).hexdigest() in self._order.superseded:
                    updates[path] = theirs
                elif not any(map(is_binary, texts)):
                    was, kept, added = map(byte_lines, texts)
                    edits = [
                        (r.ours, r.theirs.of(added))
                        for r in regions(was, kept, added, overlaps)
                        if r.outcome == "theirs"
                    ]
                    updates[path] = _Entry(
                        ours.mode, self._hash(b"".join(spliced(kept, edits)), "--no-filters")
                    )
        self._set(updates)

    def _stored(self, path: str, content: bytes | None, old: _Entry | None) -> _Entry | None:
        if content is None:
            return None
        file = self._checkout.root / path
        mode = old.mode if old else "100755" if file.exists() and file.stat().st_mode & 0o100 else "100644"
        return _Entry(mode, self._hash(content, f"--path={path}"))

    def _as_on_disk(self, path: str) -> str:
        is_there = (self._checkout.root / path).is_file()
        return self._git("hash-object", "--", path).decode().strip() if is_there else ""

    def _hash(self, content: bytes, how: str) -> str:
        return self._git("hash-object", "-w", how, "--stdin", feed=content).decode().strip()

    def _entries(self, **index: str) -> dict[str, _Entry]:
        rows = (
            row.split("\t", 1)
            for row in os.fsdecode(self._git("ls-files", "--stage", "-z", **index)).split("\0")[:-1]
        )
        return {path: _Entry(*facts.split()[:2]) for facts, path in rows}

    def _set(self, entries: Mapping[str, _Entry | None], **index: str) -> None:
        nothing = _Entry("0", "0" * len(self._parent or self._hash(b"", "--no-filters")))
        rows = "".join(f"{' '.join(entry or nothing)}\t{path}\0" for path, entry in entries.items())
        self._git("update-index", "-z", "--index-info", feed=os.fsencode(rows), **index)


def _differing(one: dict[str, _Entry], other: dict[str, _Entry]) -> list[str]:
    return sorted(path for path in one.keys() | other.keys() if one.get(path) != other.get(path))
