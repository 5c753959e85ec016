"""Several models agree on a hard change, build it and review it. The files in parley-deck/ are the truth."""

FOLDER = "parley-deck"
PARTICIPANT = "participant"
"""The role of an agent that takes a turn."""


def is_in_deck(path: str) -> bool:
    return path.startswith(f"{FOLDER}/")
