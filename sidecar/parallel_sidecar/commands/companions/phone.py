"""`/phone`: opening the page, pairing a device, and revoking one."""

from typing import TYPE_CHECKING

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.commands.tasks.board_rows import clock
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import count, visible
from parallel_sidecar.protocol.views import Action, DocumentView, ListView, MessageView, Row, View

if TYPE_CHECKING:
    from parallel_sidecar.companions.phone.access import Access
    from parallel_sidecar.companions.phone.phone import Phone
    from parallel_sidecar.companions.phone.site import Site

_SHOW = Action(title="Show the link", command="/phone")
_PAIR = Action(title="Pair a device", command="/phone pair")
_DEVICES = Action(title="Devices", command="/phone devices")
_STOP = Action(title="Close the page", command="/phone stop")
_TUNNEL = Action(title="Use a tunnel…", command="/phone", input="The tunnel's https:// address")


async def phone(caller: Caller, text: str | None) -> View:
    from parallel_sidecar.companions.phone.phone import Phone

    if not caller.seat.attended:
        raise ParallelError("A headless run cannot use /phone.")
    page = caller.workspace.companions.get(Phone)
    access = page.access(caller.workspace.state, caller.program_env())
    match (text or "").lower().split():
        case ["pair"]:
            return _pair(caller, page, access)
        case ["devices"]:
            return _devices(page, access)
        case ["revoke", name]:
            return _revoke(access, name)
        case ["stop"]:
            said = "The phone page is closed, and its link is void." if page.site else "The page is not open."
            await page.close()
            return MessageView(text=said, data={"open": False})
        case ["pair" | "devices" | "revoke" | "stop", *_]:
            raise ParallelError("Usage: /phone pair, devices, stop, or revoke <device|link|all>.")
        case words:
            from parallel_sidecar.commands.companions.phone_desk import PhoneDesk

            return _link(caller, await page.open(words, access, PhoneDesk(caller)), access.token)


def _link(caller: Caller, site: "Site", token: str) -> View:
    from parallel_sidecar.companions.phone.qr import qr_lines

    link = f"{site.origin}/#{token}"  # A browser sends no fragment, so no proxy can log it.
    parts = [f"    {link}", "Whoever has this link can read. To reply and approve, a device must be paired."]
    if site.tunnel:
        parts.append(f"Your tunnel must forward to `http://{site.address}`. `/phone local` forgets it.")
    elif site.is_loopback:
        parts.append(
            f"Only this machine can open it. For a phone, run `tailscale serve --bg {site.port}` or "
            "another TLS tunnel, and give its https:// address to `/phone`."
        )
    if not site.is_loopback:
        parts.append(
            f"**{site.address} is not encrypted.** Unless it is on a VPN, others on that network can read "
            "your code and take over a paired device."
        )
    view = DocumentView(
        title="Phone" + " (this machine only)" * (site.is_loopback and not site.tunnel),
        markdown="\n\n".join(parts),
        qr=qr_lines(link),
        actions=[_PAIR, *[_TUNNEL] * (not site.tunnel), _DEVICES, _STOP],
        data={"open": True, "link": link, "address": site.address, "tunnel": site.tunnel or None},
    )
    return _unstored(caller, view)


def _pair(caller: Caller, page: "Phone", access: "Access") -> View:
    from parallel_sidecar.companions.phone.access import PIN_SECONDS

    if not page.site:
        raise ParallelError("The phone page is not open. /phone opens it.")
    pin = access.new_pin()
    text = (
        f"# PIN {pin[:3]} {pin[3:]}\n\nOpen the link on the device, press Pair, and type this.\n\n"
        f"It pairs one device, within {PIN_SECONDS // 60} minutes. That device can then message your agents "
        "and approve their commands."
    )
    view = DocumentView(title="Pair a device", markdown=text, actions=[_SHOW, _DEVICES], data={"pin": pin})
    return _unstored(caller, view)


def _unstored(caller: Caller, view: DocumentView) -> View:
    """An editor without our plugin is shown a document by way of a file, where no secret belongs."""
    return view if caller.options.views else MessageView(text=view.markdown, data=view.data)


def _devices(page: "Phone", access: "Access") -> View:
    def row(who: str, label: str, detail: str) -> Row:
        pages = access.watching(who)
        return Row(
            id=who,
            label=label,
            detail=detail + f" · {count(pages, 'page')} open" * bool(pages),
            actions=[Action(title="Revoke", command=f"/phone revoke {who}")],
        )

    devices = access.record.devices
    rows = [row("link", "The link", "reads only")] * bool(page.site)
    rows += [
        row(one.id, visible(f"{one.name} ({one.id})"), f"paired {clock(one.paired_at)}") for one in devices
    ]
    facts = [one.model_dump(exclude={"sha256"}) | {"pages": access.watching(one.id)} for one in devices]
    return ListView(
        title="Phone devices",
        subtitle=f"The page is at {page.site.origin}" if page.site else "The page is closed",
        rows=rows,
        empty="No device is paired.",
        refresh=_DEVICES.command,
        actions=[_SHOW, _PAIR, _STOP] if page.site else [Action(title="Open the page", command="/phone")],
        data={"open": bool(page.site), "devices": facts, "readers": access.watching("link")},
    )


def _revoke(access: "Access", name: str) -> View:
    known = [one.id for one in access.record.devices]
    if name not in (*known, "link", "all"):
        raise ParallelError(
            f'There is no device "{name[:60]}". Name one of: {", ".join([*known, "link"])}, all.'
        )
    access.revoke(chosen := [one for one in known if name in (one, "all")])
    text = f"Revoked {', '.join(chosen)} and the link." if chosen else "Revoked the link."
    return MessageView(text=f"{text} /phone shows a new one.", data={"revoked": chosen})


_WORDS = fixed(
    pair="Show a PIN that lets one device act",
    devices="List the paired devices",
    revoke="Shut out a device, the link or all",
    stop="Close the page",
    local="Listen on loopback, without a tunnel",
)
COMMANDS = (
    Command(
        "phone",
        "Open on a Phone",
        "Follow and answer your agents from a phone: show the page's link and QR code",
        phone,
        (Argument("what", "text", "What to do, or where to listen", choices=_WORDS, asked=False),),
        details="The link only reads; `pair` shows a PIN that lets a device act. Also `devices`, "
        "`revoke <device|link|all>` and `stop`. It listens on loopback unless you name an IP address. "
        "Give it a port, or your tunnel's `https://` address; `local` undoes both address and tunnel.",
    ),
)
