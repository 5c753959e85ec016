"""What the layers below deliberation know of it."""

FOLDER = "parley-deck"
PARTICIPANT = "participant"
"""The role of an agent that takes a turn."""


def is_in_deck(path: str) -> bool:
    return path.startswith(f"{FOLDER}/")
