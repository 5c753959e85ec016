import threading

from parallel_sidecar.terminal.demo.puppets import Response, event
from tests.support.project import set_row

VERSIONS = ["neovim"]


def test_a_list_stays_live_and_offers_the_actions_of_a_row(nvim, agent):
    nvim.parallel("agents")
    nvim.sees("● Rates")
    agent.call("update_status", status="Counting sheep")
    nvim.enter_on("Counting sheep")
    nvim.pick("Send a message")
    nvim.answer("Message to Rates", "use | goats")
    assert "use | goats" in agent.interrupted().news
    nvim.sees("q closes")
    nvim.keys("q")
    nvim.sees_no("q closes")


def test_enter_in_a_diff_opens_that_line(nvim, agent):
    agent.call("edit_file", **set_row(9, 7))
    nvim.parallel("diff")
    nvim.enter_on("+row_009 = 7")
    nvim.reaches("app.py", 10)
    nvim.keys("<C-W>p")
    nvim.enter_on("row_011")
    nvim.reaches("app.py", 12)


def test_enter_on_a_row_with_a_place_goes_there(nvim, agent):
    agent.call("edit_file", **set_row(9, 7))
    nvim.parallel("board")
    nvim.enter_on("app.py")
    nvim.reaches("app.py", 10)


def test_a_prompt_is_announced_without_taking_focus_and_answered_in_the_panel(project, nvim):
    project.configure(questionSeconds=3600)
    agent = nvim.agent("Raise the rate", name="Rates")
    nvim.keys("A # typing")
    question = "Which one?\nvim: set tabstop=3 :\nThink well."
    agent.begin("ask_user", question=question, options=["Red", "Blue"], recommended="Red")
    nvim.told(":Parallel waiting")
    nvim.keys(" on<Esc>")
    nvim.sees("# typing on")

    nvim.parallel("waiting")
    nvim.sees("    Think well.\n\n▸ Red  recommended")
    seconds = nvim.matches(r"taken in (\d+) s")[1]
    nvim.matches(rf"taken in (?!{seconds})\d+ s")
    nvim.has("&modeline", 0)
    nvim.enter_on("Blue")
    assert "Blue" in agent.waiting().news
    nvim.sees_no("Think well.")


def test_a_leads_plan_is_shown_whole_and_its_ending_is_announced(project, nvim):
    lead = project.model.puppet("Add coupons")
    nvim.parallel("team Add coupons")
    tasks = [{"name": name, "task": f"Do {name}", "claims": [f"{name}.py"]} for name in "abcd"]
    lead.begin("propose_tasks", tasks=tasks)
    nvim.told(":Parallel waiting")
    nvim.parallel("waiting")
    nvim.sees("Do a", "Do d", "▸ Approve", "▸ Walk me through it")
    nvim.enter_on("▸ Ask for changes")
    nvim.answer("What should change?", "Drop it")
    lead.finish("Nothing to do.")
    nvim.told("Lead (a1) is done.")


def test_a_title_is_drawn_as_text(project, nvim, agent):
    agent.call("write_file", path="%{1+1}.py", content="x = 1\n")
    nvim.parallel("explain %{1+1}.py:1")
    project.model.without_tools.respond(Response(["No such model."], 404))
    nvim.sees("Failed:", "\n %{1+1}.py:1  q1\n")


def test_an_ending_is_announced_and_its_result_can_be_copied(project, nvim):
    project.configure(approvalMode="yolo")
    project.run("settings", "verifyCommand", "false")
    agent = nvim.agent("Raise the rate", name="Rates")
    agent.call("edit_file", **set_row(3, 1))
    nvim.keys(":set statusline=[%{v:lua.require'parallel.status'.text()}]<CR>")
    nvim.sees("[1 working]")
    agent.finish("All rates\nare up.")
    nvim.sees("Rates (a1) is done, not verified. All rates are up.  :Parallel agents a1", "[]")
    nvim.parallel("copy")
    nvim.sees("Copied")
    nvim.has('@"', "All rates\nare up.")


def test_the_hub_starts_a_task_of_several_lines_and_puts_what_waits_first(project, nvim):
    agent = project.model.puppet("Raise")
    nvim.parallel("")
    nvim.sees("Press t", "t task")
    nvim.keys("t")
    nvim.sees("What should the agent do?")
    nvim.keys("Raise<CR>the rate<C-S>")
    assert agent.waiting().body["messages"][1]["content"].startswith("Raise\nthe rate")
    agent.call("write_file", path="new.py", content="fresh = 1\n")
    agent.begin("run_command", command="echo one\necho two")
    nvim.matches(r"(?s)Needs you.*echo two.*Agents.*a1  waiting.*Changes")
    nvim.keys("/a1  waiting<CR>x")
    assert project.ended("a1")["state"] == "stopped"
    nvim.sees_no("Needs you")


