"""Paths inside a tree, and reading and replacing its files."""

import contextlib
import fnmatch
import os
import re
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from parallel_sidecar.errors import ParallelError

MAX_FILE_BYTES = 8 << 20
MAX_FILE_LINES = 1_000_000
"""A merge takes some 300 bytes for each line, however short."""
FILE_LIMIT = "8 MiB or a million lines"
_SCRATCH = re.compile(r"\.parallel-[0-9a-f]{16}\.tmp")
_SECRET_NAMES = (
    ".env .env.* *.env .envrc *.pem *.key *.p12 *.pfx *.jks *.keystore id_rsa id_dsa id_ecdsa id_ed25519 "
    ".netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials credentials credentials.json secrets.json "
    "secrets.y*ml secrets.toml *.tfvars *.tfstate"
)
_SECRET = re.compile("|".join(map(fnmatch.translate, _SECRET_NAMES.split())), re.IGNORECASE)
_BACKUP = re.compile(r"^#|[#~]$|\.(bak|backup|old|orig|save|sw[a-p])$", re.IGNORECASE)
_TEMPLATE = re.compile(r"\.(example|sample|template|dist)$", re.IGNORECASE)


class FileError(ParallelError):
    """A path is out of bounds, or its file cannot be read or written."""


class IsFolder(FileError):
    """A path names a folder."""


class TooLarge(FileError):
    """A file is beyond the limit."""


class Overtaken(FileError):
    """Another program wrote the file between the guard's check and its write."""


def is_secret(path: str) -> bool:
    name = _BACKUP.sub("", PurePosixPath(path).name)
    return bool(_SECRET.match(name)) and not _TEMPLATE.search(name)


def names_a_secret(text: str) -> bool:
    """Whether any word of a command or a call is such a file's name."""
    return any(map(is_secret, re.findall(r"[\w.~#-]+", text[:20_000])))


def scratch_name() -> str:
    return f".parallel-{secrets.token_hex(8)}.tmp"


def is_scratch(path: str) -> bool:
    return bool(_SCRATCH.fullmatch(path.rpartition("/")[2]))


def is_within(path: str, folder: str) -> bool:
    """Whether a path is `folder` or lies below it. The root is `.`."""
    return folder in (".", path) or path.startswith(folder + "/")


class Disk:
    """A tree's files, by their real path relative to its root."""

    def __init__(self, root: Path, private: list[Path]) -> None:
        self.root = root
        self.modes: dict[str, int] = {}
        """The permissions of the files that were read, so that a deleted one can be restored with them."""
        real = [folder.resolve() for folder in private]
        self._private = [str(folder.relative_to(root)) for folder in real if root in folder.parents]

    def resolve(self, name: str) -> str:
        """The one name of a file, with links followed. Refuses what agents may not reach."""
        if not name.strip() or not name.isprintable():
            raise FileError(f"{name!r} is not a usable path.")
        real = Path(os.path.realpath(self.root / name))
        if name.startswith("~/") or not real.is_relative_to(self.root):
            raise FileError(f"{name} leads outside the workspace. Use a path relative to its root.")
        path = str(real.relative_to(self.root))
        if self.is_private(path):
            raise FileError(f"{name} belongs to git or to Parallel itself, and is off limits.")
        return path

    def is_real(self, path: str) -> bool:
        """Whether `resolve` would leave the path as it is."""
        try:
            return self.resolve(path) == path
        except FileError:
            return False

    def is_private(self, path: str) -> bool:
        return ".git" in path.lower().split("/") or any(is_within(path, folder) for folder in self._private)

    def read(self, path: str) -> bytes | None:
        """None if there is no such file."""
        with _explained(path, "read"):
            try:
                found = os.lstat(self.root / path)
            except (FileNotFoundError, NotADirectoryError):
                return None
            if stat.S_ISDIR(found.st_mode):
                raise IsFolder(f"{path} is a folder, not a file.")
            if not stat.S_ISREG(found.st_mode):
                raise FileError(f"{path} is not a regular file.")
            _check_size(path, found.st_size)
            self.modes[path] = stat.S_IMODE(found.st_mode)
            _check_lines(path, content := (self.root / path).read_bytes())
            return content

    def is_too_large(self, path: str) -> bool:
        """By its bytes alone."""
        with contextlib.suppress(OSError):
            return os.lstat(self.root / path).st_size > MAX_FILE_BYTES
        return False

    def mtime(self, path: str) -> int | None:
        with contextlib.suppress(OSError):
            return (self.root / path).stat().st_mtime_ns
        return None

    @contextlib.contextmanager
    def staged(
        self, path: str, expected: bytes | None, content: bytes | None, mode: int | None = None
    ) -> Iterator[Callable[[], None]]:
        """Does the slow part of a write or deletion, and yields the function that makes it happen."""
        file = self.root / path
        scratch = file.with_name(scratch_name())

        def finish() -> None:
            if self.read(path) != expected:
                raise Overtaken(f"Another program keeps writing {path}. Try again in a moment.")
            if content is None:
                file.unlink()
            elif expected is not None and file.stat().st_nlink > 1:
                with file.open("r+b") as stream:  # A rename would cut the other hard links off.
                    stream.write(content)
                    stream.truncate()
            else:
                scratch.replace(file)

        with _explained(path, "written"):
            try:
                if content is not None:
                    _check_size(path, len(content))
                    _check_lines(path, content)
                    _prepare(scratch, file, content)
                    if mode:
                        scratch.chmod(mode)
                yield finish
            finally:
                with contextlib.suppress(OSError):
                    scratch.unlink()

    def move(self, path: str, to: str) -> None:
        with _explained(path, f"moved to {to}"):
            (self.root / to).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).rename(self.root / to)


def _prepare(scratch: Path, file: Path, content: bytes) -> None:
    exists = file.exists()
    if exists and not os.access(file, os.W_OK):
        raise FileError(f"{file.name} is read-only.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with open(
        os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if exists else 0o666), "wb"
    ) as stream:
        stream.write(content)
    if exists:
        found = file.stat()
        with contextlib.suppress(PermissionError):
            os.chown(scratch, found.st_uid, found.st_gid)
        shutil.copystat(file, scratch)
        os.utime(scratch)


def _check_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(f"{path} has {size:,} bytes; the limit is 8 MiB. Use search or a command on it.")


def has_too_many_lines(content: bytes) -> bool:
    if len(content) <= MAX_FILE_LINES:
        return False
    return content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n") > MAX_FILE_LINES


def _check_lines(path: str, content: bytes) -> None:
    if has_too_many_lines(content):
        raise TooLarge(
            f"{path} has more than a million lines, which is the limit. Use search or a command on it."
        )


@contextlib.contextmanager
def _explained(path: str, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"{path} cannot be {verb}: {error.strerror}.") from error
