"""The images that go along with a task."""

from parallel_sidecar.models.chat import Image
from parallel_sidecar.team.agent import Agent


def images_of(agent: Agent) -> list[Image]:
    """Those that the human agreed to send to the agent's present server."""
    server, journal = agent.endpoint.server, agent.tree.journal
    if kept_back := [one.name for one in agent.member.images if one.server != server]:
        agent.warn(f"You did not agree to send {', '.join(kept_back)} to {server}, so it is left out.")
    contents = ((one, journal.content(one.content)) for one in agent.member.images)
    return [Image(one.media_type, content) for one, content in contents if content and one.server == server]
