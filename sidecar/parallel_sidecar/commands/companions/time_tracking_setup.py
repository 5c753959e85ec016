"""Connecting to Super Productivity, and switching time tracking on and off."""

import asyncio

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.dialog import Cancelled, Dialog
from parallel_sidecar.companions.time_tracking import connection
from parallel_sidecar.companions.time_tracking.app import NAME, READ_SECONDS, BadToken, Down, reach
from parallel_sidecar.companions.time_tracking.connection import SETTING, Connection
from parallel_sidecar.companions.time_tracking.tracker import Tracker
from parallel_sidecar.config.layers import config_file
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.methods import Secret
from parallel_sidecar.protocol.views import Choice, Input, MessageView, View


async def connect(tracker: Tracker, caller: Caller, text: str, dialog: Dialog) -> View:
    saved = connection.saved(caller.workspace.team.layers, caller.seat)
    address = connection.address_in(text or (saved.address if saved else ""))
    if not dialog.is_drawn:
        raise ParallelError(
            "The token is typed in a terminal or an editor. Without either, add "
            f'"{SETTING}": {{"address": "{address}", "token": "…"}} to {config_file(caller.seat.env)}, '
            "and run /time-tracking on."
        )
    token = await _working_token(caller, dialog, address)
    is_kept = await _give_to_editor(caller, dialog, Connection(address, token))
    caller.save_for_good(SETTING, {"address": address} | ({} if is_kept else {"token": token}))
    return await switch_on(tracker, caller, "", dialog)


async def _working_token(caller: Caller, dialog: Dialog, address: str) -> str:
    """One that cannot be tried, since the app is down, passes."""
    body = (
        f"In {NAME}, switch on Settings → Misc → Enable local REST API, and copy the access token. "
        f"It is sent only to {address}, as are the titles of the tasks that you look at."
    )
    keys, problem = caller.workspace.journal.keys, None
    while True:
        typed = await dialog.ask(
            f"Connect {NAME}", body, [], Input(label="Access token", secret=True), problem
        )
        if not typed:
            raise Cancelled
        try:
            keys.learn([token := connection.token_in(typed)])
            async with reach(Connection(address, token), keys.hide) as app:
                await app.check()
            return token
        except ParallelError as error:
            if isinstance(error, Down) and not isinstance(error, BadToken):
                return token
            problem = str(error)


async def _give_to_editor(caller: Caller, dialog: Dialog, given: Connection) -> bool:
    if caller.options.secrets is None:
        return False
    editor = caller.options.name or "the editor"
    choices = [
        Choice(
            value="secret", title=f"In {editor}'s secret storage", detail="other editors and prl will lack it"
        ),
        Choice(value="file", title="In your settings file", detail="readable by you alone"),
    ]
    if await dialog.ask("Where should the token be kept?", "", choices) == "file":
        return False
    if not await caller.outlet.store_secret(Secret(base_url=given.address, key=given.token)):
        raise ParallelError(f"{editor} could not store the token. Nothing was saved.")
    caller.seat.secrets[given.address] = given.token
    return True


async def switch_on(tracker: Tracker, caller: Caller, _: str, __: Dialog) -> View:
    if not connection.saved(caller.workspace.team.layers, caller.seat):
        raise ParallelError("There is no token yet. /time-tracking connect asks for it.")
    connection.connection_of(caller.workspace.team.layers, caller.seat)
    tracker.switch_on(caller.workspace.lanes, caller.seat)
    try:
        async with tracker.visit() as visit:
            project = await visit.filing.project()
    except ParallelError as problem:
        advice = (
            "/time-tracking connect takes another."
            if isinstance(problem, BadToken)
            else "It catches up later."
        )
        return MessageView(
            level="warning", text=f"Time tracking is on. {problem} {advice}", data={"isOn": True}
        )
    await tracker.sync()
    where = (
        f'New tasks go to the project "{project.shown}".'
        if project
        else "/time-tracking project links a project."
    )
    return MessageView(
        text=f"The task that you look at is now tracked in {NAME}. {where}", data={"isOn": True}
    )


async def switch_off(tracker: Tracker, caller: Caller, _: str, __: Dialog) -> View:
    was_on, text = tracker.is_on, "Time tracking is off in this workspace."
    await tracker.switch_off()
    caller.workspace.lanes.announce()
    try:
        if was_on and tracker.ledger.links:
            async with asyncio.timeout(READ_SECONDS), tracker.visit() as visit:
                for link in list(tracker.ledger.links.values()):
                    await visit.stop(link.id)
    except (ParallelError, TimeoutError):
        text += f" {NAME} was not told, so its clock may still be going."
    return MessageView(text=text, data={"isOn": False})


async def disconnect(tracker: Tracker, caller: Caller, text: str, dialog: Dialog) -> View:
    saved = connection.saved(caller.workspace.team.layers, caller.seat)
    view = await switch_off(tracker, caller, text, dialog)
    assert isinstance(view, MessageView)
    caller.save_for_good(SETTING, None)
    if saved and saved.token:
        view.text += " The token is forgotten, so no other workspace is tracked either."
    elif saved:
        view.text += ' The token is no longer used. In VS Code, "Parallel: Forget Stored Keys" deletes it.'
    return view
