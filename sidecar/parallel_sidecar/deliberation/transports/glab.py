"""GitLab's REST API, through the user's `glab`, which has the login."""

import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.shell.programs import NotInstalled, ProgramFailed, as_file, output_of

T = TypeVar("T")
_PAGE, _MAX_PAGES = 100, 50
# These would put requests into its errors.
_DECORATING = ("DEBUG", "GLAB_DEBUG_HTTP")
_QUIET = {"GLAB_NO_PROMPT": "1", "GLAB_CHECK_UPDATE": "false", "NO_COLOR": "1"}
_TOKENS = ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN")


class Glab:
    def __init__(self, env: Mapping[str, str], folder: Path, host: str) -> None:
        self._env = {name: value for name, value in env.items() if name not in _DECORATING} | _QUIET
        self._folder, self._host = folder, host

    async def get(self, shape: type[T], path: str) -> T:
        try:
            return TypeAdapter(shape).validate_json(await self._run(path))
        except ValidationError:
            raise ParallelError("glab answered with something that Parallel cannot read.") from None

    async def pages(self, shape: type[list[T]], path: str) -> list[T]:
        """Not by --paginate, whose output differs between releases."""
        found: list[T] = []
        for number in itertools.count(1):
            found += (page := await self.get(shape, f"{path}?per_page={_PAGE}&page={number}"))
            if len(page) < _PAGE:
                break
            if number == _MAX_PAGES:
                raise ParallelError(f"GitLab has {len(found):,} or more of {path}, which is the limit.")
        return found

    async def send(self, method: str, path: str, **fields: str | bool) -> None:
        with as_file(json.dumps(fields)) as file:
            await self._run(
                path, f"--method={method}", "--header=Content-Type: application/json", f"--input={file}"
            )

    async def _run(self, *words: str) -> bytes:
        try:
            return await output_of(
                ["glab", "api", *words, f"--hostname={self._host}"], self._env, self._folder, 60
            )
        except NotInstalled:
            raise NotInstalled(
                "This needs glab. Get it from https://gitlab.com/gitlab-org/cli, then run glab auth login."
            ) from None
        except ProgramFailed as failure:
            text = str(failure)
            for token in (self._env.get(name, "") for name in _TOKENS):
                text = text.replace(token, "***") if len(token) >= 8 else text
            hint = f" Is it logged in? Run glab auth login --hostname {self._host}."
            raise ProgramFailed(text + hint * ("HTTP 401" in text)) from None
