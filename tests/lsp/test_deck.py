"""A deliberation as an editor is shown it: diagnostics, lenses, the tree, positions and the tour."""

import asyncio
import threading

from lsprotocol import types

from tests.support.deck import FINDING, IDEA, SLUG, Panel, document
from tests.support.editor import soon
from tests.support.project import rows


def outline(rows, depth=0):
    return [
        line
        for row in rows
        for line in [f"{'  ' * depth}{row['label']} [{row['state']}]", *outline(row["children"], depth + 1)]
    ]


async def titles(editor, path):
    params = types.CodeLensParams(types.TextDocumentIdentifier(editor.uri(path)))
    return {lens.command.title: lens for lens in await editor.client.text_document_code_lens_async(params)}


async def test_the_tree_lenses_and_faults_follow_an_idea_to_its_signed_plan(project, connect):
    panel, release = Panel(project), threading.Event()
    panel.says = {
        ("cyd", "analysis"): lambda _: release.wait() and None,
        ("bob", "signoff"): "Status: ACCEPT-WITH-RESERVATIONS\nNotes: It may go stale.",
        **{
            (name, "final"): document("final", Final="Change `app.py:3`, not /etc/passwd.")
            for name in panel.names
        },
    }
    editor = await connect(views=True)

    async def tree():
        return outline((await editor.run("/deck status"))["rows"])

    async def has(line):
        return line in await tree()

    try:
        await editor.run("/deliberate --track=deliberation Cache the totals")
        await soon(lambda: has("    ann [done]"))
        await soon(lambda: has("    bob [done]"))
        assert (await tree())[2:] == [
            "  Kickoff [done]",
            "  Round 1 [working]",
            "    ann [done]",
            "    bob [done]",
            "    cyd [working]",
        ]
    finally:
        release.set()
    await editor.run("/deck continue --wait")
    compared = await editor.run(
        (await titles(editor, f"{IDEA}/round-01/ann.md"))["Compare positions"].command.arguments[0]
    )
    assert (
        "## Proposed approach\n\n**ann**\n\n> The way of ann.\n\n**bob**\n\n> The way of bob."
        in compared["markdown"]
    )
    sides = (await editor.run(compared["actions"][-1]["command"]))["sides"]
    assert (sides["leftTitle"], "way of bob" in sides["left"], "way of cyd" in sides["right"]) == (
        "bob",
        True,
        True,
    )

    while not await has("  Consensus [warning]"):
        await editor.run("/deck answer Approve --wait")
    assert "    bob: ACCEPT-WITH-RESERVATIONS [warning]" in await tree()
    editor.open(path := f"{IDEA}/consensus.md")
    lenses, filed = await titles(editor, path), project.read(path)
    assert filed.split("\n")[lenses["Sign off"].range.start.line] == "## Signoffs"
    assert "Revert" not in lenses and any(title.startswith("Ask bob") for title in lenses)
    assert (await editor.run("/agents"))["rows"] == []
    assert lenses["Block…"].command.arguments[1] == {"input": "Your reason"}

    def faults():
        return {one.range.start.line: one.message[:22] for one in editor.diagnostics("protocol", path)}

    editor.save("", path)  # The sidecar can meet any file like this, in the middle of a save.
    await soon(lambda: faults() == {0: "This is not as it was "}, "the fault of an empty file")
    editor.save(f"{filed}\n### Signoff: eve — 2026-01-01\nStatus: ACCEPT\n", path)
    wanted = {0: "This file was changed ", filed.count("\n") + 1: "eve is no participant "}
    await soon(lambda: faults() == wanted, "the faults of a stranger's sign-off")
    assert "Sign off" not in await titles(editor, path)
    editor.lens_refreshes.clear()
    editor.save(filed, path)
    await soon(lambda: not editor.diagnostics("protocol", path) and editor.lens_refreshes)

    await editor.run(lenses["Sign off"].command.arguments[0] + " --wait")
    calls, tour = panel.calls, (await titles(editor, f"{IDEA}/FINAL.md"))["Tour"]
    card = await editor.run(tour.command.arguments[0])
    assert [one["label"].partition(":")[0] for one in card["highlights"]] == ["app.py", f"{IDEA}/FINAL.md"]
    assert (card["highlights"][0]["location"]["line"], card["warnings"], panel.calls) == (2, [], calls)
    assert "bob reserves: It may go stale." in (await editor.run(card["moves"]["last"]))["markdown"]


async def test_a_finding_is_a_diagnostic_on_its_line_until_it_is_fixed(project, connect):
    panel, release = Panel(project, ("ann", "bob")), threading.Event()
    nit = "### [NIT] Not a word\n\nSee app.py line 4."
    panel.says = {
        ("bob", "review", 1): document("review", Findings=f"{FINDING}\n\n{nit}"),
        ("ann", "review-consensus", 1): document("review-consensus", Agreed="- bob#1", Dismissed="- bob#2"),
        ("ann", "fix-up"): lambda _: release.wait() and None,
    }
    editor = await connect(views=True)
    try:
        await editor.run("/deliberate --wait --track=fast --implementer=ann Cache the totals")
        await editor.run("/deck answer Approve")
        await soon(lambda: panel.turns["ann", "fix-up"])
        (file,) = project.home.glob(f".parallel/worktrees/*/{SLUG}/app.py")

        def shown():
            found = editor.client.diagnostics.get(file.as_uri(), [])
            return [(one.range.start.line, one.message.split(" (")[0]) for one in found]

        await soon(lambda: shown() == [(1, "MAJOR: The tax is not cached")])
        (review,) = editor.client.diagnostics[file.as_uri()][0].related_information
        assert review.location.uri == editor.uri(f"{IDEA}/review/round-01/bob.md")
        await asyncio.to_thread(file.write_text, "first\n" + rows(5, r1=7))
        await soon(lambda: shown() == [(2, "MAJOR: The tax is not cached")])
    finally:
        release.set()
    await editor.run("/deck continue --wait")
    await soon(lambda: not shown())
