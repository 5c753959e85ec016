"""Puts the picked elements into a task or a message. It is loaded only once something has been picked."""

from collections.abc import Sequence

from parallel_sidecar.commands.command import Caller, first_word
from parallel_sidecar.commands.companions.preview import preview_of
from parallel_sidecar.commands.dialog import Cancelled, Dialog
from parallel_sidecar.companions.preview.picks import Pick, as_context
from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import Attachment
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.protocol.views import Choice, MessageView, View
from parallel_sidecar.team.board import Member


class Enclosed:
    """The picks that go with one prompt."""

    def __init__(self, caller: Caller, picks: Sequence[Pick] = (), *, with_pictures: bool = True) -> None:
        self._caller = caller
        self._picks = list(picks)
        self._sent = [pick if with_pictures else pick._replace(picture=b"") for pick in picks]
        self.context = [as_context(self._sent)] * bool(picks)

    def images(self, endpoint: Endpoint) -> list[Attachment]:
        keep, server = self._caller.workspace.journal.keep, endpoint.server
        return [
            Attachment(name=one.picture_name, media_type="image/png", content=kept, server=server)
            for one in self._sent
            if one.picture and (kept := keep(one.picture))
        ]

    def went(self) -> list[str]:
        """Ends their wait, and returns what to say."""
        preview = preview_of(self._caller)
        preview.drop(self._picks)
        if self._picks:
            return [f"With {count(len(self._picks), 'picked element')}."]
        hint = "" if self._caller.dialogs.are_drawn else " Put --yes before a text to send them with it."
        return [f"Not sent: {count(len(preview.picks), 'picked element')}.{hint}"] * bool(preview.picks)


async def enclose(
    caller: Caller, dialog: Dialog, endpoints: Sequence[Endpoint], *, is_agreed: bool
) -> Enclosed:
    """Only those that the human is shown: more may be picked while the question is open."""
    picks = list(preview_of(caller).picks) if caller.seat.attended else []
    if is_agreed or not picks:
        return Enclosed(caller, picks)
    if not dialog.is_drawn:
        return Enclosed(caller)
    whom = ", ".join(dict.fromkeys(endpoint.recipient for endpoint in endpoints))
    answer = await dialog.ask(
        f"Send {count(len(picks), 'picked element')} along?",
        "\n".join(
            [
                f"The selector, markup and picture of each go to {whom}.",
                *(f"- {pick.label} on {one_line(pick.url, 80)}" for pick in picks),
            ]
        ),
        [
            Choice(value="yes", title="Send them"),
            Choice(value="text", title="Send them without pictures", detail="For a model that reads none"),
            Choice(value="keep", title="Keep them for later", detail="Only your text is sent"),
            Choice(value="drop", title="Drop them", detail="Only your text is sent"),
            Choice(value="no", title="Cancel"),
        ],
    )
    if answer == "no":
        raise Cancelled
    if answer == "drop":
        preview_of(caller).drop(picks)
    waiting = [pick for pick in picks if pick in preview_of(caller).picks and answer != "keep"]
    return Enclosed(caller, waiting, with_pictures=answer == "yes")


async def send_with_picks(caller: Caller, members: list[Member], text: str, dialog: Dialog) -> View:
    workspace, (flag, rest) = caller.workspace, first_word(text)
    if (is_agreed := flag == "--yes") and not (text := rest):
        raise ParallelError("Say what the agent should do with them.")
    endpoints = [_endpoint_of(caller, member) for member in members]
    enclosed = await enclose(caller, dialog, endpoints, is_agreed=is_agreed)
    for member, endpoint in zip(members, endpoints, strict=True):
        agent = await workspace.team.revive(member, caller.seat, await workspace.tree_of(member))
        agent.steer("\n\n".join([text, *enclosed.context]), images=enclosed.images(endpoint))
    paused = ["It is paused; see /resume."] * ([member.state for member in members] == ["paused"])
    sent = f"Sent to {', '.join(member.label for member in members)}."
    return MessageView(text=" ".join([sent, *enclosed.went(), *paused]))


def _endpoint_of(caller: Caller, member: Member) -> Endpoint:
    team = caller.workspace.team
    run = team.running.get(member.alias)
    return run.agent.endpoint if run else team.equip_again(member, caller.seat)[1]
