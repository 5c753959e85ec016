"""How much of a reply has arrived, so that a model which never stops is stopped."""

from parallel_sidecar.models.chat import ModelError

MAX_CHARS = 4_000_000
"""About a million tokens."""
MAX_PARTS = 10_000


class Tally:
    def __init__(self) -> None:
        self._chars = self._parts = 0

    def add(self, piece: object) -> None:
        """Counts something that is kept until the reply ends."""
        self._chars += len(str(piece))
        if self._chars > MAX_CHARS:
            raise ModelError(f"The reply passed {MAX_CHARS:,} characters, which is the limit.")

    def add_part(self, part: object) -> None:
        """Counts a block or an item, which takes memory however short it is."""
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise ModelError(f"The reply has more than {MAX_PARTS:,} parts, which is the limit.")
        self.add(part)
