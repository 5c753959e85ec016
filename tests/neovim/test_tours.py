"""Ask, tours and comments, on a change by two agents."""

import threading

from parallel_sidecar.terminal.demo.puppets import Response, event
from tests.support.neovim import Neovim
from tests.support.project import eventually, program, rows, set_row
from tests.support.review import TOUR, say, stop, two_authors

HIGHLIGHTED = """
local found = {}
local namespace = vim.api.nvim_get_namespaces()["parallel.spotlight"]
for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, { details = true })) do
    local name = vim.fs.basename(vim.fn.bufname(buffer))
    table.insert(found, ("%s:%d-%d"):format(name, mark[2] + 1, mark[4].end_row + 1))
  end
end
return found
"""


def start(project, version="neovim"):
    nvim = Neovim(project, program("nvim", version), "app.py")
    nvim.lua(f"function _G.highlighted() {HIGHLIGHTED} end")
    return nvim


def shows(nvim, line, *highlighted):
    """The code window's cursor, and all highlights."""
    nvim.has("[line('.', win_getid(1)), v:lua.highlighted()]", [line, list(highlighted)])


def answer_in_halves(project, first, second):
    """Returns what lets the second half go."""
    go_on = threading.Event()

    def reply():
        yield event({"content": first})
        go_on.wait(60)
        yield event({"content": second}, "stop")

    project.model.without_tools.respond(Response(reply()))
    return go_on.set


def test_ask_a_tour_and_a_comment_work_from_end_to_end(project, version):
    api, web = two_authors(project)
    nvim = start(project, version)
    nvim.sees("Ask Api")
    nvim.keys("11G:lua vim.lsp.codelens.run()<CR>")
    nvim.pick("Ask Api")
    finish = answer_in_halves(project, "The spec", " says seven.")
    nvim.sees("row_010 = 7", "Written by Api (a1)", "The spec…")
    shows(nvim, 11, "app.py:11-11")
    finish()
    nvim.sees("The spec says seven.\n")
    nvim.keys("aAnd eight?<CR>")
    assert "says seven" in say(project, "Too much.")
    nvim.sees("› And eight?\nToo much.\n")
    nvim.has("winnr('$')", 2)
    nvim.keys("q")
    shows(nvim, 11)

    nvim.parallel("tour")
    project.model.without_tools.waiting()
    nvim.keys("G")
    say(project, TOUR)
    nvim.told(":Parallel walk t1")
    nvim.has("[winnr('$'), line('.'), v:lua.require'parallel.status'.text()]", [1, 40, "1 working, 1 ready"])
    nvim.keys("<Plug>(parallel-ready)")
    nvim.sees("● ○  1 of 2", "Contract · important · Api (a1)", "About The rate.", "▸ Why seven?")
    shows(nvim, 11, "app.py:11-11")
    nvim.keys("n")
    nvim.sees("● ●  2 of 2", "Users see it.")
    shows(nvim, 31, "app.py:31-31")
    nvim.keys("s")
    nvim.told("Saved as")
    nvim.keys("q")
    shows(nvim, 31)
    (saved,) = project.root.glob(".parallel/tours/*.tour.md")
    project.write("copy.tour.md", saved.read_text())
    nvim.parallel("walk copy.tour.md")
    nvim.sees("1 of 2", "About The rate.")
    shows(nvim, 11, "app.py:11-11")

    nvim.keys("q")
    nvim.parallel("diff")
    nvim.sees("c comment")
    nvim.keys("/^+row_030<CR>cRound it<CR>")
    nvim.told("Noted for Web (a2)")
    nvim.keys("gg/^ row_009<CR>Vjjc")
    nvim.answer("Your comment", "Cite the spec")
    nvim.has("getline(1) =~ 'Send 2 comments' && getline('.') =~ 'row_009'", 1)
    nvim.keys("S")
    to_api = api.waiting().news
    assert "> -row_010 = 0\n> +row_010 = 7\nCite the spec" in to_api and "Round it" not in to_api
    eventually(lambda: "Round it" in web.requests[-1].news, "the comment to reach Web")
    assert "Cite the spec" not in web.requests[-1].news


