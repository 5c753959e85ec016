"""The images that go along with a task or a message."""

from collections.abc import Sequence

from parallel_sidecar.models.chat import Image
from parallel_sidecar.protocol.events import Attachment
from parallel_sidecar.team.agent import Agent


def images_of(agent: Agent, attached: Sequence[Attachment]) -> list[Image]:
    """Those that the human agreed to send to the agent's present server."""
    server, journal = agent.endpoint.server, agent.tree.journal
    if kept_back := [one.name for one in attached if one.server != server]:
        agent.warn(f"You did not agree to send {', '.join(kept_back)} to {server}, so it is left out.")
    contents = ((one, journal.content(one.content)) for one in attached)
    return [Image(one.media_type, content) for one, content in contents if content and one.server == server]
