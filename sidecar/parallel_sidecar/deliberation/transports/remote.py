"""An idea's branches on the remote. No local branch, index or working file is involved, and no force."""

import json
import re
from collections.abc import Mapping, Sequence

from parallel_sidecar.deliberation.transports.record import SHARED, File, commits_of
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.branch import push_remote
from parallel_sidecar.isolation.merging import some
from parallel_sidecar.team.deck import FOLDER
from parallel_sidecar.tree.git import is_object
from parallel_sidecar.tree.writing_git import WritingGit


class Remote:
    """For one operation."""

    def __init__(self, git: WritingGit, name: str, address: str) -> None:
        self.git, self.name, self.address = git, name, address
        self.default = ""
        self.tips: dict[str, str] = {}
        """By branch, once they are fetched."""

    @classmethod
    async def of(cls, git: WritingGit, slug: str, base: str) -> "Remote":
        """Nothing leaves the machine for this."""
        name = await push_remote(git, f"idea/{slug}", base)
        url = await git.run("remote", "get-url", "--push", "--", name)
        return cls(git, name, re.sub(r"(?<=://)[^/]*@", "", url))

    async def fetch(self, branches: Sequence[str]) -> None:
        """Those that exist, and the default one. Only objects arrive, and no ref changes."""
        refs = [f"refs/heads/{branch}" for branch in branches]
        listed = await self.git.run("ls-remote", "--symref", "--", self.name, "HEAD", *refs)
        found = re.search(r"(?m)^ref: refs/heads/(\S+)\tHEAD$", listed)
        tips = {ref: commit for commit, ref in re.findall(r"(?m)^([0-9a-f]+)\t(\S+)$", listed)}
        if not (found and "HEAD" in tips):
            raise ParallelError(f"{self.name} has no default branch yet. Push one first.")
        self.default = found[1]
        self.tips = {name: tips[ref] for name, ref in zip(branches, refs, strict=True) if ref in tips}
        self.tips[self.default] = tips["HEAD"]
        if lacking := [
            f"refs/heads/{b}" for b, tip in self.tips.items() if not await self.git.commit_of(tip)
        ]:
            flags = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=")
            await self.git.run("fetch", *flags, "--", self.name, *lacking)

    async def push(self, commit: str, branch: str) -> None:
        if branch == self.default:
            raise ParallelError(f"{branch} is the default branch of {self.name}, so it is not pushed to.")
        if self.tips.get(branch) != commit:
            flags = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
            await self.git.run("push", *flags, "--", self.name, f"{commit}:refs/heads/{branch}")
            self.tips[branch] = commit

    async def commit(self, slug: str, branch: str, files: Mapping[str, File], *, overwrites: bool) -> str:
        """Commits what differs from the branch on top of it, and returns the last commit."""
        git, base, own = self.git, self.tips[self.default], f"refs/parallel-deck/{slug}"
        tip = self.tips.get(branch, base)
        in_base, in_tip = await self._listing(base), await self._listing(tip)
        changed = {
            path: file
            for path, file in files.items()
            if not (path in SHARED and path in in_base) and not _is_stored(file.content, in_tip.get(path))
        }
        if not changed:
            await git.run("update-ref", own, tip)
            return tip
        if tip != base and not overwrites:
            # `own` is set before each push, so whatever it lacks was committed by someone else.
            fork = await git.ask("merge-base", tip, base, await git.commit_of(own) or base)
            known = in_tip if fork == tip else await self._listing(fork or base)
            if theirs := [path for path in changed if in_tip.get(path) != known.get(path)]:
                raise ParallelError(
                    f"Someone else has changed {some(theirs)} on {branch}. Take their version with "
                    f"git restore --source={tip[:12]}, or commit yours over it with "
                    f"/deck publish {slug} --overwrite."
                )
        committer = await git.run("var", "GIT_COMMITTER_IDENT")
        stream = [f"reset {own}\nfrom {tip}\n".encode()]
        for subject, paths in commits_of(slug, changed):
            header = f"commit {own}\ncommitter {committer}\n".encode(errors="surrogateescape")
            stream += [header, _data(f"{subject}\n".encode()), *(_change(p, changed[p]) for p in paths)]
        await git.fed(b"".join([*stream, b"done\n"]), "fast-import", "--quiet", "--force", "--done")
        return await git.run("rev-parse", own)

    async def _listing(self, commit: str) -> dict[str, str]:
        rows = await self.git.names("ls-tree", "-r", "-z", commit, "--", FOLDER)
        return {path: facts.split()[2] for facts, _, path in (row.partition("\t") for row in rows)}


def _is_stored(content: bytes | None, blob: str | None) -> bool:
    if content is None or blob is None:
        return content is None and blob is None
    return is_object(content, blob) or is_object(content.replace(b"\r\n", b"\n"), blob)


def _change(path: str, file: File) -> bytes:
    name = json.dumps(path, ensure_ascii=False).encode()  # For a printable text, this is git's quoting too.
    return b"D %s\n" % name if file.content is None else b"M 100644 inline %s\n" % name + _data(file.content)


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
