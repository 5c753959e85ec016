"""`/deck budget`."""

from parallel_sidecar.commands.deck.verbs import Verb

VERBS: dict[str, Verb] = {}
