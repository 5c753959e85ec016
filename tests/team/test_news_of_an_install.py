import tracemalloc
from types import SimpleNamespace

from parallel_sidecar.protocol.events import FileChanged
from parallel_sidecar.team.awareness import Awareness


def test_agents_share_the_news_that_waits_for_them():
    members = [SimpleNamespace(alias=f"a{number}", role="", tree="/tree") for number in range(32)]
    team = [Awareness(member, None, None, None) for member in members]
    facts = {"tree": "/tree", "author": "program", "during": ["a1", "a2"], "hunks": [], "before": None}
    events = [FileChanged(path=f"{number}.js", after=str(number), **facts) for number in range(300)]
    tracemalloc.start()
    try:
        for event in events:
            for awareness in team:
                awareness.hear(event)
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held / len(events) / len(team) < 60
