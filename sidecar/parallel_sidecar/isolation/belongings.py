"""Ignored files, which a new worktree lacks: linked or copied in from the main tree."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from parallel_sidecar.protocol.events import Bringing
from parallel_sidecar.tree.disk import is_secret
from parallel_sidecar.tree.git import DEPENDENCIES
from parallel_sidecar.tree.writing_git import WritingGit


async def ignored_in(git: WritingGit) -> list[str]:
    """A folder that is ignored as a whole is one entry."""
    flags = ("--porcelain", "-z", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
    rows = await git.without_hooks().names("status", "--untracked-files=normal", *flags)
    return [row[3:].rstrip("/") for row in rows if row.startswith("!!") and row.isprintable()]


def choice_for(path: str, saved: Mapping[str, Bringing]) -> Bringing | None:
    """A choice for a name holds at any depth, and one for a path wins."""
    tidy = {key.replace("\\", "/").removeprefix("./").strip("/"): how for key, how in saved.items()}
    return tidy.get(path) or tidy.get(PurePosixPath(path).name)


def undecided(ignored: Iterable[str], saved: Mapping[str, Bringing]) -> list[str]:
    """The names that are worth a question: installed dependencies, and local secrets."""
    names = {PurePosixPath(path).name for path in ignored if not choice_for(path, saved)}
    return sorted(name for name in names if name in DEPENDENCIES or is_secret(name))


def bring(root: Path, folder: Path, chosen: Mapping[str, Bringing]) -> list[str]:
    """Returns what went wrong. Links among copied files stay links."""
    problems = []
    for path, how in chosen.items():
        source, target = root / path, folder / path
        if os.path.lexists(target) or not target.parent.resolve().is_relative_to(folder):
            continue
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if how == "symlink":
                target.symlink_to(source)
            elif source.is_dir():
                shutil.copytree(source, target, symlinks=True)
            else:
                shutil.copy2(source, target)
        except OSError as error:
            problems.append(f"{path} did not come in: {error.strerror or 'some of it cannot be copied'}.")
    return problems


async def hide_links(git: WritingGit, common_dir: Path, chosen: Mapping[str, Bringing]) -> None:
    """A rule such as `node_modules/` matches no link, which git would then offer to commit."""
    links = [path for path, how in chosen.items() if how == "symlink"]
    if shown := [path for path in links if await git.ask("check-ignore", "--quiet", f"./{path}") is None]:
        (common_dir / "info").mkdir(exist_ok=True)
        with (common_dir / "info/exclude").open("a", encoding="utf-8") as rules:
            rules.write("".join("\n/" + re.sub(r"([*?[\\ ])", r"\\\1", path) for path in shown) + "\n")
