"""A stand-in for Super Productivity's local REST API. docs/time-tracking.md names its sources."""

import datetime
import itertools
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "Q7standIn0token0of032characters9"
TODAY = datetime.date.today().isoformat()
_WRITABLE = {"title": str, "notes": str, "isDone": bool, "projectId": str, "dueDay": str | None}


class Refusal(Exception):
    """Its arguments are the status and the code."""


class SuperProductivity(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.projects = [{"id": "INBOX_PROJECT", "title": "Inbox"}]
        self.tasks, self.current, self.timer, self.token = {}, None, None, TOKEN
        self.requests = []
        self.fault = lambda method, path: None
        """May wait, or return a status, a body and headers to send in place of doing anything."""
        self.loses = lambda method, path: False
        """Whether to do it, but hang up without an answer."""
        self._ids = itertools.count(1)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *arguments):
        if not isinstance(sys.exception(), ConnectionError):  # A client may give up.
            super().handle_error(*arguments)

    def add(self, title, **fields):
        task = {"id": f"V1StGXR8_Z5jdHi6B-{next(self._ids):03d}", "title": title, "isDone": False}
        task |= {"projectId": "INBOX_PROJECT", "subTaskIds": [], "tagIds": [], "timeSpent": 0, **fields}
        if parent := self.tasks.get(task.get("parentId")):
            parent["subTaskIds"].append(task["id"])
            task["projectId"] = parent["projectId"]
        self.tasks[task["id"]] = task
        return task

    def titled(self, title):
        (task,) = [one for one in self.tasks.values() if one["title"] == title]
        return task

    @property
    def tracking(self):
        return self.current and self.tasks[self.current]["title"]

    def start(self, task):
        """A parent's first open subtask is started in its place. It is reopened, and put on Today."""
        below = [self.tasks[name] for name in task["subTaskIds"]]
        task = next((one for one in below if not one["isDone"]), below[0] if below else task)
        self.current, task["isDone"] = task["id"], False
        if self.tasks.get(task.get("parentId"), {}).get("dueDay") != TODAY:
            task["dueDay"] = TODAY

    def answer(self, method, url, body):
        match method, url.path.strip("/").split("/"):
            case "GET", ["status"]:
                current = self.tasks.get(self.current)
                return {"currentTask": current, "currentTaskId": self.current, "taskCount": len(self.tasks)}
            case "GET", ["focus"]:
                return {"mode": "Pomodoro", "cycle": 1, "isSessionDone": False, "timer": self.timer}
            case "GET", ["projects"]:
                return self.projects
            case "GET", ["task-control", "current"]:
                return self.tasks.get(self.current)
            case "POST", ["task-control", "current"]:
                if body["taskId"] is None:
                    self.current = None
                else:
                    self.start(self._task(body["taskId"]))
                return {"currentTaskId": body["taskId"]}
            case "GET", ["tasks"]:
                wants_all = parse_qs(url.query).get("includeDone") == ["true"]
                return [one for one in self.tasks.values() if wants_all or not one["isDone"]]
            case "POST", ["tasks"]:
                return self._create(body)
            case "GET", ["tasks", name]:
                return self._task(name)
            case "PATCH", ["tasks", name]:
                if "parentId" in body:
                    raise Refusal(400, "UNSUPPORTED_FIELD")
                self._task(name).update(_fields(body))
                if body.get("isDone") and self.current == name:
                    self.current = None
                return self._task(name)
        raise Refusal(404, "NOT_FOUND")

    def _task(self, name, code="TASK_NOT_FOUND"):
        if name not in self.tasks:
            raise Refusal(404, code)
        return self.tasks[name]

    def _create(self, body):
        if not body.get("title", "").strip():
            raise Refusal(400, "INVALID_INPUT")
        if "parentId" not in body:
            return self.add(**_fields(body))
        if "projectId" in body:
            raise Refusal(400, "UNSUPPORTED_FIELD")
        if self._task(body["parentId"], "PARENT_NOT_FOUND").get("parentId"):
            raise Refusal(400, "INVALID_PARENT")
        return self.add(**_fields(body), parentId=body["parentId"])


def _fields(body):
    """Of short syntax, it knows only #tags."""
    fields = {name: value for name, value in body.items() if name in _WRITABLE}
    if not all(isinstance(value, _WRITABLE[name]) for name, value in fields.items()):
        raise Refusal(400, "INVALID_INPUT")
    if "title" in fields and not body.get("isIgnoreShortSyntax"):
        fields["title"] = " ".join(word for word in fields["title"].split() if word[0] != "#")
    return fields


def refusal(status, code):
    return status, json.dumps({"ok": False, "error": {"code": code, "message": "Refused"}}).encode(), {}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        app, url = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        app.requests.append((self.command, url.path))
        status, content, headers = app.fault(self.command, url.path) or self._reply(url, body)
        if not app.loses(self.command, url.path):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = _serve

    def _reply(self, url, body):
        app = self.server
        if self.headers["Host"] != f"127.0.0.1:{app.server_port}" or "Origin" in self.headers:
            return refusal(403, "FORBIDDEN")
        if self.headers["Authorization"] != f"Bearer {app.token}":
            return refusal(401, "UNAUTHORIZED")
        try:
            data = app.answer(self.command, url, body)
        except Refusal as refused:
            return refusal(*refused.args)
        status = 201 if (self.command, url.path) == ("POST", "/tasks") else 200
        return status, json.dumps({"ok": True, "data": data}).encode(), {}

    def log_message(self, *_):
        pass
