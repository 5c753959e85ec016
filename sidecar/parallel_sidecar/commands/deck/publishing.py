"""`/deck publish`, and `/deck init`, which chooses the transport."""

import functools

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.deck.flags import split_flags
from parallel_sidecar.commands.deck.naming import idea_meant
from parallel_sidecar.commands.deck.verbs import Verb
from parallel_sidecar.commands.dialog import Dialog
from parallel_sidecar.commands.errands import with_progress
from parallel_sidecar.deliberation import kickoff
from parallel_sidecar.deliberation.files.deck import RULES, Deck
from parallel_sidecar.deliberation.rules import TRANSPORTS
from parallel_sidecar.deliberation.scribe import write
from parallel_sidecar.deliberation.transports import header
from parallel_sidecar.deliberation.transports.publication import Published
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action, ListView, MessageView, Row, View
from parallel_sidecar.team.deck import FOLDER


async def init(caller: Caller, text: str) -> View:
    flags, rest = split_flags(text, (), ("transport",))
    named, tree = flags.get("transport") or rest, caller.tree
    if not (wanted := header.transport_named(named or header.LOCAL)):
        raise ParallelError(f"The transport is one of {', '.join(TRANSPORTS)}.")
    made = await kickoff.make_deck(tree, wanted)
    if named and Deck(tree.disk).transport != wanted:
        await write(tree, RULES, lambda rules: header.with_transport(rules.text if rules else "", wanted))
    transport = header.transport_of(Deck(tree.disk))
    said = f"Made {', '.join(made)}." if made else f"{FOLDER}/ is complete already."
    said += f" Its transport is {transport}."
    said += " You are asked before an idea is published." * (transport != header.LOCAL)
    return MessageView(text=said, data={"made": made, "transport": transport})


async def publish(caller: Caller, text: str) -> View:
    flags, name = split_flags(text, ("yes", "merge", "overwrite"))
    idea = idea_meant(caller, name)
    if header.transport_for(idea) == header.LOCAL:
        how = "/deck init --transport github-pr or gitlab-mr changes that"
        how = f"That is set in {idea.prompt.path}" if idea.prompt.field("transport") else how
        raise ParallelError(f"The transport is local-dir, so {idea.slug} stays in its folder. {how}.")
    if not caller.seat.attended:
        raise ParallelError("A headless run cannot publish for the human.")
    return await caller.dialogs.begin(functools.partial(_publish, caller, idea.slug, flags))


async def _publish(caller: Caller, slug: str, flags: dict[str, str], dialog: Dialog) -> View:
    async def agree(title: str, body: str, yes: str) -> None:
        if "yes" not in flags:
            await dialog.confirm(title, body, yes, "--yes")

    tree, seat, publisher = caller.tree, caller.seat, caller.workspace.decks.publisher
    publication = await publisher.prepare(tree, slug, seat)
    approved = await publication.approved()
    merges = [part.name for part in publication.parts if part.is_done and "merge" in flags]
    if "merge" in flags and not merges:
        raise ParallelError(f"{slug} has no signed FINAL.md yet, so there is nothing to merge.")
    if new := [part for part in publication.parts if part.name not in approved]:
        await agree(f"Publish {slug}?", "\n\n".join([await publication.proposal(p) for p in new]), "Publish")
    if merges:
        what = " and the ".join(merges)
        body = f"Merges the {what} of {slug} on {publication.remote.address}, with a merge commit each."
        await agree(f"Merge the {what}?", body, "Merge")
    for part in new:
        await publisher.approve(tree, publication, part)
    results = await with_progress(
        caller,
        f"Publishing {slug}",
        lambda _: publisher.publish(tree, slug, seat, overwrites="overwrite" in flags, merges=merges),
    )
    can_merge = any(one.part.is_done and _state(one) == "open" for one in results)
    return ListView(
        title=f"{slug} on {publication.remote.name}",
        rows=[_row(one) for one in results],
        actions=[Action(title="Merge", command=f"/deck publish {slug} --merge")] * can_merge,
        data={"idea": slug, "transport": publication.transport, "requests": list(map(_facts, results))},
    )


def _state(published: Published) -> str:
    if not (request := published.request):
        return "none"
    return "draft" if request.state == "open" and request.is_draft else request.state


def _row(published: Published) -> Row:
    part, request, remark = published
    return Row(
        id=part.name,
        label=visible(request.title if request else part.name),
        detail=visible(f"{_state(published)} · {part.labels[1]} · {request.url}") if request else "",
        children=[Row(id=f"{part.name}/remark", label=visible(remark))] * bool(remark),
    )


def _facts(published: Published) -> dict[str, str | None]:
    part, request, remark = published
    return {
        "part": part.name,
        "branch": part.branch,
        "url": request.url if request else None,
        "state": _state(published),
        "label": part.labels[1],
        "remark": remark,
    }


VERBS = {
    "publish": Verb("Publish an idea on GitHub or GitLab", publish),
    "init": Verb("Make parley-deck/, or set its transport", init),
}
