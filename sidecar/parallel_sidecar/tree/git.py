"""Everything that Parallel asks of git. It only reads, and takes no lock."""

import asyncio
import contextlib
import hashlib
import os
import subprocess
import threading
import time
from collections import ChainMap
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import git

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.address import Checkout, find_checkout
from parallel_sidecar.tree.disk import MAX_FILE_BYTES, has_too_many_lines
from parallel_sidecar.tree.past import Past
from parallel_sidecar.tree.search import Search

MAX_OUTPUT_BYTES = 32 << 20
TIMEOUT_SECONDS = 60
_FEW_PATHS = 20
DEPENDENCIES = ("node_modules", ".venv", "venv", "vendor")
_OPERATIONS = {"MERGE_HEAD": "merge", "rebase-merge": "rebase", "rebase-apply": "rebase"}


class GitError(ParallelError):
    """Git refused."""


class Head(NamedTuple):
    commit: str | None = None
    branch: str = ""
    operation: str = ""

    @property
    def position(self) -> str:
        """Changes with a switch of branch, a merge or a rebase, and not with a commit."""
        place = f"branch {self.branch}" if self.branch else "a detached HEAD"
        return f"a {self.operation} on {place}" if self.operation else place


class _Program(git.Git):
    def _parse_object_header(self, header_line: str | bytes) -> tuple[str, str, int]:
        """GitPython's own refuses the ids of a SHA-256 repository."""
        name, kind, size = os.fsdecode(header_line).split()
        return name, kind, int(size)  # A ValueError says that there is no such object.


