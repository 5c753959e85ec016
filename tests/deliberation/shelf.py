"""A deck that is only files, as a person or another tool would leave it."""

from parallel_sidecar.deliberation.files.deck import Deck
from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.triage import triage
from parallel_sidecar.deliberation.plan import next_step, phase_of
from parallel_sidecar.tree.disk import Disk
from tests.support.deck import ACCEPT, document


def page(body="## Summary\n\nSomething.", **fields):
    lines = [f"{key.replace('_', '-')}: {value}" for key, value in fields.items()]
    return "\n".join(["---", *lines, "---", "", body, ""])


def signed(body="## Agreed decisions\n\nCache it.", **said):
    blocks = [f"### Signoff: {name} — 2026-01-02\n{text}" for name, text in said.items()]
    return "\n\n".join([body, "## Signoffs", *blocks, ""])


class Shelf:
    def __init__(self, root, slug="cache"):
        self.root, self.slug = root, slug

    def put(self, path, text):
        """`path` is from the idea's folder, or from the deck's if it begins with a slash."""
        file = self.root / "parley-deck" / (path[1:] if path[0] == "/" else f"ideas/{self.slug}/{path}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return self

    def opened(self, names="ann, bob", status="round-01", **fields):
        prompt = page("## Problem / idea\n\nCache it.", participants=f"[{names}]", status=status, **fields)
        return self.put("00-prompt.md", prompt)

    def designed(self, names="ann, bob", **fields):
        self.opened(names, "final", **fields)
        for name in names.split(", "):
            self.put(f"round-01/{name}.md", page(agent=name))
        self.put("consensus.md", signed(**dict.fromkeys(names.split(", "), ACCEPT)))
        return self.put("FINAL.md", page(document("final"), status="final", author="ann"))

    def built(self, names="ann, bob", **fields):
        self.designed(names, **fields)
        return self.put("IMPLEMENTATION.md", page(status="implemented", implementer="ann"))

    def reviewed(self, name="bob", number=1, **fields):
        text = page(document("review", Findings="None."), **{"agent": name, **fields})
        return self.put(f"review/round-{number:02d}/{name}.md", text)

    @property
    def idea(self):
        return Idea(Deck(Disk(self.root, [])), self.slug)

    @property
    def next(self):
        return next_step(self.idea)

    @property
    def phase(self):
        return phase_of(self.idea)

    def state(self, stage="design"):
        found = triage(idea := self.idea, getattr(idea, stage))
        return (found.state, *found.missing)
