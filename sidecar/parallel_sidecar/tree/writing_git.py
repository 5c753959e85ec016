"""Git as the human would run it: it writes, and the repository's hooks, filters and signing apply."""

import asyncio
import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import git

from parallel_sidecar.protocol.address import Checkout
from parallel_sidecar.protocol.text import clip, without_escapes
from parallel_sidecar.tree.git import MAX_OUTPUT_BYTES, GitError

HOOK_SECONDS = 600
_UNDER_WAY = ("index.lock", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class GitFailed(GitError):
    def __init__(self, text: str, code: int, output: bytes) -> None:
        super().__init__(text)
        self.code, self.output = code, output


def under_way(checkout: Checkout) -> str:
    """The file by which git shows that it is in the midst of something, if it is."""
    return next((name for name in _UNDER_WAY if (checkout.git_dir / name).exists()), "")


def as_feed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class WritingGit:
    def __init__(self, folder: Path, env: Mapping[str, str], prefix: str = "") -> None:
        """`prefix` opens the message of a failure."""
        self.folder, self.env, self._prefix = folder, env, prefix

    def without_hooks(self) -> "WritingGit":
        """For looking and for bookkeeping. With `core.hooksPath`, an agent can write a hook."""
        settings = f"{self.env.get('GIT_CONFIG_PARAMETERS', '')} 'core.hooksPath={os.devnull}'".lstrip()
        quiet = {"GIT_CONFIG_PARAMETERS": f"{settings} 'core.fsmonitor=false'", "GIT_OPTIONAL_LOCKS": "0"}
        return WritingGit(self.folder, {**self.env, **quiet}, self._prefix)

    async def run(self, *arguments: str, **variables: str) -> str:
        return await self.fed(b"", *arguments, **variables)

    async def fed(self, feed: bytes, /, *arguments: str, **variables: str) -> str:
        output = await asyncio.to_thread(self.call, *arguments, feed=feed, **variables)
        return os.fsdecode(output).removesuffix("\n")

    async def names(self, *arguments: str, **variables: str) -> list[str]:
        """For a command that is given `-z`."""
        return (await self.run(*arguments, **variables)).split("\0")[:-1]

    async def ask(self, *arguments: str) -> str | None:
        """None for exit code 1, which is git's "no"."""
        try:
            return await self.run(*arguments)
        except GitFailed as failure:
            if failure.code != 1:
                raise
        return None

    async def commit_of(self, revision: str) -> str | None:
        return await self.ask("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}")

    async def holds(self, commit: str, ancestor: str) -> bool:
        return await self.ask("merge-base", "--is-ancestor", ancestor, commit) is not None

    def call(self, *arguments: str, feed: bytes | str = b"", **variables: str) -> bytes:
        # Hooks write to git's standard error. In a file, a job that one leaves running holds nothing up.
        with tempfile.TemporaryFile() as log:
            if not self.folder.is_dir():  # GitPython would run it in the sidecar's own folder instead.
                raise GitError(f"{self._prefix}{self.folder} does not exist any more.")
            handle = git.Git(self.folder).execute(
                ["/bin/sh", "-c", f'exec git "$@" 2>/dev/fd/{log.fileno()}', "git", *arguments],
                as_process=True,
                istream=subprocess.PIPE,
                env={**self.env, **variables},
                start_new_session=True,
                pass_fds=[log.fileno()],
            )
            process = handle.proc
            assert process
            with _within_limits(process.pid, log.fileno()) as passed:
                output, _ = process.communicate(feed)
            if process.returncode:
                log.seek(0)
                said = without_escapes((output + log.read(1 << 20)).decode(errors="replace")).strip()
                cause = f"was killed: {passed[0]}, which is the limit" if passed else "failed"
                text = f"{self._prefix}git {arguments[0]} {cause}.\n{clip(said, 4000)}".rstrip()
                raise GitFailed(text, process.returncode, output)
        return bytes(output)


@contextlib.contextmanager
def _within_limits(group: int, log: int) -> Iterator[list[str]]:
    """Kills git and its hooks at a limit, which the list then names."""
    passed: list[str] = []
    ended, deadline = threading.Event(), time.monotonic() + HOOK_SECONDS

    def watch() -> None:
        while not passed and not ended.wait(0.05):
            passed.extend(["its output passed 32 MiB"] * (os.fstat(log).st_size > MAX_OUTPUT_BYTES))
            passed.extend([f"it ran for {HOOK_SECONDS} s"] * (time.monotonic() > deadline))
        if passed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield passed
    finally:
        ended.set()
        watcher.join()
