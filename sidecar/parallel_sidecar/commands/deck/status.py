"""`/deck status`: the ideas, their phases, participants and sign-offs."""

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.deck.driving import next_view
from parallel_sidecar.commands.deck.naming import idea_meant
from parallel_sidecar.commands.deck.verbs import Verb
from parallel_sidecar.protocol.views import View


async def status(caller: Caller, name: str) -> View:
    return next_view(caller, idea_meant(caller, name))


VERBS = {"status": Verb("The ideas, their phases and sign-offs", status)}
