"""What the agents and the human were told had been written, and whether the files and their authors agree.

A shared file is a row of slots. An edit quotes a slot's value and gives it one that was never used, so the
accepted edits of a slot must form one chain from its first value to the one in the file. A lost edit forks
that chain or is missing from its end, and an edit that should not have run breaks it.
"""

import re
from collections import Counter, defaultdict

HUMAN = "the human"
SHARED = [f"shared/part{number}.py" for number in range(8)]
TYPED_IN = SHARED[:3]
SLOTS = 32
FIRST = "start"
SLOT = re.compile(r'(slot_\d+) = "(\S+)"\n(?:# set to \S+\n)?')
_OWNED = re.compile(r'[+-](?:(slot_\d+) = "(\S+)"|# set to (\S+)|# (\w+_\d+):.*)')


def shared_text():
    """Slots lie far enough apart to be hunks of their own. Every fourth has a line to type on just above."""
    parts = []
    for number in range(SLOTS):
        parts += [f"# {'guest' if number % 16 == 12 else 'human'}_{number}:\n"] * (number % 4 == 0)
        parts += [f'slot_{number} = "{FIRST}"\n', *(f"rest_{number}_{row} = 0\n" for row in range(8))]
    return "".join(parts)


def author_of(value):
    return value.partition(".")[0]


class Ledger:
    def __init__(self, root):
        self._root = root
        self._chains = defaultdict(list)
        self.typed = defaultdict(str)
        """By path and label."""
        self.files = {}
        """Those that one agent alone writes: its alias and the content, by path."""
        self._accepted, self._recorded = Counter(), Counter()

    def edited(self, path, slot, old, new):
        self._chains[path, slot].append((old, new))
        self._accepted[author_of(new), path] += 1

    def hear(self, params):
        """Takes `parallel/event`."""
        event = params["event"]
        if event["kind"] == "file-changed" and event["path"] in SHARED and event["author"] != "human":
            self._recorded[event.get("agent") or event["author"], event["path"]] += 1

    def losses(self):
        for path in SHARED:
            text = (self._root / path).read_text()
            now = dict(SLOT.findall(text))
            for slot in (f"slot_{number}" for number in range(SLOTS)):
                edits = self._chains[path, slot]
                following, value = dict(edits), FIRST
                while value in following:
                    value = following.pop(value)
                if following or len(dict(edits)) < len(edits) or value != now.get(slot):
                    yield f"{path} has {slot} = {now.get(slot)}, after the accepted edits {edits[-4:]}."
            for label, keys in re.findall(r"# (\w+_\d+):(.*)", text):
                if keys != self.typed[path, label]:
                    yield f"{path} has {label}: {keys!r}, but {self.typed[path, label]!r} was typed."
            if _frame(text) != _frame(shared_text()):
                yield f"{path} has lost or gained lines that nobody changed."
        for path, (_, content) in self.files.items():
            if not (self._root / path).is_file() or (self._root / path).read_text() != content:
                yield f"{path} is not as its agent wrote it."

    def wrong_authors(self, diff):
        """By the journal's events, and by the view that `/diff` gives."""
        for who, path in {*self._accepted, *self._recorded}:
            if (accepted := self._accepted[who, path]) != (recorded := self._recorded[who, path]):
                yield f"{who} had {accepted} edits of {path} accepted, and is the author of {recorded}."
        for file in diff["files"]:
            path = file["path"]
            if path not in SHARED and path not in self.files:
                yield f"{path} shows as changed, and nobody changed it."
                continue
            for hunk in file["hunks"]:
                named = set(hunk["authors"])
                if path in SHARED:
                    is_right = named == _writers(hunk["lines"])
                else:  # While several commands run, the sidecar names all their agents.
                    is_right = all(self.files[path][0] in author.split() for author in named)
                if not is_right:
                    changed = [line for line in hunk["lines"] if line[0] != " "]
                    yield f"{path} names {sorted(named)} for {changed}."


def _writers(lines):
    found = filter(None, (_OWNED.fullmatch(line) for line in lines if line[0] == "+"))
    return {HUMAN if one[4] else author_of(one[2] or one[3]) for one in found}


def _frame(text):
    return re.sub(r"(# \w+_\d+:).*", r"\1", SLOT.sub(r"\1\n", text))
