"""The user's own `gh`. A value always shares a word with its flag, so that none is read as a flag."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import from_json

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.pulls.answers import Account, Answer, ListedPull, Pull, Repository
from parallel_sidecar.shell.programs import NotInstalled, ProgramFailed, as_file, output_of

A = TypeVar("A", bound=Answer)
_NEEDS_LOGIN = 4
# These would put colours into its JSON, and requests into its errors.
_DECORATING = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_UNREADABLE = "gh answered with something that Parallel cannot read. Upgrade gh."


class NoDrafts(ParallelError):
    pass


class Gh:
    def __init__(self, env: Mapping[str, str], folder: Path) -> None:
        self._env = {name: value for name, value in env.items() if name not in _DECORATING} | _QUIET
        self._folder = folder

    async def repository(self, address: str = "") -> Repository:
        """Without an address, the one that gh takes this clone for. It follows a rename."""
        return await self.one(Repository, "repo", "view", *filter(None, [address]))

    async def login(self, host: str) -> str:
        try:
            return Account.model_validate_json(await self._run("api", "user", f"--hostname={host}")).login
        except ValidationError:
            raise ParallelError(_UNREADABLE) from None

    async def pull(self, url: str) -> Pull:
        return await self.one(Pull, "pr", "view", url)

    async def open_pull(self, into: Repository, owner: str, branch: str) -> str | None:
        """Its URL. Other people's forks may have a branch of the same name."""
        flags = (f"--repo={into.address}", f"--head={branch}", "--state=open", "--limit=100")
        for one in await self.many(ListedPull, "pr", "list", *flags):
            if one.head_repository_owner and one.head_repository_owner.login.lower() == owner.lower():
                return one.url
        return None

    async def create(
        self, into: Repository, base: str, head: str, title: str, body: str, *, is_draft: bool
    ) -> str:
        """Returns the URL. Given a head, gh neither pushes nor forks."""
        flags = [f"--repo={into.address}", f"--base={base}", f"--head={head}", f"--title={title}"]
        with as_file(body) as file:
            try:
                said = await self._run(
                    "pr", "create", *flags, f"--body-file={file}", *["--draft"] * is_draft, seconds=90
                )
            except ProgramFailed as failure:
                if "draft pull requests are not supported" in str(failure).lower():
                    raise NoDrafts(f"{into.slug} does not allow drafts.") from None
                raise
        if not (found := re.search(r"(?m)^https?://\S+/pull/[0-9]{1,15}$", said)):
            raise ParallelError(_UNREADABLE)
        return found[0]

    async def mark_ready(self, url: str) -> None:
        await self._run("pr", "ready", url)

    async def relabel(self, into: Repository, url: str, add: Sequence[str], remove: Sequence[str]) -> None:
        """Labels that the repository lacks are made, and the others keep their colours."""
        for name in add:
            try:
                await self._run("label", "create", name, f"--repo={into.address}")
            except ProgramFailed as failure:
                if "already exists" not in str(failure):
                    raise
        flags = [*(f"--add-label={name}" for name in add), *(f"--remove-label={name}" for name in remove)]
        await self._run("pr", "edit", url, *flags)

    async def review(
        self, url: str, verdict: Literal["approve", "request-changes", "comment"], body: str
    ) -> None:
        with as_file(body) as file:
            await self._run("pr", "review", url, f"--{verdict}", f"--body-file={file}")

    async def merge(self, url: str, head: str, subject: str) -> None:
        """With a merge commit, and only if `head` is still its last commit."""
        flags = ("--merge", f"--match-head-commit={head}", f"--subject={subject}")
        await self._run("pr", "merge", url, *flags, seconds=90)

    async def log(self, repository: Repository, job: str) -> str:
        """Of the steps that failed or, if none did, as when the job timed out, of all."""
        words = ("run", "view", f"--repo={repository.address}", f"--job={job}")
        failed = await self._run(*words, "--log-failed", seconds=120)
        return self._without_tokens(failed.strip() or await self._run(*words, "--log", seconds=120))

    async def one(self, shape: type[A], *words: str) -> A:
        return _read(shape, await self._json(shape, words))

    async def many(self, shape: type[A], *words: str) -> list[A]:
        if not isinstance(found := await self._json(shape, words), list):
            raise ParallelError(_UNREADABLE)
        return [_read(shape, one) for one in found]

    async def _json(self, shape: type[Answer], words: tuple[str, ...]) -> object:
        said = await self._run(*words, "--json", ",".join(map(to_camel, shape.model_fields)))
        try:
            return from_json(said)
        except ValueError:
            raise ParallelError(_UNREADABLE) from None

    async def _run(self, *words: str, seconds: float = 30) -> str:
        if any("\0" in word for word in words):
            raise ParallelError("gh cannot be given a text with a NUL character.")
        try:
            output = await output_of(["gh", *words], self._env, self._folder, seconds)
        except NotInstalled:
            raise NotInstalled(
                "This needs gh. Install it from https://cli.github.com, then run gh auth login."
            ) from None
        except ProgramFailed as failure:
            if failure.code == _NEEDS_LOGIN:
                raise ProgramFailed("gh is not logged in. Run gh auth login.") from None
            if "Unknown JSON field" in str(failure):
                raise ProgramFailed("This gh is too old. Upgrade it: see https://cli.github.com.") from None
            raise ProgramFailed(self._without_tokens(str(failure))) from None
        return output.decode(errors="replace")

    def _without_tokens(self, text: str) -> str:
        for token in (self._env.get(name, "") for name in _TOKENS):
            text = text.replace(token, "***") if len(token) >= 8 else text
        return text


def _read(shape: type[A], found: object) -> A:
    try:
        return shape.model_validate(found)
    except ValidationError:
        raise ParallelError(_UNREADABLE) from None
