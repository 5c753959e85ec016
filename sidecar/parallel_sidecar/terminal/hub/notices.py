"""The lines between the hub's page and its input: what waits, what is under way, and what is ready."""

from rich.text import Text

from parallel_sidecar.protocol.link import Json
from parallel_sidecar.terminal import drawing
from parallel_sidecar.terminal.drawing import Lines, cut, plain, wrapped
from parallel_sidecar.terminal.hub.desk import Desk
from parallel_sidecar.terminal.hub.pages import PromptPage, StepPage

READY_LINES = 3


def notices(desk: Desk, width: int) -> Lines:
    page, prompts, errands = desk.page, desk.state["prompts"], desk.state["errands"]
    is_home, lines = page is desk.pages[0], []  # The front page has rows for prompts and errands.
    if prompts and not is_home and not isinstance(page, PromptPage | StepPage):
        title = cut(plain(f"  ? {prompts[0]['title']}{_more(prompts)}", "yellow"), width - 20)
        lines.append(title + plain("  Ctrl+N opens it", "dim"))
    if errands and (desk.running or not is_home):  # What holds a command up may hold those rows up too.
        progress = f"{errands[-1]['title']}: {errands[-1]['progress'] or 'starting'}{_more(errands)}"
        lines.append(cut(Text.assemble("  ", drawing.mark("working"), plain(progress, "dim")), width - 2))
    if desk.ready and not isinstance(page, StepPage):
        lines += _ready(desk.ready, width - 2)
    if desk.note or desk.running:
        lines += wrapped(
            desk.note or plain("Working…" + "  /cancel stops it" * bool(errands), "dim"), width - 2, "  "
        )
    return lines


def _ready(all_ready: list[Json], width: int) -> Lines:
    latest = all_ready[-1]
    lead, text = drawing.ready_parts(latest)
    key = "opens it" if latest["actions"] else "shows all of it"
    hint = plain(f"  Ctrl+R {key}{_more(all_ready)}", "dim")
    lines = wrapped(cut(text, (READY_LINES - 1) * (width - 4)), width, Text.assemble("  ", lead))
    if lines[-1].cell_len + hint.cell_len <= width:
        return [*lines[:-1], lines[-1] + hint]
    return [*lines, Text.assemble("  ", hint)]


def _more(things: list[Json]) -> str:
    return f", and {len(things) - 1} more" * (len(things) > 1)
