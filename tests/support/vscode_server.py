"""The packaged extension in code-server, and the launcher through which it reaches a test's sidecar."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

from tests.support.project import CHECKOUT, program
from tests.support.vscode import until

EXTENSION = CHECKOUT / "extensions/vscode"
BUILT_INS = [
    "diff",
    "ini",
    "json",
    "json-language-features",
    "markdown-basics",
    "markdown-language-features",
    "node_modules",
    "python",
    "theme-defaults",
    "theme-seti",
]
SETTINGS = {
    "chat.disableAIFeatures": True,
    # What a test types must be what the file gets.
    "editor.autoClosingBrackets": "never",
    "editor.autoClosingQuotes": "never",
    "editor.quickSuggestions": {"other": "off", "comments": "off", "strings": "off"},
    "editor.suggestOnTriggerCharacters": False,
    # Drawing in software is what a browser without a GPU spends its time on.
    "editor.cursorBlinking": "solid",
    "editor.minimap.enabled": False,
    "editor.matchBrackets": "never",
    "editor.occurrencesHighlight": "off",
    "editor.stickyScroll.enabled": False,
    "breadcrumbs.enabled": False,
    "terminal.integrated.gpuAcceleration": "off",
    # These work after every key or save, and no test looks at them.
    "editor.colorDecorators": False,
    "editor.inlayHints.enabled": "off",
    "editor.inlineSuggest.enabled": False,
    "editor.unicodeHighlight.ambiguousCharacters": False,
    "editor.unicodeHighlight.invisibleCharacters": False,
    "editor.wordBasedSuggestions": "off",
    "workbench.localHistory.enabled": False,
    # A tooltip under the resting mouse would cover what a test clicks next.
    "workbench.hover.delay": 3_600_000,
    "comments.openView": "never",
    "files.autoSave": "off",
    "remote.autoForwardPorts": False,
    "security.workspace.trust.enabled": False,
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
CLOSE_EDITOR, TIDY_UP = "F7", "F8"
KEYBINDINGS = [
    {"key": CLOSE_EDITOR, "command": "workbench.action.revertAndCloseActiveEditor"},
    {
        "key": TIDY_UP,
        "command": "runCommands",
        "args": {
            "commands": [
                "workbench.action.closeQuickOpen",
                "workbench.action.editorLayoutSingle",
                "workbench.action.terminal.killAll",
                "workbench.action.closePanel",
                "parallel.closeList",
                "notifications.clearAll",
                "workbench.files.action.focusFilesExplorer",
            ]
        },
    },
]
# One server outlives many projects, so the launcher that they share defers to one beside each root.
LAUNCHER = '#!/bin/sh\nexec ../launch-sidecar "$@"\n'


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)


def admit(project):
    """Makes the launcher start this project's sidecar with this project's environment, and no other."""
    variables = [f"{name}={value}" for name, value in project.env.items()]
    command = shlex.join(["env", "-i", *variables, str(project.scripts / "parallel-sidecar")])
    note = '[ "$1" = --running ] || echo $$ >>../relays'
    write_script(project.root.parent / "launch-sidecar", f'#!/bin/sh\n{note}\nexec {command} "$@"\n')


def relays(project):
    """The process ids of the relays that windows have launched, oldest first."""
    file = project.root.parent / "relays"
    return list(map(int, file.read_text().split())) if file.exists() else []


@contextlib.contextmanager
def relay_held(project):
    """Stretches the instant in which the editor and the sidecar have not yet heard from each other."""
    relay = relays(project)[-1]
    os.kill(relay, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(relay, signal.SIGCONT)


class CodeServer:
    def __init__(self, folder):
        executable = Path(program("code-server", "code-server"))
        folder.mkdir(exist_ok=True)
        self._data, self.launcher = folder / "data", folder / "launcher"
        write_script(self.launcher, LAUNCHER)
        self.logs = self._data / "logs"
        self.restore_settings()
        (self._data / "User/keybindings.json").write_text(json.dumps(KEYBINDINGS))
        env = {
            "PATH": os.pathsep.join([str(executable.parent), os.defpath]),
            "HOME": str(folder),
            "EXTENSIONS_GALLERY": "{}",
        }
        command = [executable, "--user-data-dir", self._data, "--extensions-dir", folder / "extensions"]
        subprocess.run([*command, "--install-extension", _package()], env=env, check=True)
        command += ["--bind-addr", "127.0.0.1:0", "--auth", "none"]
        command += ["--disable-telemetry", "--disable-update-check", "--reconnection-grace-time", "1"]
        command += ["--builtin-extensions-dir", _few_built_ins(executable, folder / "built-in")]
        self._log = folder / "code-server.log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def url(self):
        def announced():
            return re.search(r"listening on (http://127\.0\.0\.1:\d+)", self._log.read_text())

        return until(announced, "code-server to listen")[1]

    def configure(self, settings=None):
        """The user's settings, for the windows that open from now on."""
        self._configure("User", SETTINGS | (settings or {}))

    def restore_settings(self):
        self.configure()
        self.set_sidecar_path(self.launcher)

    def set_sidecar_path(self, path):
        self._configure("Machine", {"parallel.sidecarPath": str(path)})

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _configure(self, scope, settings):
        (self._data / scope).mkdir(parents=True, exist_ok=True)
        replace_json(self._data / scope / "settings.json", settings)


def replace_json(file, content):
    """An open window watches the file, and must never read half of it."""
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(content))
    draft.replace(file)


def _few_built_ins(executable, folder):
    """Every window would scan a hundred extensions, and start a dozen."""
    shipped = executable.parents[1] / "share/code-server/lib/vscode/extensions"
    folder.mkdir()
    for name in BUILT_INS:
        (folder / name).symlink_to(shipped / name)
    return folder


def _package():
    """The .vsix, built again if it is older than a source."""
    vsix = EXTENSION / "parallel.vsix"
    sources = [*EXTENSION.glob("*.json"), *EXTENSION.glob("src/**/*.*"), *EXTENSION.glob("media/**/*.*")]
    if not vsix.exists() or any(source.stat().st_mtime > vsix.stat().st_mtime for source in sources):
        subprocess.run([program("npm"), "run", "package"], cwd=EXTENSION, check=True)
    return vsix
