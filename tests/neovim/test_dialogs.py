from pathlib import Path

import pytest

from parallel_sidecar.commands.setup.probes import TRIAL_TASK
from parallel_sidecar.terminal.demo.puppets import Response
from tests.support.project import KEY

PNG = b"\x89PNG\r\n\x1a\n"
ASK = """
require("parallel.turn").expect()
vim.schedule_wrap(require("parallel.views.step").open)(..., function(line) vim.g.answer = line end)
"""

VERSIONS = ["neovim"]


@pytest.fixture
def newcomer(project, start):
    """Neovim with an empty home and no model."""
    for name in ("PARALLEL_BASE_URL", "PARALLEL_MODEL", "PARALLEL_API_KEY"):
        del project.env[name]
    return start("app.py")


def test_the_first_task_leads_through_the_wizard_and_the_key_stays_hidden(project, newcomer):
    nvim, trial, agent = newcomer, project.model.puppet(TRIAL_TASK), project.model.puppet("Raise")
    nvim.lua("vim.lsp.log.set_level('trace')")
    nvim.keys("qa")
    nvim.parallel("task Rates: Raise the rate")
    nvim.sees("No model is ready yet")
    nvim.pick("English")
    nvim.pick("Custom endpoint")
    nvim.answer("Base URL", project.model.url)
    nvim.answer("API key", KEY)
    nvim.pick("scripted")
    nvim.sees("Parallel is working")
    trial.respond(Response(["Out of credit. " * 12 + "Recharge."], 402))
    nvim.sees("Recharge.", "What next?")
    nvim.pick("Try again")

    assert KEY in trial.waiting().headers["Authorization"]
    nvim.keys("A # mine")
    nvim.sees("# mine")
    trial.begin("report_ready", word="ready")
    nvim.sees("answered and called a tool", "<CR> answers")
    nvim.keys(" still<Esc><C-W>j<CR>")
    nvim.pick("Save for every editor")
    agent.finish()
    nvim.told("Rates (a1) is done.")
    nvim.sees("# mine still", without="Parallel is working")

    nvim.has("reg_recording()", "")  # Only then is the macro in its register.
    log = Path(nvim.lua("return vim.lsp.log.get_filename()")).read_text()
    assert "/task Rates" in log
    kept = nvim.value("execute('messages') .. execute('history all') .. getreg('a') .. execute('registers')")
    assert not [text for text in (log, kept, *nvim.screens) if KEY[-8:] in text]


def test_escape_leaves_the_wizard_quietly_and_the_task_is_kept_in_no_register(newcomer):
    nvim = newcomer
    nvim.keys("yy:Parallel task<CR>")
    nvim.sees("What should the agent do?")
    nvim.keys("Raise<CR>the rate<C-S>")
    nvim.sees("1: English")
    nvim.keys("<Esc>")
    nvim.sees("row_000", without="language")
    nvim.parallel("task")
    nvim.sees("Raise\nthe rate", "INSERT")
    nvim.has('@"', "row_000 = 0\n")


def test_an_image_is_sent_after_a_confirmation_that_names_its_recipient(project, nvim):
    agent = project.model.puppet("Look")
    project.write("shot.png", PNG)
    nvim.parallel("image shot.png Look at it")
    nvim.sees("This sends shot.png (1 KiB) to", "for the model scripted.", "1: Cancel")
    nvim.pick("Send to")
    assert "data:image/png" in str(agent.waiting().body)


def test_hundreds_of_choices_come_in_pages_that_can_be_searched_unless_a_picker_is_installed(nvim):
    choices = [{"value": f"m{n}", "title": f"model-{n:03d}", "detail": "long " * 30} for n in range(400)]
    field = {"label": "Model name", "value": "", "secret": False}
    step = {"title": "Which?", "body": "Think.", "choices": choices, "input": field, "command": "/reply 1"}
    nvim.parallel("prompts")
    nvim.sees("Nothing waits")
    nvim.lua(ASK, step)
    nvim.sees("Think.", "Which? (1 to 27 of 400)")
    nvim.pick("More")
    nvim.sees("Think.", "Which? (28 to 54 of 400)")
    nvim.pick("Search")
    nvim.answer("Search", "LONG 399")
    nvim.pick("model-399")
    nvim.has("get(g:, 'answer')", "/reply 1 m399")

    nvim.lua(ASK, step | {"body": "\n".join(f"Line {n}" for n in range(60))})
    nvim.enter_on("Line 59")
    nvim.pick("Model name")
    nvim.answer("Model name", "my | own")
    nvim.has("g:answer", "/reply 1 my | own")

    nvim.lua("vim.ui.select = function(items, _, choose) choose(items[400]) end")
    nvim.lua(ASK, step)
    nvim.has("g:answer", "/reply 1 m399")
