"""Scripted participants in a deliberation. Each hands in a valid file, unless a test says otherwise."""

import re
import threading
from collections import Counter

from parallel_sidecar.deliberation.files.shapes import COMPARED, HEADINGS
from parallel_sidecar.terminal.demo.puppets import Response, completion
from tests.support.project import rows, set_row

SLUG = "cache-the-totals"
IDEA = f"parley-deck/ideas/{SLUG}"
ACCEPT = "Status: ✅ ACCEPT"
BLOCK = "Status: ❌ BLOCK\nNotes: It never expires.\nCounter-proposal: Expire after a minute."
FINDING = "### [MAJOR] The tax is not cached\n\nFile: app.py:2\n\nSet row 2 as well."
CRASH = Response(['{"error": {"message": "no credit"}}'], status=400)
_KINDS = {
    "Round 1": "analysis",
    "Round": "response",
    "Draft the consensus of": "review-consensus",
    "Draft": "consensus",
    "Sign off": "signoff",
    "Write": "final",
    "Implement": "implementation",
    "Code review": "review",
    "Fix-up": "fix-up",
    "Goal": "goal-check",
}


def document(kind, **given):
    """`given` replaces the sections whose titles begin with those words."""

    def body(title):
        return given.get(title.split()[0], f"Something on {title.lower()}.")

    return "\n\n".join(f"## {title}\n\n{body(title)}" for title in HEADINGS[kind])


class Panel:
    """`says[agent, kind, n]` is what it answers the n-th time, and without `n` every time.

    That is a text, a response, or a function that takes the request and returns either, or None for
    the usual.
    """

    def __init__(self, project, names=("ann", "bob", "cyd"), **limits):
        self.project, self.names, self.says = project, names, {}
        self.turns, self.requests, self.calls = Counter(), {}, 0
        self._lock = threading.Lock()
        project.commit({"app.py": rows(5)})
        tables = [f'[roster.{name}]\nadapter = "parallel"\nmodel = "model-{name}"\n' for name in names]
        settings = [f"{key} = {value}" for key, value in {"retry_delay_ms": 0, **limits}.items()]
        project.write("parley-deck/agents.toml", "\n".join(["[defaults.loop]", *settings, *tables]))
        project.model.route = lambda _: self

    def start(self, human, *flags):
        """Returns where the idea stands at its first question."""
        return human.data(f"/deliberate --wait {' '.join(flags)} Cache the totals")

    def answer(self, human, text="Approve"):
        return human.data(f"/deck answer {SLUG} {text} --wait")

    def read(self, path):
        return self.project.read(f"{IDEA}/{path}")

    def receive(self, request):
        messages = request.body["messages"]
        if not (
            found := re.match(r"(.+?): [\w-]+, as ([\w-]+)", str(messages[1:2] and messages[1]["content"]))
        ):
            return self._said(self.says.get((request.body["model"].removeprefix("model-"), "ping"), "pong"))
        agent, kind = found[2], next(kind for start, kind in _KINDS.items() if found[1].startswith(start))
        with self._lock:
            self.calls += 1
            self.turns[agent, kind] += len(messages) == 2
            self.requests[agent, kind] = request
        said = self.says.get((agent, kind, self.turns[agent, kind]), self.says.get((agent, kind)))
        said = said(request) if callable(said) else said
        return self._said(said or self._usual(agent, kind, messages))

    def _said(self, said):
        return completion(said, tokens_in=1000) if isinstance(said, str) else said

    def _usual(self, agent, kind, messages):
        if kind in ("implementation", "fix-up"):
            row = 1 + self.turns[agent, "fix-up"] % 4
            steps = [
                [
                    ("update_steps", {"steps": [{"text": "Set the row", "status": "done"}]}),
                    ("read_file", {"path": "app.py"}),
                ],
                [("edit_file", set_row(row, 7))],
                [("task_complete", {"summary": f"## Summary of work\n\nSet row {row}."})],
            ]
            return completion(
                calls=steps[min(sum(one["role"] == "assistant" for one in messages), 2)], tokens_in=1000
            )
        if kind in ("signoff", "goal-check"):
            return ACCEPT if kind == "signoff" else "I read app.py.\nGOAL-CHECK: PASS"
        found = re.findall(r"(?m)^- ([\w-]+#\d+): ", messages[1]["content"].partition("[parley-deck")[0])
        given = {
            "Responses": "\n\n".join(f"### @{name}\n\nI agree." for name in self.names if name != agent),
            "Comparison": "\n\n".join(f"### {title}\n\nNone." for title in COMPARED),
            "Findings": "None.",
            "Proposed": f"The way of {agent}.",
        }
        if kind == "review-consensus":
            given["Agreed"] = "\n".join(f"- {name}: fix it" for name in found) or "None."
        return document(kind, **given)
