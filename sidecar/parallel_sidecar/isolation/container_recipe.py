"""The project's Dockerfile and the files that it copies: what the human agrees to, and all a build sees."""

import contextlib
import fnmatch
import hashlib
import json
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.tree.disk import is_secret

DOCKERFILE = ".parallel-code/Dockerfile"
MAX_DOCKERFILE_BYTES, MAX_SOURCES = 64 << 10, 500
MAX_CONTEXT_BYTES, MAX_CONTEXT_FILES = 512 << 20, 50_000
_IGNORE_FILES = (".dockerignore", ".containerignore", f"{DOCKERFILE}.dockerignore")


class Recipe(NamedTuple):
    fingerprint: str
    text: str
    files: list[str]
    """The build context, beside the Dockerfile."""


def read_recipe(root: Path, listed: Iterable[str]) -> Recipe:
    """`listed` are the files that git does not ignore."""
    try:
        content = _dockerfile(root)
        text = content.decode("utf-8-sig", "replace")
        if len(sources := set(_sources(text))) > MAX_SOURCES:
            raise ParallelError(f"{DOCKERFILE} copies more than {MAX_SOURCES} paths, which is the limit.")
        wanted = re.compile("|".join(map(_pattern, (*_IGNORE_FILES, *sources))))
        files = sorted(path for path in set(listed) if wanted.match(path) and _may_be_copied(root, path))
        size = sum((root / path).lstat().st_size for path in files)
        if len(files) > MAX_CONTEXT_FILES or size > MAX_CONTEXT_BYTES:
            raise ParallelError(
                f"{DOCKERFILE} copies more than {MAX_CONTEXT_FILES:,} files or {MAX_CONTEXT_BYTES >> 20} MiB,"
                " which is the limit. The worktree is mounted, so it need not be copied."
            )
        facts = [hashlib.sha256(content).hexdigest(), *((path, _identity(root / path)) for path in files)]
    except OSError as error:
        raise ParallelError(f"{error.filename} cannot be read: {error.strerror}.") from None
    return Recipe(hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32], text, files)


def store(recipe: Recipe, root: Path, place: Path) -> None:
    """Copies it to a folder that no agent and no pull changes."""
    if place.is_dir():
        return
    try:
        place.parent.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=place.parent, prefix=".") as scratch:
            copy = Path(scratch, "context").resolve()
            for path in (DOCKERFILE, *recipe.files):
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(root / path, copy / path, follow_symlinks=path == DOCKERFILE)
            if read_recipe(copy, recipe.files) != recipe:
                raise ParallelError(f"{DOCKERFILE} or a file that it copies has just changed. Look again.")
            copy.rename(place)
    except OSError as error:
        raise ParallelError(f"The container's files cannot be kept: {error}") from None


def _dockerfile(root: Path) -> bytes:
    file = Path(os.path.realpath(root / DOCKERFILE))
    if not file.is_relative_to(root) or not file.is_file():
        raise ParallelError(f"{DOCKERFILE} is not a file of this project.")
    if file.stat().st_size > MAX_DOCKERFILE_BYTES:
        raise ParallelError(
            f"{DOCKERFILE} is larger than {MAX_DOCKERFILE_BYTES >> 10} KiB, which is the limit."
        )
    return file.read_bytes()


def _sources(text: str) -> Iterator[str]:
    """Whatever this misses is absent from the build, so it can fail one but cannot slip past the human."""
    lines = [line for line in re.split(r"\r?\n", text) if line.strip() and not line.lstrip().startswith("#")]
    for line in re.sub(r"\\[ \t]*\n", "", "\n".join(lines)).split("\n"):
        if not (found := re.match(r"\s*(COPY|ADD|RUN)\s+((?:--\S+\s+)*)(.*)", line, re.IGNORECASE)):
            continue
        flags, rest = found[2].split(), found[3]
        if found[1].upper() == "RUN":
            for mount in (flag.removeprefix("--mount=") for flag in flags if flag.startswith("--mount=")):
                options = dict(part.partition("=")[::2] for part in mount.split(","))
                if options.get("type", "bind") == "bind" and "from" not in options:
                    yield options.get("source") or options.get("src") or "."
        elif not any(flag.startswith("--from=") for flag in flags):
            yield from _words(rest)[:-1]


def _words(text: str) -> list[str]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(text), list):
            return list(map(str, listed))
    return [word.strip("\"'") for word in text.split()]


def _pattern(source: str) -> str:
    """For the file, or all below the folder. A variable may stand for anything."""
    path = posixpath.normpath("/" + re.sub(r"\$(\{[^}]*\}|\w+)|\*\*/", "*", source).lstrip("/"))[1:] or "*"
    return f"{fnmatch.translate(path)}|{fnmatch.translate(path + '/*')}"


def _may_be_copied(root: Path, path: str) -> bool:
    file = root / path
    is_in_place = os.path.realpath(file.parent) == str(file.parent)
    return (
        path != DOCKERFILE and not is_secret(path) and is_in_place and (file.is_symlink() or file.is_file())
    )


def _identity(file: Path) -> str:
    if file.is_symlink():
        return f"link {os.readlink(file)}"
    with file.open("rb") as stream:
        return f"{file.stat().st_mode & 0o100} {hashlib.file_digest(stream, 'sha256').hexdigest()}"
