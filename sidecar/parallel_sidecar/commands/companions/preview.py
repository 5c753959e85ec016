"""`/preview` and `/picks`."""

from typing import TYPE_CHECKING

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.errands import with_progress
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import count, one_line
from parallel_sidecar.protocol.views import Action, DocumentView, ListView, Location, MessageView, Row, View

if TYPE_CHECKING:
    from parallel_sidecar.companions.preview.browser import Browser
    from parallel_sidecar.companions.preview.picks import Pick, Preview


def preview_of(caller: Caller) -> "Preview":
    from parallel_sidecar.companions.preview.picks import Preview

    found = (companions := caller.workspace.companions).get(Preview)
    companions.picks, found.on_change = found.picks, companions.on_change
    return found


def browser_for(caller: Caller) -> "Browser":
    from parallel_sidecar.companions.preview.browser import Browser

    return Browser(caller.settings(), caller.program_env(), caller.workspace.team.reaper)


def refusal_rows(hosts: list[str]) -> list[Row]:
    detail = "It is not local. /settings previewHosts <hosts> allows it."
    rows = ((host, f"Nothing was loaded from {host}") for host in hosts)
    return [Row(id=f"refused/{host}", label=label, detail=detail, state="warning") for host, label in rows]


async def preview(caller: Caller, typed: str | None) -> View:
    from parallel_sidecar.companions.preview.addresses import local_url, without_values

    window = preview_of(caller)
    if not typed:
        return _listing(caller)
    if typed.lower() in ("off", "close"):
        if not window.url:
            return MessageView(text="No preview is open.")
        await window.close_window()
        return MessageView(
            text="Closed the preview." + " Your picks still wait: /picks." * bool(window.picks)
        )
    url, browser = local_url(typed), browser_for(caller)
    browser.require_display()
    await with_progress(caller, "Opening the preview", lambda _: window.open(browser, url))
    shown = without_values(url)
    return MessageView(text=f"Opened {shown}. Alt+click an element to pick it.", data={"url": shown})


async def picks(caller: Caller, verb: str | None, number: int | None) -> View:
    if not verb:
        return _listing(caller)
    if verb.lower() not in ("show", "drop"):
        raise ParallelError("Usage: /picks [show|drop] [number]")
    window = preview_of(caller)
    if not (chosen := [pick for pick in window.picks if number in (None, pick.number)]):
        raise ParallelError("No such pick waits. /picks lists them.")
    if verb.lower() == "drop":
        window.drop(chosen)
        return MessageView(text=f"Dropped {count(len(chosen), 'pick')}.")
    # Indented, a page's text is a block of code that nothing in it can close.
    texts = (f"{pick.url}\n{pick.selector}\n\n{pick.markup}".replace("\n", "\n    ") for pick in chosen)
    parts = [f"## Pick {pick.number}\n\n    {text}" for pick, text in zip(chosen, texts, strict=True)]
    return DocumentView(title="Picked markup", markdown="\n\n".join(parts), data=_facts(window, chosen))


def _listing(caller: Caller) -> ListView:
    from parallel_sidecar.companions.preview.addresses import without_values

    window = preview_of(caller)
    actions = [
        Action(title="New task…", command="/task", input="What should the agent do with them?"),
        Action(title="Drop all", command="/picks drop"),
    ] * bool(window.picks)
    actions += [Action(title="Close the browser", command="/preview off")] * bool(window.url)
    said = [f"Open on {without_values(window.url)}."] * bool(window.url)
    said += ["These go with your next task or message."] * bool(window.picks)
    return ListView(
        title="Picked elements",
        subtitle=" ".join(said) or None,
        rows=[*(_row(window, pick) for pick in window.picks), *refusal_rows(window.refused)],
        empty="Nothing is picked. Alt+click an element in the browser."
        if window.url
        else "Nothing is picked. /preview <url> opens your local app.",
        refresh="/picks",
        actions=actions,
        data=_facts(window, window.picks),
    )


def _row(window: "Preview", pick: "Pick") -> Row:
    return Row(
        id=f"pick/{pick.number}",
        label=f"{pick.number}. {pick.label}",
        detail=one_line(pick.url, 80) + ", without a picture" * (not pick.picture),
        location=Location(file=str(window.file_of(pick))) if pick.picture else None,
        actions=[
            Action(title="Show the markup", command=f"/picks show {pick.number}"),
            Action(title="Drop", command=f"/picks drop {pick.number}"),
        ],
    )


def _facts(window: "Preview", chosen: list["Pick"]) -> dict[str, object]:
    listed = [
        one._asdict() | {"picture": str(window.file_of(one)) if one.picture else None} for one in chosen
    ]
    return {"open": bool(window.url), "picks": listed, "refused": window.refused}


def _numbers(caller: Caller) -> dict[str, str]:
    return {str(pick.number): pick.label for pick in caller.workspace.companions.picks}


COMMANDS = (
    Command(
        "preview",
        "Preview the App",
        "Open your local app in a browser, and pick elements for your next task or message",
        preview,
        (Argument("url|off", "text", "Your app's address, such as localhost:3000; off closes the browser"),),
        details="Alt+click picks an element. It needs the extra `preview`, Chromium and a display.",
    ),
    Command(
        "picks",
        "Show Picked Elements",
        "List the elements that go with your next task or message, or drop them",
        picks,
        (
            Argument(
                "show|drop",
                "choice",
                "What to do",
                choices=fixed(show="Show the markup", drop="Send nothing of it"),
                asked=False,
            ),
            Argument("number", "number", "Which one", choices=_numbers, asked=False),
        ),
    ),
)
