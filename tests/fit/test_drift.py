import asyncio

import pytest

from parallel_sidecar.fit.drift import Drifts
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.team.awareness import HEADING
from parallel_sidecar.tree.authorship import Authorship
from parallel_sidecar.tree.conflicts import Conflicts
from parallel_sidecar.tree.tree import Tree
from tests.lsp.test_in_file import actions_at
from tests.support.editor import Editor, Threaded, soon

TOTAL, TAXED = "def total(items):\n    return 0\n", "def total(items, tax):\n    return 0\n"
CALL = "import api\n\napi.total([])\n"


class Shop:
    """A tree and its drift, in this process."""

    def __init__(self, project):
        self.project = project

    async def open(self):
        (state := self.project.home / "workspaces/shop").mkdir(parents=True, exist_ok=True)
        self.journal = journal = Journal(state / "journal.sqlite")
        folds = journal.fold("authorship", Authorship), journal.fold("conflicts", Conflicts)
        self.tree, self.drift = Tree(self.project.root, journal, *folds), Drifts(journal)
        await self.tree.open()
        self.drift.watch(self.tree)
        await self.tree.lookout.catch_up()

    async def close(self):
        await self.found()
        self.drift.unwatch(self.tree)
        for part in (self.tree, self.journal):
            part.close()

    def write(self, agent, path, text):
        self.tree.tracker.look(path)
        self.tree.tracker.write(path, text and text.encode(), author="agent", agent=agent)

    async def found(self):
        await self.tree.lookout.catch_up()
        return [(one.path, one.line, one.author, one.changer) for one in await self.drift.current(self.tree)]


@pytest.fixture
async def shop(project):
    project.commit({"api.py": TOTAL, "old.py": CALL})
    shop = Shop(project)
    await shop.open()
    yield shop
    await shop.close()


@pytest.fixture
async def editor(project):
    project.commit({"api.py": TOTAL})
    editor = Editor(project)
    await editor.start()
    yield editor
    await editor.quit()


async def test_only_other_authors_uncommitted_lines_drift_until_they_are_mended(shop):
    shop.write("a1", "own.py", CALL)
    shop.write("a2", "app.py", CALL)
    shop.write("a2", "old.py", CALL + "x = 1\n")
    assert await shop.found() == []
    shop.write("a1", "api.py", TAXED)
    assert await shop.found() == [("app.py", 2, "a2", "a1")]
    shop.write("a1", "api.py", TAXED.replace("tax", "tax=0"))
    assert await shop.found() == []


async def test_a_later_use_of_an_uncommitted_definition_drifts_across_a_syntax_error(shop):
    for text in (TOTAL + "def price(): ...\n", TOTAL + "def price(:\n", TOTAL):
        shop.write("a1", "api.py", text)
        await shop.found()
    shop.write("a2", "app.py", "from api import price\n")
    assert await shop.found() == [("app.py", 0, "a2", "a1")]


async def test_a_use_that_is_no_call_drifts_further_down_a_committed_file(shop):
    shop.write("a2", "old.py", CALL + "from api import total\n")
    shop.write("a1", "api.py", "other = 1\n")
    assert await shop.found() == [("old.py", 3, "a2", "a1")]


async def test_drift_outlasts_a_commit_of_the_definition_and_a_restart_but_not_of_the_use(project, shop):
    shop.write("a2", "app.py", CALL)
    shop.write("a1", "api.py", TAXED)
    project.git("commit", "--quiet", "--message=Tax", "api.py")
    await shop.close()
    await shop.open()
    assert await shop.found() == [("app.py", 2, "a2", "a1")]
    project.commit({})
    assert await shop.found() == []


async def test_a_change_while_nobody_works_or_the_sidecar_is_down_is_found(project, shop):
    shop.write("a2", "app.py", CALL)
    (project.root / "api.py").unlink()
    assert await shop.found() == [("app.py", 2, "a2", "another program")]
    project.commit({"api.py": TAXED})
    shop.write("a2", "new.py", "import api\napi.total([], 1)\n")
    await shop.close()
    project.write("api.py", TOTAL)
    await shop.open()
    assert await shop.found() == [("new.py", 1, "a2", "another program")]


async def test_a_deleted_file_of_a_go_package_is_missed_by_its_neighbour(project, shop):
    project.commit({"go.mod": "module shop\n", "sum.go": "package shop\nfunc total() {}\n"})
    shop.write("a2", "app.go", "package shop\nfunc run() { total() }\n")
    shop.write("a1", "sum.go", None)
    assert await shop.found() == [("app.go", 1, "a2", "a1")]


async def test_a_default_export_drifts_under_any_name(project, shop):
    project.commit({"sum.ts": "export default function (a: number) {}\n"})
    shop.write("a2", "app.ts", 'import add from "./sum";\nadd(1);\n')
    shop.write("a1", "sum.ts", "export default function (a: number, b: number) {}\n")
    assert await shop.found() == [("app.ts", 1, "a2", "a1")]


async def test_an_agent_waits_for_parsing_only_if_others_changes_may_concern_it(shop):
    watch = shop.drift.watches[shop.tree.id]
    shop.write("a1", "api.py", TAXED)
    assert (watch.may_have_news_for("a1"), watch.may_have_news_for("a2")) == (False, True)
    await shop.found()
    shop.write("a2", "app.py", "x = 1\n")
    assert not watch.may_have_news_for("a2")
    shop.write("a2", "app.py", CALL)
    assert watch.may_have_news_for("a2")


