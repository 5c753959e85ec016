"""Docker and Podman: finding the one that answers, and the words that each needs."""

import csv
import io
import os
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.container_recipe import DOCKERFILE
from parallel_sidecar.protocol.text import indented
from parallel_sidecar.shell.programs import ProgramFailed, output_of
from parallel_sidecar.shell.reaper import Reaper
from parallel_sidecar.shell.run import Shell

BUILD_SECONDS = 3600
SHOWN_LINES = 15
NOWHERE = Path("/")


class Mount(NamedTuple):
    """It has the same path inside."""

    path: Path
    is_writable: bool

    @property
    def word(self) -> str:
        """Both engines read it as a row of CSV."""
        fields = ["type=bind", f"source={self.path.resolve()}", f"target={self.path}"]
        csv.writer(row := io.StringIO()).writerow(fields + ["readonly"] * (not self.is_writable))
        return row.getvalue().removesuffix("\r\n")


class Engine(NamedTuple):
    program: str
    is_podman: bool
    is_rootless: bool
    env: Mapping[str, str]
    """For the engine's own client. None of it enters a container."""

    @property
    def title(self) -> str:
        return "Podman" if self.is_podman else "Docker"

    async def has(self, image: str) -> bool:
        return bool(
            (await output_of([self.program, "image", "ls", "--quiet", image], self.env, NOWHERE)).strip()
        )

    async def build(
        self, image: str, context: Path, reaper: Reaper, on_output: Callable[[str], None]
    ) -> None:
        words = [self.program, "build", "--force-rm", "--tag", image, "--file", DOCKERFILE, "."]
        shell = Shell(self.env, (), reaper)
        try:
            ended = await shell.run(shlex.join(words), context, BUILD_SECONDS, on_output)
        finally:
            shell.close()
        if ended.code != 0:
            last = "\n".join(ended.output.strip().split("\n")[-SHOWN_LINES:])[-2000:]
            cause = f"exit code {ended.code}" if ended.code else ended.cause
            raise ParallelError(f"{self.title} could not build {DOCKERFILE} ({cause}):\n{indented(last, 2)}")

    def to_run(self, name: str, image: str, mounts: Sequence[Mount], script: str) -> list[str]:
        # Rootless Docker has no way to keep an id, but its root is the user outside.
        user = "0:0" if self.is_rootless and not self.is_podman else f"{os.getuid()}:{os.getgid()}"
        words = [self.program, "run", "--rm", "--interactive", "--pull=never", "--no-healthcheck"]
        words += [f"--name={name}", f"--user={user}", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
        words += ["--security-opt=label=disable"]  # Or SELinux would want the user's files relabelled.
        if self.is_podman:
            words += ["--http-proxy=false", *["--userns=keep-id"] * self.is_rootless]
        words += [f"--mount={mount.word}" for mount in mounts]
        return [*words, "--entrypoint=/bin/sh", image, "-c", script]

    def to_execute(self, name: str, folder: Path, script: str, *arguments: str) -> list[str]:
        words = [self.program, "exec", "--interactive", f"--workdir={folder}", name]
        return [*words, "/bin/sh", "-c", script, "sh", *arguments]

    async def remove(self, name: str) -> None:
        words = [self.program, "rm", "--force", "--volumes", *["--time=0"] * self.is_podman, name]
        await output_of(words, self.env, NOWHERE)


def installed(env: Mapping[str, str], root: Path) -> list[str]:
    """A program in the repository is none."""
    found = filter(None, (shutil.which(name, path=env.get("PATH", "")) for name in ("docker", "podman")))
    return [one for one in found if os.path.isabs(one) and not Path(one).resolve().is_relative_to(root)]


async def find_engine(env: Mapping[str, str], root: Path) -> Engine:
    problems = []
    for program in installed(env, root):
        try:
            # Podman is often installed under Docker's name.
            is_podman = b"podman" in (await output_of([program, "--version"], env, NOWHERE)).lower()
            wanted = "{{.Host.Security.Rootless}}" if is_podman else "{{.SecurityOptions}}"
            said = await output_of([program, "info", "--format", wanted], env, NOWHERE)
            return Engine(program, is_podman, (b"true" if is_podman else b"name=rootless") in said, env)
        except ProgramFailed as failure:
            problems.append(str(failure))
    raise ParallelError(" ".join(problems) or "Neither docker nor podman is on PATH.")
