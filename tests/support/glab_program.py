"""A scripted `glab api`, run as a program. Its GitLab is a folder, as that of `gh_program.py` is.

The flags are those in the help of glab 1.91.0, and the routes and fields are those in GitLab's `lib/api`.
"""

import json
import os
import re
import sys
from urllib.parse import parse_qsl

HOST, PROJECT = "gitlab.invalid", "acme/web/shop"
USER = {"id": 7, "username": "tester"}
_FLAGS = "field form header hostname include input method output paginate raw-field silent"


class Refusal(Exception):
    pass


def answer(server, words):
    assert words[0] == "api"
    flags = dict(word[2:].partition("=")[::2] for word in words[2:])
    assert flags.keys() <= set(_FLAGS.split()) and flags["hostname"] == HOST
    state, method, (path, _, query) = server.state, flags.get("method", "GET"), words[1].partition("?")
    fields = dict(parse_qsl(query))
    if "input" in flags:
        assert flags["header"] == "Content-Type: application/json"
        with open(flags["input"]) as file:
            fields |= json.load(file)
    path = path.removeprefix("projects/acme%2Fweb%2Fshop")
    route = f"{method} {re.sub(r'/[0-9a-f]+(?=/|$)', '/:id', path)}"
    state["calls"].append(route)
    if failure := state["failures"].get(route) or state["failures"].get("*"):
        raise Refusal(failure)
    for one in state["requests"]:
        if one["state"] == "opened":
            one["sha"] = server.git(PROJECT, "rev-parse", one["source_branch"])
    if route in ("GET user", "GET "):
        return USER if path else {"merge_method": state["merge_method"], "squash_option": "default_off"}
    if route == "GET /merge_requests":
        return [one for one in state["requests"] if one["source_branch"] == fields["source_branch"]][::-1]
    if route == "POST /merge_requests":
        return _create(state, **fields)
    request = state["requests"][int(path.split("/")[2]) - 1]
    return _change(server, request, route.replace("/merge_requests/:id", ""), path.rpartition("/")[2], fields)


def _create(state, source_branch, target_branch, title, description, squash):
    if any((one["source_branch"], one["state"]) == (source_branch, "opened") for one in state["requests"]):
        raise Refusal("409 Conflict (HTTP 409)")
    number = len(state["requests"]) + 1
    request = {"iid": number, "web_url": f"https://{HOST}/{PROJECT}/-/merge_requests/{number}", "sha": None}
    request |= {"source_branch": source_branch, "target_branch": target_branch, "squash": squash}
    request |= {"title": title, "description": description, "draft": title.startswith("Draft:")}
    request |= {"state": "opened", "labels": [], "source_project_id": 1, "target_project_id": 1}
    state["requests"].append(request | {"threads": [], "is_approved": False})
    return request


def _change(server, request, route, last, fields):
    can_approve = server.state["authors_approve"] and not request["is_approved"]
    match route:
        case "PUT " if "title" in fields:
            request.update(title=fields["title"], draft=fields["title"].startswith("Draft:"))
        case "PUT ":
            added, removed = ({*filter(None, fields[k].split(","))} for k in ("add_labels", "remove_labels"))
            request["labels"] = sorted({*request["labels"], *added} - removed)
        case "GET /approvals":
            return {"user_has_approved": request["is_approved"], "user_can_approve": can_approve}
        case "POST /approve" if can_approve and fields["sha"] == request["sha"]:
            request["is_approved"] = True
        case "POST /unapprove" if request["is_approved"]:
            request["is_approved"] = False
        case "GET /discussions":
            size, page = int(fields["per_page"]), int(fields["page"])
            return request["threads"][size * (page - 1) : size * page]
        case "POST /discussions" | "POST /notes":
            note = {"author": USER, "body": fields["body"], "resolvable": last == "discussions"}
            note |= {"resolved": False} if note["resolvable"] else {}
            request["threads"].append({"id": f"{len(request['threads']):040x}", "notes": [note]})
        case "PUT /discussions/:id":
            request["threads"][int(last, 16)]["notes"][0]["resolved"] = fields["resolved"]
        case "PUT /merge" if not (request["draft"] or fields["squash"]) and fields["sha"] == request["sha"]:
            server.merge(PROJECT, request["target_branch"], request["sha"], fields["merge_commit_message"])
            request["state"] = "merged"
        case _:
            raise Refusal(f"not scripted, or not allowed: {route}")
    return request


if __name__ == "__main__":
    sys.path.append(os.path.dirname(__file__))
    from gh_program import Locked

    try:
        with Locked(sys.argv[1]) as gitlab:
            print(json.dumps(answer(gitlab, sys.argv[2:])))
    except Refusal as refusal:
        sys.exit(f"glab: {refusal}")
