import os
import re
import shutil
import signal
import sys

import pytest

from parallel_sidecar import __version__
from parallel_sidecar.protocol.link import is_served, locate
from tests.support.project import CHECKOUT, eventually, program, rows, set_row

VERSIONS = ["neovim-0.11"]


def test_the_text_of_a_command_reaches_the_agent_untouched(project, nvim):
    task = 'Keep a | b  "quoted" % #1 <cword> back\\ slash `x` é'
    puppet = project.model.puppet("Keep")
    nvim.parallel(f"task {task}")
    assert puppet.waiting().body["messages"][1]["content"].startswith(task)


@pytest.mark.cold_start
def test_commands_typed_before_the_sidecar_is_up_all_run(project, nvim):
    first, second = project.model.puppet("First"), project.model.puppet("Second")
    nvim.lua("vim.cmd('Parallel task First') vim.cmd('Parallel /task Two: Second')")
    first.waiting()
    second.waiting()
    nvim.parallel("@Two mind the tests")
    assert "mind the tests" in second.interrupted().news


def test_tab_completes_commands_and_agents(nvim, agent):
    nvim.keys(":Parallel timel<Tab> a1")
    nvim.sees(":Parallel timeline a1")
    assert "a1" in nvim.value("getcompletion('silent Parallel stop ', 'cmdline')")


def test_no_sidecar_starts_until_the_first_command(project, start):
    calls = project.home / "calls"
    script = f'parallel-sidecar "$@"; code=$?; echo "[$*]" >>"{calls}"; exit $code'
    nvim = start("app.py", options={"cmd": ["sh", "-c", script, "sh"]})
    assert set(eventually(lambda: calls.exists() and calls.read_text()).split()) == {"[--running]"}
    eventually(lambda: not nvim.call("nvim_get_proc_children", nvim.value("getpid()")))
    assert not is_served(locate(project.root))
    nvim.parallel("status")
    nvim.sees("scripted")


def test_it_joins_a_sidecar_that_is_already_running(project, start):
    project.agent("Raise the rate").call("claim_files", paths=["app.py"])
    nvim = start("app.py")
    nvim.sees("I row_000")


def test_a_missing_executable_says_how_to_install_it(start):
    nvim = start("app.py", options={"cmd": "no-such-sidecar"})
    nvim.parallel("agents")
    nvim.sees("Cannot find no-such-sidecar", "`pip install .`")
    nvim.keys("j")
    nvim.sees_no("Cannot find")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"error": {"code": 1, "message": "No room."}}, "The sidecar did not start. No room."),
        ({"result": {"capabilities": {"experimental": {"parallel": {"protocol": 9}}}}}, "speaks protocol 9"),
    ],
)
def test_a_sidecar_that_cannot_serve_gives_its_reason(start, answer, reason):
    script = f"""
import sys
from parallel_sidecar import __version__
from parallel_sidecar.protocol import link
if "--running" not in sys.argv:
    request = link.read_message(sys.stdin.buffer)
    sys.stdout.buffer.write(link.frame({{"id": request["id"], **{answer}}}))
sys.exit(1)
"""
    nvim = start("app.py", options={"cmd": [sys.executable, "-c", script]})
    nvim.parallel("agents")
    nvim.sees(reason)


def test_it_joins_a_sidecar_that_appears_later_and_guards_what_was_typed_before(project, nvim):
    nvim.keys("10GA # mine<Esc>")
    eventually(lambda: not nvim.call("nvim_get_proc_children", nvim.value("getpid()")))
    agent = project.agent("Raise the rate")
    eventually(nvim.attached)
    nvim.settle()
    agent.call("read_file", path="app.py")
    assert "unsaved" in agent.call("edit_file", **set_row(9, 7))


@pytest.mark.cold_start
def test_it_connects_again_after_a_crash_but_not_after_a_shutdown(project, nvim):
    nvim.parallel("status")
    nvim.sees("scripted")
    nvim.keys("qA # mine")
    nvim.sees("# mine", without="scripted")
    os.kill(project.data("status")["pid"], signal.SIGKILL)
    nvim.told("crashed")
    nvim.keys("!<Esc>")
    eventually(nvim.attached)
    agent = nvim.agent("Raise the rate", name="Rates")
    agent.call("edit_file", **set_row(9, 7))
    nvim.holds(rows(20, r0="0 # mine!", r9=7))
    agent.finish()
    nvim.sees("is done")

    nvim.parallel("shutdown")
    nvim.sees("The sidecar has ended")
    eventually(lambda: not nvim.call("nvim_get_proc_children", nvim.value("getpid()")))
    eventually(lambda: not is_served(locate(project.root)))
    nvim.parallel("status")
    nvim.sees("scripted")
    eventually(lambda: nvim.attached() == ["app.py"])


def test_a_selection_or_a_diagnostic_goes_along_with_a_task(project, nvim):
    asked, fixing = project.model.puppet("Why"), project.model.puppet("Fix this")
    nvim.keys("3GVj:Parallel ask Why so?<CR>")
    assert "lines 3-4:]\nrow_002 = 0\nrow_003 = 0" in asked.waiting().news
    nvim.lua("""
        local problem = { lnum = 6, col = 0, message = 'No "such"\\nname' }
        vim.diagnostic.set(vim.api.nvim_create_namespace("linter"), 0, { problem })
        vim.keymap.set("n", "F", "<Plug>(parallel-fix)")
    """)
    nvim.keys("7GF")
    assert 'row_006 = 0\n[My editor reports:]\nNo "such"\nname' in fixing.waiting().news


def test_the_health_check_names_the_release_and_the_model(nvim, agent):
    nvim.keys(":silent checkhealth parallel<CR>")
    nvim.sees("Model: scripted", f"is release {__version__}", ":Parallel doctor")
    assert nvim.lua("return vim.lsp.get_clients()[1].config.init_options.version") == __version__


# What lazy.nvim documents that it does with a spec. It is in no package registry.
AS_LAZY = """
local spec, plugin = (function() %s end)(), { dir = vim.fn.stdpath("data") .. "/lazy/parallel" }
vim.fn.system({ "git", "clone", spec.url, plugin.dir })
vim.go.loadplugins = false
spec.build(plugin)
spec.config(plugin)
"""


@pytest.mark.parametrize(("number", "wrapper"), [(0, "%s"), (1, AS_LAZY)], ids=["vim.pack", "lazy.nvim"])
def test_the_manual_s_recipes_install_the_command_and_the_help(project, number, wrapper):
    shutil.copytree(CHECKOUT / "extensions/neovim", project.root / "extensions/neovim")
    project.commit({})
    recipe = re.findall(r"(?s)```lua\n(.*?)```", (CHECKOUT / "docs/neovim.md").read_text())[number]
    init = project.home / "init.lua"
    init.write_text(wrapper % recipe.replace("file:///path/to/parallel", project.root.as_uri()))
    check = ["+help parallel-hub", "+lua io.write(vim.fn.expand('%:t'), vim.fn.exists(':Parallel'))", "+qa"]
    nvim = project.spawn(program("nvim", "neovim"), "--headless", "-u", init, *check)
    output, errors = nvim.communicate(timeout=60)
    assert output == "parallel.txt2", errors
