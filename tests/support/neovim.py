"""A real Neovim with the plugin, typed at and read like a terminal."""

import contextlib
import difflib
import json
import re
import subprocess

import msgpack

from tests.support.project import CHECKOUT, eventually

_REQUEST, _RESPONSE = 0, 1


class Neovim:
    """The screen is built from what Neovim sends its UI, so it can be read at a hit-enter prompt too."""

    columns, lines = 100, 36

    def __init__(self, project, executable, *arguments, options=None):
        setup = [f"lua vim.opt.runtimepath:append([==[{CHECKOUT / 'extensions/neovim'}]==])"]
        if options:
            setup.append(f"lua vim.g.parallel = vim.json.decode([==[{json.dumps(options)}]==])")
        flags = ["--clean", "--embed", "-n", *(word for line in setup for word in ("--cmd", line))]
        self._project = project
        self._process = project.spawn(
            executable, *flags, *arguments, stdin=subprocess.PIPE, text=False, bufsize=0
        )
        self._incoming = msgpack.Unpacker(self._process.stdout, unicode_errors="replace")
        self._grid = [[" "] * self.columns for _ in range(self.lines)]
        self._screen = ""
        self.screens = set()  # All that it has shown.
        self.call("nvim_ui_attach", self.columns, self.lines, {"ext_linegrid": True})
        eventually(lambda: self.value("v:vim_did_enter"), "Neovim to start")

    def call(self, method, *arguments):
        self._process.stdin.write(msgpack.packb([_REQUEST, 0, method, arguments]))
        for kind, *message in self._incoming:
            if kind == _RESPONSE:
                _, error, result = message
                assert not error, error
                return result
            if message[0] == "redraw":
                for name, *calls in message[1]:
                    for call in calls:
                        self._draw(name, call)
        raise AssertionError("Neovim has exited")

    def value(self, expression):
        return self.call("nvim_eval", expression)

    def lua(self, code, *arguments):
        return self.call("nvim_exec_lua", code, arguments)

    def keys(self, keys):
        self.call("nvim_input", keys)

    def parallel(self, text):
        self.keys(f":Parallel {text.replace('<', '<lt>')}<CR>")

    def agent(self, task, name, reads="app.py"):
        """Starts an agent from here, and returns its scripted model once that has read the file."""
        puppet = self._project.model.puppet(task)
        self.parallel(f"task {name}: {task}")
        puppet.call("read_file", path=reads)
        self.told(f"Started {name}")
        return puppet

    def text(self, buffer="%"):
        assert "(y/n)" not in self.screen(), self._screen
        return "".join(f"{line}\n" for line in self.value(f"getbufline('{buffer}', 1, '$')"))

    def holds(self, text, buffer="%"):
        """Returns once the buffer has exactly this text."""
        with contextlib.suppress(AssertionError):
            eventually(lambda: self.text(buffer) == text)
        found = self.text(buffer)
        assert found == text, "\n".join(difflib.unified_diff(text.split("\n"), found.split("\n")))

    def settle(self):
        """Returns once the sidecar has heard of all that was typed, and its news so far has arrived."""
        self.value("getcompletion('Parallel ', 'cmdline')")

    def screen(self):
        self.call("nvim_get_mode")  # It is answered even at a prompt.
        assert "Press ENTER" not in self._screen, self._screen
        return self._screen

    def sees(self, *texts, without=None):
        """Waits for one screen that shows all the texts. It returns nothing: that screen is past."""
        self._wait(
            lambda screen: all(text in screen for text in texts) and not (without and without in screen),
            f"{texts} without {without!r}",
        )

    def sees_no(self, text):
        self.sees(without=text)

    def matches(self, pattern):
        """The pattern's match, once the screen has one."""
        return self._wait(re.compile(pattern).search, pattern)

    def has(self, expression, value):
        """Returns once the Vim expression has this value."""
        self._wait(lambda _: self.value(expression) == value, f"{expression} to be {value!r}")

    def told(self, text):
        """Returns once `:messages` has the text, which a later message may have covered on the screen."""
        self._wait(lambda _: text in self.value("execute('messages')"), f"the message {text!r}")

    def reaches(self, name, line):
        """Returns once the cursor is on this line of this file."""
        self.has("[expand('%:t'), line('.')]", [name, line])

    def saves(self, path, text):
        """Returns once the file has this text."""
        eventually(lambda: self._project.holds(path, text), f"{path} to be saved as {text!r}")

    def enter_on(self, text):
        """Presses Enter on the next line that holds the text, once a panel has that and the focus."""
        lines = "exists('b:parallel_view') ? join(getline(1, '$')) : ''"
        self._wait(lambda _: text in self.value(lines), f"a panel with {text!r}")
        self.keys(f"/\\V{text}<CR><CR>")

    def pick(self, title):
        """Chooses from the list that `vim.ui.select` shows. One that has its answer may still be there."""
        number = self.matches(rf"(?m)^(\d+): {re.escape(title)}.*\n(\d+: .*\n)*Type number.*:\s*\Z")[1]
        self.keys(f"{number}<CR>")

    def answer(self, label, text):
        """Types at the prompt of `vim.ui.input`."""
        self.matches(rf"(?m)^{re.escape(label)}.*\s*\Z")
        self.keys(f"<C-U>{text}<CR>")

    def attached(self):
        return self.lua(
            """
            local client, names = vim.lsp.get_clients({ name = "parallel" })[1], {}
            for buffer in pairs(client and client.attached_buffers or {}) do
              table.insert(names, vim.fs.basename(vim.api.nvim_buf_get_name(buffer)))
            end
            table.sort(names)
            return names
            """
        )

    def _wait(self, probe, what):
        try:
            return eventually(lambda: probe(self.screen()), what)
        except AssertionError as error:
            error.add_note(self._screen)
            raise

    def _draw(self, name, call):
        if name == "grid_line":
            self._put(*call[1:4])
        elif name == "grid_scroll":
            scroll(self._grid, *call[1:6])
        elif name == "grid_clear":
            self._grid = [[" "] * self.columns for _ in range(self.lines)]
        elif name == "flush":
            self._screen = "\n".join("".join(row).rstrip() for row in self._grid)
            self.screens.add(self._screen)

    def _put(self, row, column, cells):
        texts = [cell[0] for cell in cells for _ in range(cell[2] if len(cell) > 2 else 1)]
        self._grid[row][column : column + len(texts)] = texts


def scroll(grid, top, bottom, left, right, by):
    before = [row[left:right] for row in grid]
    for row in range(max(top, top - by), min(bottom, bottom - by)):
        grid[row][left:right] = before[row + by]
