"""Waiting for VS Code, and for what the sidecar hears from it."""

import contextlib

from tests.support.project import eventually

PATIENCE_SECONDS = 90


def until(probe, what):
    return eventually(probe, what, PATIENCE_SECONDS)


def insist(act, probe, what):
    """For what VS Code drops without a word if the document changes meanwhile. Each try gets more time."""
    for seconds in (2, 4, 8, 16, PATIENCE_SECONDS):
        act()
        with contextlib.suppress(AssertionError):
            return eventually(probe, what, seconds)
    raise AssertionError(f"Tried five times for {what}")


def is_saved(project, path, text):
    with contextlib.suppress(AssertionError):
        until(lambda: project.holds(path, text), path)
    assert project.read(path) == text


def is_told_of(agent, *typed):
    """Waits until the sidecar knows of unsaved text, which shows in what it tells an agent."""

    def has_heard():
        agent.call("update_status", status=f"step {len(agent.requests)}")
        return all(text in str(agent.waiting().body) for text in typed)

    until(has_heard, f"news of {typed}")


def is_steered(agent, text):
    """Giving up the held request any sooner would bring a retry, without the text."""
    until(lambda: text in agent.requests[-1].news, f"{text!r} to reach the model")
    agent.interrupted()
