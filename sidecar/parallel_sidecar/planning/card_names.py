"""Which card is meant: by a key that outlasts edits, by its title, or by another card's `depends`."""

import graphlib
import hashlib
import re
from collections import defaultdict
from functools import cached_property

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning.kanban import FILE, Card, Column, Plan, Stage, folded, words_of
from parallel_sidecar.protocol.text import one_line, visible

KEY = re.compile(r"@[0-9a-f]{8}(?!\S)")
# Obsidian's tags, dates and times, which are not part of what a card is called.
_TRIMMING = re.compile(r"(?<!\S)(?:#[^\s\d]\S*|@@?\{[^{}]*\}|@\[\[[^][]*\]\])")


def key_of(name: str) -> str:
    return "@" + hashlib.sha256(name.encode()).hexdigest()[:8]


def quoted(title: str) -> str:
    return f'"{visible(one_line(title, 80))}"'


class Names:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._by_name: dict[str, list[Card]] = defaultdict(list)
        for card in plan.cards:
            for name in {*_names(card), f"bare {_bare(card.title)}"}:
                self._by_name[name].append(card)

    def key(self, card: Card) -> str:
        """From the most lasting name that it alone has. Only cards that are wholly alike share one."""
        names = _names(card)
        return key_of(next((name for name in names if len(self._by_name[name]) == 1), names[-1]))

    def by_key(self, key: str) -> Card | None:
        name = self._keys.get(key, "")
        found = self._by_name.get(name, [])
        return found[0] if len(found) == 1 or name.startswith("whole ") else None

    def having(self, kind: str, value: str) -> list[Card]:
        """By `id` or `branch`."""
        return self._by_name.get(f"{kind} {value}", [])

    def titled(self, title: str) -> list[Card]:
        """An archived card gives way to another of its name."""
        spellings = filter(None, map(folded, (title, title.strip("[]\"'`“” "))))
        names = (f"{kind} {one}" for one in spellings for kind in ("title", "bare"))
        return next(filter(None, map(self._unarchived.get, names)), [])

    def one(self, text: str) -> Card:
        """By its key, its title, or a part of only its title."""
        if KEY.fullmatch(text):
            if card := self.by_key(text):
                return card
            raise ParallelError(f"That card was renamed, copied or removed. /kanban shows {FILE} as it is.")
        part = folded(text.strip("\"'"))
        found = self.titled(text) or self._current([c for c in self.plan.cards if part in folded(c.title)])
        if len(found) == 1 and part:
            return found[0]
        if found and part:
            raise self._several(text, found)
        raise ParallelError(f"{FILE} has no card {quoted(text)}. /kanban lists them.")

    def leading(self, text: str) -> tuple[Card, str]:
        """The card that a text begins with, and the rest."""
        if self.titled(text):
            return self.one(text), ""
        if found := KEY.match(text) or re.match(r"\"[^\"]+\"(?!\S)|'[^']+'(?!\S)", text):
            return self.one(found[0]), text[found.end() :].strip()
        ends = [word.end() for word in re.finditer(r"\S+", text[:1000])]
        fitting = {tuple(cards): end for end in ends if (cards := self.titled(text[:end]))}
        if len(fitting) > 1:
            raise self._several(text, [cards[0] for cards in fitting])
        if not fitting:
            raise ParallelError(
                f"{quoted(text)} does not begin with the whole title of a card. /kanban lists them."
            )
        (end,) = fitting.values()
        return self.one(text[:end]), text[end:].strip()

    def columns_called(self, text: str) -> list[Column]:
        """By key or title, with or without its emoji."""
        columns, title, words = self.plan.columns, folded(text.strip("\"'")), words_of(text)
        found = [one for one in columns if title in (folded(one.title), key_of(one.title))]
        return found or [one for one in columns if words and words_of(one.title) == words]

    def column(self, text: str) -> Column:
        if not (found := self.columns_called(text)):
            known = ", ".join(quoted(one.title) for one in self.plan.columns[:20])
            raise ParallelError(f"{FILE} has no column {quoted(text)}. There is: {known or 'none'}.")
        return found[0]

    def first_column(self) -> Column:
        """Where new cards go."""
        if not (columns := self.plan.columns):
            raise ParallelError(f"{FILE} has no column. Add a line such as: ## Backlog")
        return self.plan.column_for(Stage.PLANNED) or columns[0]

    def wanted(self, card: Card) -> list[str]:
        """The titles that it depends on."""
        return [title for part in card.of_kind("depends") for title in self.titles_in(part.text)]

    def titles_in(self, text: str) -> list[str]:
        """A comma parts them, unless it belongs to one."""
        pieces = [piece.strip() for piece in text.split(",") if piece.strip()]
        return pieces if not self.titled(text) and any(map(self.titled, pieces)) else [text]

    def blockers(self, card: Card) -> list[str]:
        """Why it should not start yet."""
        said = []
        for title in self.wanted(card):
            if not (found := self.titled(title)):
                said.append(f"depends on {quoted(title)}, which is no card")
            elif len(found) > 1 and not all(one.is_done for one in found):
                said.append(f"depends on {quoted(title)}, which {len(found)} cards are called")
            elif not found[0].is_done:
                said.append(f"waits for {quoted(found[0].title)}")
        return said

    def circle(self, among: list[Card] | None = None) -> str:
        """Names cards that wait for each other, if some do. With `among`, only what those depend on."""
        graph: dict[Card, list[Card]] = {}
        waiting = list(self.plan.cards if among is None else among)
        while waiting:
            if (card := waiting.pop()) not in graph:
                found = map(self.titled, [] if card.is_done else self.wanted(card))
                graph[card] = [cards[0] for cards in found if len(cards) == 1]
                waiting += graph[card]
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            chain = " → ".join(quoted(card.title) for card in error.args[1][::-1][:12])
            return f"These cards wait for each other in a circle: {chain}."
        return ""

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {key_of(name): name for name in self._by_name}

    @cached_property
    def _unarchived(self) -> dict[str, list[Card]]:
        return {name: self._current(cards) for name, cards in self._by_name.items()}

    def _current(self, cards: list[Card]) -> list[Card]:
        return [card for card in cards if card.column.stage != Stage.ARCHIVE] or cards

    def _several(self, text: str, cards: list[Card]) -> ParallelError:
        listed = "; ".join(
            f"{self.key(card)} is {quoted(card.title)} at line {card.start + 1}" for card in cards[:8]
        )
        return ParallelError(f"{quoted(text)} fits {len(cards)} cards. Give the key instead: {listed}.")


def _names(card: Card) -> list[str]:
    marks = {"id": card.block_id, "title": folded(card.title), "branch": card.value("branch")}
    whole = ascii([card.title, card.column.title, [part.text for part in card.parts]])
    return [*(f"{kind} {value}" for kind, value in marks.items() if value), f"whole {whole}"]


def _bare(title: str) -> str:
    return folded(_TRIMMING.sub("", title))