def test_a_tour_takes_fast_keys_keeps_a_streaming_answer_and_shows_code_that_has_moved_on(project):
    _, web = two_authors(project)
    web.call("write_file", path="new.py", content=rows(5))
    nvim = start(project)
    nvim.parallel("tour")
    project.model.without_tools.waiting()
    nvim.keys(":Parallel<CR>")
    nvim.enter_on("waiting for")
    nvim.pick("Cancel")
    nvim.told("Cancelled")
    nvim.keys("ggx")  # It must not stop the one agent that is at work.
    nvim.told("Move to the line of an agent")
    nvim.parallel("tour")
    project.model.without_tools.interrupted()
    stops = [stop(f"Stop {n}", 11) for n in range(1, 6)] + [stop("Stop 6", 31)]
    stops[0]["locations"].append({"filePath": "new.py", "line": 2, "endLine": 3})
    stops[0] |= {"title": "%{1+1}", "explanation": "<b>[Docs](https://example.invalid)\x1b[2J\nvim: ts=3"}
    say(project, {"stops": stops})
    nvim.enter_on("The tour is ready")
    nvim.sees("%{1+1}", "<b>[Docs](https://example.invalid)\\x1b[2J")
    nvim.has("[&modeline, &conceallevel, &filetype]", [0, 0, "parallel"])
    nvim.keys("o")
    shows(nvim, 2, "app.py:11-11", "new.py:2-3")

    nvim.keys("nnnpnaWhy?<CR>")
    finish = answer_in_halves(project, "Half", " and half.")
    nvim.sees("4 of 6, answer 1", "Half…")
    nvim.keys("u")
    nvim.sees("About Stop 4.")
    nvim.keys("d")
    nvim.sees("Half…")
    finish()
    nvim.sees("Half and half.\n")

    web.call("edit_file", **set_row(30, 8, old=7))
    nvim.keys("<C-W>t" + "<Plug>(parallel-tour-next)" * 3)
    nvim.sees("6 of 6", "app.py:31  has changed. It was:", "+row_030 = 7")
    nvim.told("This is the last card.")
    nvim.has("[expand('%:t'), v:lua.highlighted()]", ["app.py", []])


def test_a_diff_shows_renames_and_untested_lines_and_keeps_its_cursor_through_actions(project):
    project.commit({"old.py": "moved = 1\n"})
    api, _ = two_authors(project)
    project.git("mv", "old.py", "renamed.py")
    project.write("long.txt", "".join(f"line {n}\n" for n in range(500)))
    project.write(".git/info/exclude", "lcov.info\n")
    project.write("lcov.info", "SF:app.py\nDA:11,1\nDA:31,0\nend_of_record\n")
    nvim = start(project)
    nvim.parallel("diff")
    nvim.sees("app.py  changed · 50% covered")
    nvim.keys("]cjK")
    nvim.sees("◌ +row_030 = 7", "Kept 1 hunk", without="+row_010")
    nvim.has("getline('.') =~ '^@@.*Web (a2)  1 not run by a test'", 1)
    nvim.keys("2]]")
    nvim.sees("renamed.py  renamed from old.py")

    nvim.keys("?^+line 400<CR>")
    nvim.parallel("comment Too long")
    nvim.has("[getline(1) =~ 'Send 1 comment', getline('.')]", [1, "+line 400"])
    nvim.keys("q11GVj")
    nvim.parallel("explain Why?")
    say(project, "No reason.")
    nvim.sees("› Why?\nNo reason.\n")
    shows(nvim, 11, "app.py:11-12")
    nvim.keys("rMake it eight<CR>")
    assert "Make it eight" in api.waiting().news

    nvim.parallel("comments")
    nvim.sees("long.txt:401  Too long")
    fresh = project.model.puppet("Address my review")
    nvim.keys(".")
    nvim.pick("Send all")
    assert "+line 400" in fresh.waiting().news