def test_a_timeline_catches_up_streams_folds_steers_and_opens_diffs(nvim, agent):
    agent.call("edit_file", **set_row(9, 7))
    nvim.parallel("timeline a1")
    nvim.sees("+row_009 = 7")
    nvim.matches(r"working \d+:\d\d .*cost unknown")
    seen = threading.Event()

    def reply():
        yield event({"reasoning_content": "Hidden thought"})
        yield event({"content": "First"})
        yield event({"content": " half"})
        seen.wait(60)

    agent.respond(Response(reply()))
    nvim.sees("Reasoning", "First half", without="Hidden thought")
    nvim.enter_on("Reasoning")
    nvim.sees("Hidden thought")
    nvim.keys("smind the fee<CR>")
    assert "mind the fee" in agent.waiting().news
    seen.set()
    nvim.enter_on("row_010 = 0")
    nvim.reaches("app.py", 11)

    nvim.keys("<C-W>pr")
    nvim.sees("(raw)")
    agent.call("post_note", to="all", content="Hello")
    nvim.sees("note-posted")
    nvim.keys("r")
    nvim.sees("Hello", without="(raw)")


def test_an_update_to_a_timeline_of_ten_thousand_entries_writes_only_its_own_lines(nvim, agent):
    entry = {"agent": "a1", "kind": "tool", "body": "", "state": "done", "folded": False}
    entries = [{**entry, "id": f"old/{n}", "title": f"Entry {n}"} for n in range(10_000)]
    view = {"kind": "timeline", "title": "Team", "raw": False, "entries": entries}
    nvim.lua("require('parallel.views').show(...)", view)
    nvim.sees("Entry 9999")
    nvim.lua("""
        vim.g.first = math.huge
        vim.api.nvim_buf_attach(0, false, { on_lines = function(_, _, _, first)
          vim.g.first = math.min(vim.g.first, first)
        end })
    """)
    agent.finish("All is well.")
    nvim.sees("All is well.")
    nvim.has("g:first >= 10000 && !isinf(1.0 * g:first)", 1)


def test_the_bell_reaches_the_terminal(nvim, agent):
    nvim.lua("vim.api.nvim_ui_send = function(bytes) vim.g.sent = bytes end")
    nvim.lua("vim.lsp.get_clients()[1].handlers['parallel/ring']()")
    nvim.has("g:sent", "\a")


def test_an_agent_that_fails_is_announced(nvim, agent):
    agent.respond(Response(["Bad key."], 401))
    nvim.sees("Rates (a1) failed.")
    nvim.reaches("app.py", 1)


def test_a_long_message_is_shown_whole_without_a_prompt_or_the_focus(nvim):
    for count in (40, 230):
        text = "word " * count + f"\nend of {count}"
        nvim.lua("require('parallel.views').show({ kind = 'message', level = 'error', text = ... })", text)
        nvim.sees(f"end of {count}")
        nvim.reaches("app.py", 1)


def test_news_waits_while_a_command_is_being_typed(nvim, agent):
    nvim.keys(":let g:half")
    nvim.sees(":let g:half")
    agent.finish()
    nvim.has("v:lua.require'parallel.team'.agent('a1').state", "done")
    assert "is done" not in nvim.value("execute('messages')")
    nvim.keys("<Esc>")
    nvim.sees("is done")


def test_the_hub_keeps_the_focus_after_a_cancelled_task_and_lists_its_keys(nvim):
    nvim.keys(":Parallel<CR>")
    nvim.sees("g? more")
    hub = nvim.value("win_getid()")
    nvim.keys("a")
    nvim.sees(":q cancels")
    nvim.keys("<Esc>:q<CR>")
    nvim.sees_no(":q cancels")
    nvim.has("win_getid()", hub)
    nvim.keys("g?")
    nvim.sees("parallel-hub")


def test_a_setting_changes_from_its_row_and_a_new_skill_opens(nvim):
    nvim.parallel("settings")
    nvim.enter_on("language")
    nvim.pick("Set to fr")
    nvim.sees("language: fr")
    nvim.parallel("skill new review")
    nvim.sees("Write the steps")
    nvim.has("expand('%') =~ 'review'", 1)