async def test_a_changed_signature_reaches_the_editor_the_caller_and_a_reader(editor):
    api, client, reader = [await editor.agent(task) for task in ("Add tax", "Call it", "Read it")]
    await client.call("write_file", path="app.py", content=CALL)
    await reader.call("read_file", path="api.py")
    await api.call("read_file", path="api.py")
    await api.call("write_file", path="api.py", content="\n" + TAXED)
    news = await client.call("update_status", status="one")
    assert f"{HEADING}\nDrift:" in news and "app.py:3: This call of `total` lacks `tax`." in news
    assert "Drift" not in await client.call("update_status", status="two")
    signatures = "a1 changed signatures in api.py:\n- `def total(items)` is now `def total(items, tax)`"
    assert f"{HEADING}\n{signatures}" in await reader.call("update_status", status="one")
    (found,) = await soon(lambda: editor.diagnostics("drift"))
    place = found.related_information[0].location
    assert (found.range.start.line, place.uri, place.range.start.line) == (2, editor.uri("api.py"), 1)
    editor.open()
    editor.type(0, 0, "# unsaved\n")
    await soon(lambda: [one.range.start.line for one in editor.diagnostics("drift")] == [3])
    assert await actions_at(editor, 2) == {}
    assert (await actions_at(editor, 3))["Drift: Tell a2"] == "/drift a2 tell"
    assert (await editor.run("/board"))["rows"][0]["children"][0]["label"].startswith(
        "Drift: app.py:3, by a2"
    )
    await client.call("edit_file", path="app.py", old_string="[]", new_string="[], 0")
    assert (await editor.run("/drift"))["rows"] == []
    await soon(lambda: not editor.diagnostics("drift"))
    assert "syntax error near line 1" in await api.call("write_file", path="new.py", content="def f(:\n")
    assert "syntax" not in await api.call("write_file", path="new.py", content="def g(:\n")


async def test_a_finished_agent_hears_of_the_humans_rename_and_of_a_move(project, editor):
    editor.open("api.py")
    client = await editor.agent("Call it")
    await client.call("write_file", path="app.py", content=CALL)
    await client.finish()
    await asyncio.to_thread(project.ended, "a1")
    editor.type(0, 4, "sub", "api.py")
    await editor.run("/status")
    editor.save(TOTAL.replace("total", "subtotal"), "api.py")
    (found,) = await soon(lambda: editor.diagnostics("drift"))
    assert "probably renamed to `subtotal`. It fitted until the human changed api.py:1" in found.message
    (row,) = (await editor.run("/drift"))["rows"]
    assert (await editor.run(row["actions"][0]["command"]))["text"] == "Told a1."
    assert (await client.waiting()).news.count("probably renamed") == 1
    await client.call("edit_file", path="app.py", old_string="total", new_string="subtotal")
    await client.finish()
    await asyncio.to_thread(project.ended, "a1")
    mover = await editor.agent("Move it")
    await mover.call("read_file", path="api.py")
    await mover.call("move_file", path="api.py", to="sums.py")
    await editor.run("/send a1 Go on")
    assert "a2 moved that file to sums.py" in (await client.waiting()).news


async def test_who_breaks_the_humans_line_is_told_once_and_a_new_agent_can_fix_it(editor):
    api = await editor.agent("Add tax")
    editor.project.write("app.py", "\n")
    editor.open()
    editor.type(0, 0, CALL)
    await editor.run("/status")
    editor.save(CALL + "\n")
    await api.call("read_file", path="api.py")
    news = await api.call("write_file", path="api.py", content=TAXED)
    assert "your change broke uncommitted code" in news and "- app.py:3: This call of `total` lacks" in news
    assert "Drift" not in await api.call("update_status", status="one")
    (fix,) = (await actions_at(editor, 2)).values()
    fixer = Threaded(editor.project.model.puppet("Fix this problem."))
    await editor.run(fix)
    briefing = (await fixer.waiting()).news
    assert "app.py" in briefing and "This call of `total` lacks `tax`." in briefing


def test_a_restart_forgets_neither_moves_nor_who_was_told(project):
    project.commit({"api.py": TOTAL})
    client, mover = project.agent("Call it"), project.agent("Move it")
    client.call("write_file", path="app.py", content=CALL)
    mover.call("read_file", path="api.py")
    mover.call("move_file", path="api.py", to="sums.py")
    mover.call("move_file", path="sums.py", to="prices.py")
    assert "a2 moved that file to prices.py" in client.call("update_status", status="one")
    mover.finish()
    client.finish()
    project.ended("a1"), project.ended("a2")
    project.end_sidecar()
    assert "a2 moved that file to prices.py" in project.data("drift")["drift"][0]["text"]
    project.run("send", "a1", "Go on")
    assert "Go on" in (news := client.waiting().news) and "Drift" not in news


async def test_a_removal_is_not_taken_for_a_rename_to_a_neighbour_that_was_always_there(shop):
    neighbour = TOTAL.replace("total", "count")
    shop.write("a1", "api.py", TOTAL + neighbour)
    shop.write("a2", "app.py", CALL)
    await shop.found()
    shop.write("a1", "api.py", neighbour)
    await shop.found()
    assert [one.misfit.reason for one in shop.drift.found(shop.tree.id)] == ["`total` is gone from api.py."]


async def test_installed_packages_do_not_crowd_out_the_projects_own_definitions(shop, monkeypatch):
    monkeypatch.setattr("parallel_sidecar.fit.drift_past.KEPT_DEFINITIONS", 2)
    shop.write("a1", "api.py", TAXED)
    for text in ("export function one(a) {}\nexport function two(a) {}\n", None):
        await shop.found()
        shop.write("a1", "web/node_modules/part/index.js", text)
    shop.write("a2", "app.py", CALL)
    assert await shop.found() == [("app.py", 2, "a2", "a1")]
