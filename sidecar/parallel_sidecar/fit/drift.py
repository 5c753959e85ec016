"""Drift: uses in one author's uncommitted lines that another's change of a definition has left behind."""

import re
from collections.abc import Callable, Sequence

from parallel_sidecar.fit.drift_past import FormerDefinitions
from parallel_sidecar.fit.drift_search import Drift
from parallel_sidecar.fit.drift_watch import Watch
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.protocol.events import Told
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.team.agent import Agent
from parallel_sidecar.tree.tree import Tree

TOLD_AT_ONCE = 8
RECALLED = 200
"""How many of an agent's last messages are searched, after a restart, for what it was told."""
_OWN = "Drift: code that you wrote no longer fits. Adapt it before you finish."
_CAUSED = "Drift: your change broke uncommitted code that no agent is working on. Adapt it, or say so."
_REST = re.compile(r"(?m)^- And \S+ more uses?: (.*)")


class Drifts:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._past = journal.fold("former-definitions", FormerDefinitions)
        self.watches: dict[str, Watch] = {}
        self._told: dict[tuple[str, str], set[object]] = {}
        """By agent and heading."""

    def watch(self, tree: Tree) -> None:
        self.watches[tree.id] = Watch(tree, self._past)

    def unwatch(self, tree: Tree) -> None:
        self.watches.pop(tree.id).close()

    def found(self, tree: str) -> list[Drift]:
        """As last known, which is a moment behind the files."""
        return self.watches[tree].found if tree in self.watches else []

    async def current(self, tree: Tree) -> list[Drift]:
        if watch := self.watches.get(tree.id):
            await watch.update()
        return self.found(tree.id)

    async def tell(self, agent: Agent) -> None:
        """Before each model call: the drift that the agent has not heard of, and that is its to mend."""
        for news in filter(None, [await self._news(agent), await self._damage(agent)]):
            agent.awareness.alert(news)

    async def objection(self, agent: Agent) -> str:
        """Drift that arose while the agent wrote its last reply. It holds the agent back only once."""
        news = await self._news(agent)
        return news and f"Not finished. {news}"

    def was_told(self, drifts: Sequence[Drift]) -> None:
        for drift in drifts:
            self._told.setdefault((drift.author, _OWN), set()).add(_identity(drift))

    async def _news(self, agent: Agent) -> str:
        watch = self.watches[agent.tree.id]
        if agent.member.role:
            return ""
        if watch.may_have_news_for(agent.alias):
            await watch.update()
        return self._unheard(agent, _OWN, [drift for drift in watch.found if drift.author == agent.alias])

    async def _damage(self, agent: Agent) -> str:
        """What it broke in lines whose author will not hear of it."""

        def is_unattended(author: str) -> bool:
            return author not in agent.board.members or not agent.board.members[author].is_live

        watch = self.watches[agent.tree.id]
        if agent.member.role:
            return ""
        if watch.may_have_broken(agent.alias, is_unattended):
            await watch.update()
        caused = [one for one in watch.found if one.changer == agent.alias and is_unattended(one.author)]
        return self._unheard(agent, _CAUSED, caused)

    def _unheard(self, agent: Agent, heading: str, drifts: list[Drift]) -> str:
        label, told = agent.board.label, self._told.get((agent.alias, heading))
        if told is None:
            told = self._heard_before_restart(agent, drifts)
        self._told[agent.alias, heading] = set(map(_identity, drifts))
        if not (new := [drift for drift in drifts if _identity(drift) not in told]):
            return ""
        rest = f" And {len(new) - 1} more." * (len(new) > 1)
        agent.warn(f"Drift: {_place(new[0])}: {new[0].text(label)}{rest}")
        return report(new, label, heading)

    def _heard_before_restart(self, agent: Agent, drifts: list[Drift]) -> set[object]:
        if not drifts:
            return set()
        said = "\n".join(event.text for event in self._journal.last_of_kind(agent.alias, Told, RECALLED))
        counted = {place for places in _REST.findall(said) for place in places.split(", ")}
        return {
            _identity(one)
            for one in drifts
            if _item(one, agent.board.label) in said or _place(one) in counted
        }


def report(drifts: Sequence[Drift], label: Callable[[str], str], heading: str = _OWN) -> str:
    listed = [_item(one, label) for one in drifts[:TOLD_AT_ONCE]]
    if rest := drifts[TOLD_AT_ONCE:]:
        listed.append(f"- And {count(len(rest), 'more use')}: {one_line(', '.join(map(_place, rest)), 500)}")
    return "\n".join([heading, *listed])


def _item(drift: Drift, label: Callable[[str], str]) -> str:
    return f"- {_place(drift)}: {one_line(drift.text(label), 500)}"


def _place(drift: Drift) -> str:
    return f"{drift.path}:{drift.line + 1}"


def _identity(drift: Drift) -> object:
    """It stays the same when lines move."""
    return drift.path, drift.code, drift.misfit.use.name, drift.misfit.reason
