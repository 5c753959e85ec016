"""Counts drift's false alarms on a history: python -m tests.bench.replay_drift REPOSITORY [COMMITS]

All changes of definitions so far are taken as one author's, and every use in the tree as another's. The tree
after a commit should work, so an alarm there is presumed false. The uses from before the commit are also
tried against its definitions, which shows that alarms are raised at all.
"""

import posixpath
import sys

import git

from parallel_sidecar.fit.drift_search import words_in
from parallel_sidecar.symbols.fitting import misfits
from parallel_sidecar.symbols.reading import is_source, outline_of


class Snapshot:
    def __init__(self, contents):
        self.contents = contents

    def read(self, path):
        return self.contents.get(path)

    def listing(self, folder):
        return [path for path in self.contents if posixpath.dirname(path) == folder]


def sources(commit, known):
    blobs = [item for item in commit.tree.traverse() if item.type == "blob" and is_source(item.path)]
    known |= {blob.hexsha: blob.data_stream.read() for blob in blobs if blob.hexsha not in known}
    return {blob.path: known[blob.hexsha] for blob in blobs}


def definitions(path, content):
    outline = outline_of(path, content) if content else None
    return outline.definitions if outline else ()


def reshaped(path, before, after):
    now = {(one.name, one.parameters) for one in definitions(path, after)}
    return [one for one in definitions(path, before) if (one.name, one.parameters) not in now]


def replay(repository, limit):
    commits = list(git.Repo(repository).iter_commits(first_parent=True, max_count=limit + 1))[::-1]
    known, earlier, alarms, changes, mended = {}, {}, set(), 0, 0
    after = sources(commits[0], known)
    for commit in commits[1:]:
        before, after = after, sources(commit, known)
        changed = {path for path in before | after if before.get(path) != after.get(path)}
        lost = {path: reshaped(path, before.get(path), after.get(path)) for path in changed}
        words = {one.name.rpartition(".")[2].encode() for olds in lost.values() for one in olds}
        changes += sum(map(len, lost.values()))
        for path, olds in lost.items():
            earlier.setdefault(path, []).extend(olds)
        for path, content in after.items():
            if path not in changed and not (words and words & words_in(content)):
                continue
            for found in misfits(path, Snapshot(after), earlier):
                if (path, found.reason) not in alarms:
                    alarms.add((path, found.reason))
                    print(f"Alarm after {commit.summary}: {path}:{found.use.line + 1}: {found.reason}")
        for path in changed & before.keys() if words else ():
            others = {home: olds for home, olds in lost.items() if home != path}
            mended += len(misfits(path, Snapshot(after | {path: before[path]}), others))
    print(f"{len(commits) - 1} commits removed, renamed or changed the parameters of {changes} definitions.")
    print(f"Alarms after a commit: {len(alarms)}. On the old uses in files that it changed: {mended}.")


if __name__ == "__main__":
    replay(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 200)
