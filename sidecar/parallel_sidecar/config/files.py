"""Settings as JSON files that people also edit by hand, and that other programs share."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.outside_json import PastLimit, read_json

MAX_CONFIG_BYTES = 1 << 20
_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[][{},]|[^][{},"\s]+')

Json = dict[str, Any]
M = TypeVar("M", bound=BaseModel)


class ConfigError(ParallelError):
    """The settings are broken or incomplete."""


def read(file: Path, shape: type[M]) -> M:
    return _read(file, shape)[0]


def edit(file: Path, shape: type[BaseModel], change: Callable[[Json], None]) -> None:
    """Keeps all that `change` leaves, known or not. A broken file is reported, not replaced."""
    stored = _read(file, shape)[1]
    change(stored)
    replace_file(file.resolve(), json.dumps(stored, indent=2) + "\n")


def spelling(stored: Json, key: str) -> str:
    """How a key is written in the file, or would be."""
    return next((name for name in stored if name.strip().lower() == key.lower()), key)


def complaint(error: ValidationError) -> str:
    """Without the value, which may be a key."""
    fault = error.errors()[0]
    return "Input should be an object" if fault["type"] == "model_type" else fault["msg"]


def replace_file(file: Path, text: str) -> None:
    """Atomically, and readable by the owner alone."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as scratch:
            scratch.write(text)
            scratch.flush()
            os.fsync(scratch.fileno())
        os.replace(scratch.name, file)
    except OSError as error:
        raise ConfigError(f"{file} cannot be written: {error.strerror}.") from None


def _read(file: Path, shape: type[M]) -> tuple[M, Json]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise ConfigError(f"{file} is larger than 1 MiB, the limit for settings.")
        text = content.decode(json.detect_encoding(content))
        stored = read_json(text) if text.strip() else {}
        return shape.model_validate(stored), stored
    except FileNotFoundError:
        return shape(), {}
    except json.JSONDecodeError as error:
        keys = [found[1] for found in _TOKEN.finditer(text, 0, error.pos) if found[2]]
        near = f", after the key {keys[-1][:60]}" if keys else ""
        raise ConfigError(f"{file}, line {error.lineno}: not valid JSON ({error.msg}){near}.") from None
    except ValidationError as error:
        path = [str(step) for step in error.errors()[0]["loc"]]
        key = ".".join(path) or "the top level"
        raise ConfigError(f"{file}, line {_line_of(text, path)}, {key}: {complaint(error)}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    except PastLimit as error:
        raise ConfigError(f"{file} {error}.") from None
    except ValueError:
        raise ConfigError(f"{file} holds a number with too many digits.") from None
    except OSError as error:
        raise ConfigError(f"{file} cannot be read: {error.strerror}.") from None


def _line_of(text: str, path: Sequence[str]) -> int:
    """Where a value of valid JSON begins or, if it is missing, the nearest one around it."""
    wanted = [step.lower() for step in path]
    trail: list[str | int] = []
    depth = position = 0
    for token in _TOKEN.finditer(text):
        if token[0] in "]}":
            trail.pop()
        elif token[0] == ",":
            trail[-1] = trail[-1] + 1 if isinstance(trail[-1], int) else ""
        elif token[2]:
            trail[-1] = json.loads(token[1]).strip().lower()
        else:
            if depth <= len(trail) <= len(wanted) and list(map(str, trail)) == wanted[: len(trail)]:
                depth, position = len(trail), token.start()
            trail += {"[": [0], "{": [""]}.get(token[0], [])  # type: ignore[arg-type]
    return text.count("\n", 0, position) + 1
