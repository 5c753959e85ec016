"""Which card belongs to which task: a fold over the journal."""

from parallel_sidecar.journal.store import Fold
from parallel_sidecar.planning.card_names import Names, key_of
from parallel_sidecar.planning.kanban import Card
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.wire import Wire


class Link(Wire):
    start: e.CardStarted
    followed: e.CardFollowed | None = None

    def card(self, names: Names, branch: str) -> Card | None:
        start = self.start
        marked = names.having("id", start.block_id) if start.block_id else names.having("branch", branch)
        if len(marked) > 1:  # It was copied, or has been joined on its branch by a card with an id.
            titled = names.titled(start.title)
            marked = [card for card in marked if card in titled] or [
                card for card in marked if card.block_id == start.block_id
            ]
        if marked:
            return marked[0]
        if not self.followed and (card := names.by_key(start.key)):
            return card
        found = names.titled(start.title) if start.title else []
        if not found and start.body:
            found = [card for card in names.plan.cards if body_of(card) == start.body]
        return found[0] if len(found) == 1 else None


class Links(Fold):
    by_alias: dict[str, Link] = {}
    """Those whose card still has a way to go, oldest first."""

    def apply(self, event: e.Event) -> None:
        if isinstance(event, e.CardStarted):
            self.by_alias.pop(event.replaces, None)
            self.by_alias[event.alias] = Link(start=event)
        elif isinstance(event, e.CardFollowed) and event.alias in self.by_alias:
            self.by_alias[event.alias].followed = event
            if event.stage in ("done", "dropped"):
                del self.by_alias[event.alias]


def body_of(card: Card) -> str:
    texts = [card.description, *(item.text for item in card.of_kind("check"))]
    return key_of(ascii(texts)) if any(texts) else ""
