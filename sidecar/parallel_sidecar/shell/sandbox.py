"""`"sandbox": "workspace"`: commands can write only to the tree, and cannot see Parallel's own files."""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.address import find_checkout, parallel_home, runtime_folder


class NoSandbox(ParallelError):
    def __init__(self, cause: str) -> None:
        super().__init__(f'Not run: "sandbox" is on, and {cause}. Tell the human.')
        self.cause = cause


def confine(
    root: Path, temporary: Path, state: Path, env: Mapping[str, str], readable: Sequence[Path] = ()
) -> list[str]:
    """The words that go before a command. Raises, having tried them, if they cannot confine it.

    `readable` are trees that it may read even if they lie among Parallel's own files.
    """
    checkout = find_checkout(root)
    writable = [root, *([checkout.common_dir] if checkout else [])]
    # Whatever is written to these would run outside the sandbox, at the human's next git command.
    frozen = [checkout.common_dir / name for name in ("hooks", "config")] if checkout else []
    if checkout and checkout.git_dir != checkout.common_dir:
        frozen += [root / ".git", checkout.git_dir / "commondir", checkout.git_dir / "config.worktree"]
    hidden = [parallel_home(env), state.parent.parent, runtime_folder()]
    hidden = list(dict.fromkeys(folder.resolve() for folder in hidden if folder.is_dir()))
    frozen += _inside(readable, hidden)
    name, wrap = ("sandbox-exec", _seatbelt) if sys.platform == "darwin" else ("bwrap", _bubblewrap)
    program = shutil.which(name, path=env.get("PATH", ""))
    if not program or Path(program).resolve().is_relative_to(root):
        raise NoSandbox(f"{name} is not installed")
    words = [program, *wrap(writable, frozen, hidden, temporary)]
    tried = subprocess.run(
        [*words, "/bin/sh", "-c", ":"], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if tried.returncode:
        cause = tried.stderr.decode(errors="replace").strip()
        raise NoSandbox(f"{name} does not work here ({cause})")
    return words


def _bubblewrap(
    writable: Sequence[Path], frozen: Sequence[Path], hidden: Sequence[Path], temporary: Path
) -> list[str]:
    # Without a process namespace of its own, /proc/<pid>/root would lead straight out.
    words = ["--unshare-pid", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    words += ["--bind", str(temporary), "/tmp", "--setenv", "TMPDIR", "/tmp"]
    words += _mounts("--bind", [temporary, *writable])
    words += [word for path in hidden for word in ("--tmpfs", str(path))]
    return [*words, *_mounts("--bind", _inside(writable, hidden)), *_mounts("--ro-bind-try", frozen), "--"]


def _mounts(flag: str, paths: Sequence[Path]) -> list[str]:
    return [word for path in paths for word in (flag, str(path), str(path))]


def _inside(paths: Sequence[Path], folders: Sequence[Path]) -> list[Path]:
    """A task's worktree lies among Parallel's own files."""
    return [path for path in paths if any(folder in path.parents for folder in folders)]


def _seatbelt(
    writable: Sequence[Path], frozen: Sequence[Path], hidden: Sequence[Path], temporary: Path
) -> list[str]:
    """The last rule that matches wins. Paths go in as parameters, so none needs quoting."""
    rules = [("allow file-write*", path) for path in (*writable, temporary, Path("/dev"))]
    rules += [("deny file-read* file-write*", path) for path in hidden]
    rules += [("allow file-read* file-write*", path) for path in _inside(writable, hidden)]
    rules += [(rule, path) for path in frozen for rule in ("allow file-read*", "deny file-write*")]
    profile = "(version 1)(allow default)(deny file-write*)"
    profile += "".join(f'({rule} (subpath (param "P{number}")))' for number, (rule, _) in enumerate(rules))
    values = [word for number, (_, path) in enumerate(rules) for word in ("-D", f"P{number}={path}")]
    return [*values, "-p", profile, "/usr/bin/env", f"TMPDIR={temporary}"]
