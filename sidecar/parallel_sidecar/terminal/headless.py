"""`prl --headless`: one agent a task, progress on standard error, and a report at the end."""

import re
import signal
from collections.abc import Sequence
from pathlib import Path

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.text import count, entry_text, indented, visible
from parallel_sidecar.terminal import screen
from parallel_sidecar.terminal.client import Client

PROGRESS_LINES = 14
_MODE = re.compile(r"/(task|ask|plan|t|a|p)\s", re.IGNORECASE)


class HeadlessRun:
    def __init__(self, folder: Path, *, yolo: bool, options: Sequence[str] = ()) -> None:
        """`options`, such as `--model=m`, go with every task."""
        self._options = options
        self.client = Client(folder, headless=True, timeline=True, yolo=yolo)
        self.client.handlers["parallel/timeline"] = self._hear
        self._aliases: list[str] = []
        self._live: set[str] = set()
        self._backlog: list[Json] = []
        self._interrupted = False

    def run(self, tasks: list[str]) -> Json:
        """Returns the report. Ctrl-C stops the agents, and a second one leaves at once."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        failures = {}
        for index, task in enumerate(tasks):
            try:
                self._start(task)
            except ParallelError as error:
                if not self._aliases:
                    raise
                failures[index] = _never_started(task, str(error))
        self._draw()
        while self._live and not self._interrupted:
            self.client.receive()
            self._draw()
        for alias in sorted(self._live):
            self.client.request(
                "workspace/executeCommand", command="parallel.run", arguments=[f"/stop {alias}"]
            )
        data = self.client.run("/agents " + " ".join(self._aliases))["data"]
        self._draw()
        for index, failure in failures.items():
            data["agents"].insert(index, failure)
        return {"agents": data["agents"], "changedFiles": data["changedFiles"]}

    def _start(self, task: str) -> None:
        if self._interrupted:
            raise ParallelError("The run was interrupted before this task began.")
        mode, text = (found[1], task[found.end() :]) if (found := _MODE.match(task)) else ("task", task)
        must_lead = text.startswith(("--at=", "--problem="))
        words = [text, *self._options] if must_lead else [*self._options, text]
        alias = self.client.run(" ".join([f"/{mode}", *words]))["data"]["alias"]
        self._aliases.append(alias)
        self._live.add(alias)

    def _interrupt(self, *_: object) -> None:
        """Raising here could cut a message in two, so the sidecar is asked for one that ends the wait."""
        if self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True
        self.client.send({"id": "wake", "method": "parallel/complete", "params": {"line": "-"}})

    def _hear(self, update: Json) -> None:
        self._backlog += update["entries"]

    def _draw(self) -> None:
        entries, self._backlog = self._backlog, []
        for entry in entries:
            is_under_way = entry["state"] == "working" and entry["kind"] != "command"
            if entry["agent"] not in self._aliases or entry["update"] != "replace" or is_under_way:
                continue
            lines = entry_text(entry).split("\n")
            if len(lines) > PROGRESS_LINES:
                lines[PROGRESS_LINES - 4 : -3] = [
                    indented(f"… {len(lines) - PROGRESS_LINES + 1} more lines", 6)
                ]
            screen.progress(entry["agent"], "\n".join(lines))
            if entry["kind"] == "result":
                self._live.discard(entry["agent"])


def _never_started(task: str, cause: str) -> Json:
    nothing = {"steps": 0, "tokensIn": 0, "tokensOut": 0, "cost": None}
    return {
        "name": "-",
        "alias": "-",
        "task": task,
        "state": "error",
        **nothing,
        "result": cause,
        "changedFiles": [],
    }


def run_headless(tasks: list[str], options: list[str], *, as_json: bool, yolo: bool) -> int:
    if not tasks or not all(task.strip() for task in tasks):
        raise ParallelError('Give each task as one argument: prl --headless "task one" "task two"')
    report = HeadlessRun(Path.cwd(), yolo=yolo, options=options).run(tasks)
    if as_json:
        screen.show_json(report)
    else:
        print(report_text(report))
    return exit_code(report)


def exit_code(report: Json) -> int:
    return 0 if all(agent["state"] == "done" for agent in report["agents"]) else 1


def report_text(report: Json) -> str:
    lines = []
    for agent in report["agents"]:
        name = agent["alias"] if agent["name"] == agent["alias"] else f"{agent['name']} ({agent['alias']})"
        cost = "" if agent["cost"] is None else f", ${agent['cost']:.4f}"
        tokens = f"{agent['tokensIn']:,} tokens in, {agent['tokensOut']:,} out"
        state = (
            agent["state"]
            + {None: "", True: " and verified", False: " but not verified"}[agent.get("verified")]
        )
        lines.append(f"{name}: {state} after {count(agent['steps'], 'step')} ({tokens}{cost})")
        lines += [indented(agent["result"])] if agent["result"] else []
        if task := agent.get("worktree"):
            lines.append(indented(f"Its work is in the worktree {task}. prl finish {task} shows it."))
    return visible("\n".join([*lines, f"Changed: {', '.join(report['changedFiles']) or 'nothing'}"]))
