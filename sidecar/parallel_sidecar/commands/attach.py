"""A terminal of its own for an agent: in the editor, or in tmux."""

import contextlib
import shlex
import sys

from parallel_sidecar.commands.command import Argument, Caller, Command, agent_names
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.address import parallel_home
from parallel_sidecar.protocol.methods import Terminal
from parallel_sidecar.protocol.views import MessageView, View
from parallel_sidecar.shell.programs import output_of
from parallel_sidecar.team.board import Member


async def attach(caller: Caller, name: str) -> View:
    if name.lower() not in ("on", "off"):
        member = caller.board.find(name)
        await _open(caller, member, focus=True)
        return MessageView(text=f"Opened a terminal for {member.label}.")
    is_on = name.lower() == "on"
    caller.save_for_good("attachAgents", is_on)
    text = "Each agent that you start in an editor or in tmux gets a terminal."
    return MessageView(text=text if is_on else "New agents get no terminal.", data={"attachAgents": is_on})


async def attach_if_wanted(caller: Caller, member: Member) -> None:
    with contextlib.suppress(ParallelError):  # The agent has started, and that is what was asked for.
        if caller.seat.attended and caller.settings().attach_agents:
            await _open(caller, member, focus=False)


async def _open(caller: Caller, member: Member, *, focus: bool) -> None:
    arguments = ["attach", member.alias, "--root", member.tree]
    # This interpreter, since the editor may have found the sidecar somewhere that is not on PATH.
    command = [sys.executable, "-PE", "-m", "parallel_sidecar.terminal", *arguments]
    terminal = Terminal(title=member.label, command=command, folder=member.tree, focus=focus)
    await open_terminal(caller, terminal, ["prl", *arguments])


async def open_terminal(caller: Caller, terminal: Terminal, by_hand: list[str]) -> None:
    """`by_hand` is what to type where no terminal can be opened."""
    env = caller.seat.env
    if caller.options.terminals:
        caller.outlet.open_terminal(terminal)
    elif env.get("TMUX"):
        flags = ["-h", *["-d"] * (not terminal.focus), "-e", f"PARALLEL_HOME={parallel_home(env)}"]
        # One quoted string, since tmux takes an argument that ends in a semicolon for the end of its command.
        line = f"cd {shlex.quote(terminal.folder)} && exec {shlex.join(terminal.command)}"
        await output_of(["tmux", "split-window", *flags, line], env, caller.tree.root)
    else:
        raise ParallelError(f"This is not tmux. In another terminal, run: {shlex.join(by_hand)}")


COMMANDS = (
    Command(
        "attach",
        "Open an Agent's Terminal",
        "Give an agent a terminal in the editor or in tmux; `on` does so for each new one",
        attach,
        (
            Argument(
                "agent|on|off",
                "agent",
                "Which agent",
                required=True,
                choices=lambda caller: agent_names(caller) | {"on": "Each new agent", "off": "No new agent"},
            ),
        ),
        details="`on` and `off` are saved. `prl attach a1` takes over the terminal that it runs in.",
    ),
)
