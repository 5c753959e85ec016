"""A scripted `docker` or `podman`. It isolates nothing: its "container" is a set of this machine's processes.

It takes only flags that the real help of Docker 28.2 or Podman 4.3 lists. As with the real ones, a command
has its own session and the image's environment, and killing the client does not end it.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

name, state, *words = sys.argv[1:]
state = Path(state)
IMAGE_ENV = {"PATH": os.defpath, "IN_THE_IMAGE": "yes"}


def parse(switches, options, podman_only=""):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in switches.split():
        parser.add_argument(f"--{flag}", action="store_true")
    for flag in (options + f" {podman_only}" * (name == "podman")).split():
        parser.add_argument(f"--{flag}", action="append")
    parser.add_argument("rest", nargs=argparse.REMAINDER)
    return parser.parse_args(words[1:])


def note(**facts):
    with (state / "calls").open("a") as log:
        print(json.dumps({"verb": words[0], **facts}), file=log)


def inside(container, command, folder):
    process = subprocess.Popen(command, cwd=folder, env=IMAGE_ENV, start_new_session=True)
    with container.open("a") as groups:
        print(process.pid, file=groups)
    return process.wait() % 256


def remove(container):
    with contextlib.suppress(FileNotFoundError):
        for group in container.read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(int(group), signal.SIGKILL)
        container.unlink()


match words:
    case ["--version"]:
        print("podman version 4.3.1" if name == "podman" else "Docker version 28.2.2, build e6534b4")
    case ["info", "--format", "{{.Host.Security.Rootless}}"] if name == "podman":
        print("true")
    case ["info", "--format", "{{.SecurityOptions}}"] if name == "docker":
        if (state / "down").exists():
            sys.exit("Cannot connect to the Docker daemon")
        print("[name=seccomp,profile=builtin name=cgroupns]")
    case ["image", "ls", "--quiet", image]:
        print("0123456789ab" * (state / f"image-{image[-32:]}").exists())
    case ["build", *_]:
        given = parse("force-rm", "tag file")
        text, context = Path(given.file[0]).read_text(), Path(*given.rest)
        note(text=text, context=sorted(str(file) for file in context.rglob("*") if file.is_file()))
        if "RUN false" in text:
            sys.exit("The command '/bin/sh -c false' returned a non-zero code: 1")
        (state / f"image-{given.tag[0][-32:]}").touch()
    case ["run", *_]:
        options = "pull name user cap-drop security-opt mount entrypoint"
        given = parse("rm interactive no-healthcheck", options, "http-proxy userns")
        note(**vars(given))
        assert (state / f"image-{given.rest[0][-32:]}").exists()
        inside(state / f"container-{given.name[0]}", given.entrypoint + given.rest[1:], "/")
        remove(state / f"container-{given.name[0]}")
    case ["exec", *_]:
        given = parse("interactive", "workdir")
        if not (container := state / f"container-{given.rest[0]}").exists():
            sys.exit("No such container")
        sys.exit(inside(container, given.rest[1:], given.workdir[0]))
    case ["rm", *_]:
        remove(state / f"container-{parse('force volumes', '', 'time').rest[0]}")
    case _:
        sys.exit(f"unknown command: {words}")