class Git:
    """A folder without a repository borrows an empty one, so that ignore rules and search work alike."""

    def __init__(self, root: Path, checkout: Checkout | None, spare_git_dir: Path) -> None:
        self.root, self.checkout = root, checkout
        self._git = _Program(root)
        self.past = Past(self._run)
        self.search = Search(root, self._execute, self.files).find
        self._spare = spare_git_dir
        self._objects = threading.Lock()
        self._converts = False
        self._listed: ChainMap[str, str] = ChainMap()
        """The id of a file's object by `commit:path`, which is empty if there is no such file."""
        self._head: tuple[object, Head] = (None, Head())

    async def open(self) -> None:
        self._git.update_environment(GIT_OPTIONAL_LOCKS="0", GIT_NO_LAZY_FETCH="1")
        settings = {"core.fsmonitor": "false", "core.quotePath": "false"}
        settings["core.bigFileThreshold"] = str(MAX_FILE_BYTES)  # A diff does not load a larger one.
        if self.checkout:  # If its `.git` is deleted, a repository further up must not stand in.
            self._git.update_environment(GIT_CEILING_DIRECTORIES=str(self.checkout.root.parent))
        else:
            if not self._spare.exists():
                await self._run("init", "--quiet", "--bare", "--template=", str(self._spare))
            self._git.update_environment(GIT_DIR=str(self._spare), GIT_WORK_TREE=str(self.root))
        # Comparing files would run the filter programs that the repository's own config names.
        for name in _names(await self._run("config", "--local", "--includes", "--name-only", "-z", "--list")):
            if name.startswith("filter."):
                settings[name] = ""
        self._git.update_environment(GIT_CONFIG_COUNT=str(len(settings)))
        for number, (name, value) in enumerate(settings.items()):
            self._git.update_environment(
                **{f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
            )

        line_ends = await self._run("config", "--get-regexp", r"^core\.(autocrlf|eol)$", "true|crlf")
        rules = ("-E", "eol=crlf|filter=|ident|working-tree-encoding", "--", ":(glob)**/.gitattributes")
        self._converts = bool(line_ends or await self._run("grep", "-l", *rules))

    def close(self) -> None:
        with self._objects:
            self._git.clear_cache()

    async def version(self) -> tuple[int, ...]:
        return await asyncio.to_thread(lambda: self._git.version_info)

    async def head(self) -> Head:
        """Costs a few `stat` calls while nothing has moved, so it can be asked before every write."""
        if not self.checkout:
            return Head()
        _, git_dir, common_dir = self.checkout
        shared = ("refs/heads/" + self._head[1].branch, "packed-refs", "reftable")
        watched = [f"{git_dir}/{name}" for name in ("HEAD", "reftable", *_OPERATIONS)]
        watched += [f"{common_dir}/{name}" for name in shared]
        stamp = list(map(_stamp, watched))
        if stamp != self._head[0]:
            commit, branch = await asyncio.gather(
                self._run("rev-parse", "--quiet", "--verify", "HEAD"),
                self._run("symbolic-ref", "--quiet", "HEAD"),
            )
            operation = next((name for mark, name in _OPERATIONS.items() if (git_dir / mark).exists()), "")
            name = branch.decode(errors="replace").strip().removeprefix("refs/heads/")
            self._head = stamp, Head(commit.decode().strip() or None, name, operation)
        return self._head[1]

    def has_locked_index(self, within_seconds: float) -> bool:
        """Whether some git command is at work on the tree. An older lock is taken for a forgotten one."""
        lock = _stamp(f"{self.checkout.git_dir}/index.lock") if self.checkout else None
        return lock is not None and time.time() - lock[1] / 1e9 < within_seconds

    @contextlib.asynccontextmanager
    async def expecting(self, paths: Collection[str], commits: Collection[str | None]) -> AsyncIterator[None]:
        """Looks many files up at once, so that asking for one of them seldom needs git within the block."""
        listed: dict[str, str] = {}
        names = [f"{commit}:{path}" for commit in commits if commit for path in paths]
        if len(paths) > _FEW_PATHS and names:
            with contextlib.suppress(GitError):
                feed = b"".join(os.fsencode(name) + b"\n" for name in names)
                rows = (await self._run("cat-file", "--batch-check", feed=feed)).splitlines()
                for name, row in zip(names, rows, strict=True):
                    found = row.decode(errors="replace").split(" ")
                    listed[name] = found[0] if found[-2] == "blob" and found[-1].isdigit() else ""
        self._listed.maps.append(listed)
        try:
            yield
        finally:
            self._listed.maps = [other for other in self._listed.maps if other is not listed]

    async def committed(self, path: str) -> bytes | None:
        """A file's content at HEAD."""
        commit = (await self.head()).commit
        if not commit or self._listed.get(f"{commit}:{path}") == "":
            return None
        return await asyncio.to_thread(self._blob, f"{commit}:{path}")

    async def checked_out(self, path: str, commit: str | None, like: bytes | None) -> bytes | None:
        """A file as git would write it from a commit. `like` spares the conversion if it is the stored
        content.
        """
        if (listed := self._listed.get(f"{commit}:{path}")) == "":
            return None
        if listed and like is not None and is_object(like, listed):
            return like
        content = await asyncio.to_thread(self._blob, f"{commit}:{path}") if commit else None
        if content and content != like and self._converts:
            return await self._run("cat-file", "--filters", f"{commit}:{path}")
        return content

    async def has_just_committed(self) -> bool:
        """Whether HEAD last moved by a commit made here."""
        with contextlib.suppress(GitError):
            return (await self._run("log", "--walk-reflogs", "-1", "--format=%gs")).startswith(b"commit")
        return False

    async def hidden_from_status(self) -> list[str]:
        """Files marked skip-worktree or assume-unchanged, which may hold local edits all the same."""
        rows = _names(await self._run("ls-files", "-v", "-z"))
        return [row[2:] for row in rows if row[0] != "H" and (self.root / row[2:]).exists()]

    async def staged(self, path: str) -> bytes | None:
        with contextlib.suppress(GitError):
            return await self._run("cat-file", "--filters", f":0:{path}")
        return None

    async def has(self, path: str, commit: str | None) -> bool:
        """Whether a commit has a file, of whatever size."""
        if (listed := self._listed.get(f"{commit}:{path}")) is not None:
            return bool(listed)
        return bool(commit) and await asyncio.to_thread(self._is_file, f"{commit}:{path}")

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        """A ValueError means that there is no such object."""
        try:
            with self._objects, contextlib.suppress(ValueError):
                yield
        except BrokenPipeError:
            self._git.clear_cache()  # The next call starts a new reader.
            raise GitError(f"Git cannot read {self.root}. Was the folder deleted?") from None

    def _is_file(self, name: str) -> bool:
        with self._reading():
            return self._git.get_object_header(name)[1] == "blob"
        return False

    def _blob(self, name: str) -> bytes | None:
        with self._reading():
            _, kind, size = self._git.get_object_header(name)
            if kind == "blob" and size <= MAX_FILE_BYTES:
                content = self._git.get_object_data(name)[3]
                return None if has_too_many_lines(content) else content
        return None

    async def uncommitted(self) -> dict[str, str]:
        """Each path that differs from HEAD, with its two status letters; `??` is untracked."""
        return await self.status(self.root, ())

    async def status(
        self, folder: Path, pathspecs: Sequence[str], *, ignored: bool = False
    ) -> dict[str, str]:
        """As `uncommitted`, for pathspecs from a folder. An ignored file or folder has `!!`."""
        flags = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"]
        flags += ["--ignored=matching"] * ignored
        output = await self._run("-C", str(folder), "status", *flags, "--", *pathspecs)
        return {entry[3:]: entry[:2] for entry in _names(output)}

    async def stashes(self) -> list[str]:
        return (await self._run("stash", "list", "--format=%H %gs")).decode(errors="replace").splitlines()

    async def committed_mode(self, path: str) -> int | None:
        commit = (await self.head()).commit
        entry = await self._run("ls-tree", commit, "--", f":(literal){path}") if commit else b""
        return 0o755 if entry.startswith(b"100755") else None

    async def command_settings(self, env: Mapping[str, str]) -> dict[str, str]:
        """The aliases and autostash settings that git would have in an environment."""
        homes = {name: env[name] for name in ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL") if name in env}
        wanted = ("config", "-z", "--get-regexp", r"^alias\.|\.autostash$")
        output = await asyncio.to_thread(self._execute, wanted, b"", MAX_OUTPUT_BYTES, homes)
        return {key: value or "true" for key, _, value in (entry.partition("\n") for entry in _names(output))}

    async def export(self, commit: str, folder: Path) -> None:
        """Copies a commit's files to a new folder, with links to the installed dependencies of this tree."""
        index = {"GIT_INDEX_FILE": f"{folder}.index"}
        for arguments in (("read-tree", commit), ("checkout-index", "--all", f"--prefix={folder}/")):
            await asyncio.to_thread(self._execute, arguments, b"", MAX_OUTPUT_BYTES, index)
        await self.link_dependencies(folder)

    async def link_dependencies(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for path, letters in (await self.status(self.root, (), ignored=True)).items():
            if letters == "!!" and Path(path).name in DEPENDENCIES:
                with contextlib.suppress(OSError):
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / path).symlink_to(self.root / path)

    async def patch(
        self, base: str | None = None, commit: str | None = None, without: Collection[str] = ()
    ) -> str:
        """From `base` or HEAD, to `commit` or the tracked files. It is cut at `MAX_OUTPUT_BYTES`."""
        return (await self._diff(base, commit, without, "-p")).decode(errors="replace")

    async def patched_paths(
        self, base: str | None, commit: str | None, without: Collection[str]
    ) -> list[str]:
        """Not by --name-only, which lists a file that was only touched."""
        rows = _names(await self._diff(base, commit, without, "--numstat", "-z"))
        return [row.split("\t", 2)[2] for row in rows]

    async def large_arrivals_and_departures(self, base: str | None, commit: str | None) -> list[str]:
        """Of a patch. Git loads a file that is added or deleted, however large."""

        def is_large(facts: str) -> bool:
            with self._objects, contextlib.suppress(ValueError):
                blob = max(facts.split()[2:4])  # The other side is all zeros.
                return self._git.get_object_header(blob)[2] > MAX_FILE_BYTES
            return False

        rows = _names(await self._diff(base, commit, (), "--raw", "-z", "--diff-filter=AD"))
        pairs = zip(rows[::2], rows[1::2], strict=False)
        return await asyncio.to_thread(lambda: [path for facts, path in pairs if is_large(facts)])

    async def _diff(
        self, base: str | None, commit: str | None, without: Collection[str], *form: str
    ) -> bytes:
        """Plumbing, because `git diff` refreshes the index."""
        flags = (*form, "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
        places = ("--", *(f":(literal,exclude){path}" for path in without))
        if commit:
            return await self._run(
                "diff-tree", "-r", "--root", "--no-commit-id", *flags, *filter(None, [base]), commit, *places
            )
        base = base or (await self.head()).commit
        return await self._run("diff-index", *flags, base, *places) if base else b""

    async def ignored(self, paths: Collection[str]) -> set[str]:
        return await asyncio.to_thread(self._ignored, paths, (await self.head()).commit) if paths else set()

    def _ignored(self, paths: Collection[str], commit: str | None) -> set[str]:
        """The index is asked last, since reading it costs what the repository is large."""
        if commit and len(paths) <= _FEW_PATHS:
            paths = [path for path in paths if not self._is_file(f"{commit}:{path}")]
        matched = self._check_ignore(paths, "--no-index")
        # Git refuses to look a submodule's files up in the index, so those are matched by rule alone.
        folders = {folder: self.inner_root(folder + "/.") for folder in set(map(_folder_of, matched))}
        inner = {path for path in matched if folders[_folder_of(path)]}
        return inner | self._check_ignore(matched - inner)

    def _check_ignore(self, paths: Collection[str], *flags: str) -> set[str]:
        if not (names := b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)):
            return set()
        output = self._execute(("check-ignore", *flags, "--stdin", "-z"), names, MAX_OUTPUT_BYTES)
        return {name[2:] for name in _names(output)}

    async def files(self, folder: str) -> list[str]:
        """What is below a folder and not ignored. A repository inside it counts as one entry."""
        inner = self.inner_root(folder + "/.")
        base = self.root / (inner or ".")
        place = ("--git-dir", str(base / ".git"), "--work-tree", str(base), "-C", str(base)) if inner else ()
        wanted = f":(literal){(self.root / folder).relative_to(base)}"
        found = await self._run(*place, "ls-files", "-z", "-co", "--exclude-standard", "--", wanted)
        return sorted({f"{inner}/{name}" if inner else name for name in _names(found)})

    def inner_root(self, path: str) -> str | None:
        """The submodule or nested repository that holds a path, if one does."""
        found = find_checkout(self.root / os.path.dirname(path))
        return str(found.root.relative_to(self.root)) if found and self.root in found.root.parents else None

    async def _run(self, *arguments: str, feed: bytes = b"", limit: int = MAX_OUTPUT_BYTES) -> bytes:
        """Output is cut at `limit`. Exit code 1 is git's "none", and no error."""
        return await asyncio.to_thread(self._execute, arguments, feed, limit)

    def _execute(
        self,
        arguments: Sequence[str],
        feed: bytes,
        limit: int,
        env: Mapping[str, str] | None = None,
        read: Callable[[IO[bytes], int], bytes] = lambda stream, limit: stream.read(limit),
    ) -> bytes:
        try:
            handle = self._git.execute(["git", *arguments], as_process=True, istream=subprocess.PIPE, env=env)
        except git.GitCommandNotFound as error:
            raise GitError(f"git cannot be run in {self.root}. Does the folder still exist?") from error
        process = handle.proc
        assert process and process.stdout and process.stderr
        watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
        watchdog.start()
        with process:
            if feed:
                output, complaint = process.communicate(feed)
            else:
                output = read(process.stdout, limit)
                if len(output) == limit:
                    process.kill()
                complaint = process.stderr.read()
        watchdog.cancel()
        if process.returncode not in (0, 1) and len(output) < limit:
            cause = complaint.decode(errors="replace").strip() or f"no answer in {TIMEOUT_SECONDS} s"
            raise GitError(f"git: {cause.removeprefix('fatal: ')}")
        return bytes(output)


def _names(output: bytes) -> list[str]:
    return output.decode(errors="replace").split("\0")[:-1]


def is_object(content: bytes, name: str) -> bool:
    stored = b"blob %d\0%s" % (len(content), content)
    return hashlib.new("sha1" if len(name) == 40 else "sha256", stored).hexdigest() == name


def _folder_of(path: str) -> str:
    return os.path.dirname(path) or "."


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        found = os.stat(file)
    except OSError:
        return None
    return found.st_ino, found.st_ctime_ns
