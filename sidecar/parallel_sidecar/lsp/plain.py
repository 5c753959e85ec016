"""Views and prompts for an editor without our plugin, through standard LSP alone."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from lsprotocol import types

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.lsp.connection import Connection
from parallel_sidecar.protocol.methods import DocumentPiece, Ready, TeamState
from parallel_sidecar.protocol.text import view_text
from parallel_sidecar.protocol.views import DocumentView, Location, MessageView, PromptView, TourView, View

LEVELS = {
    "info": types.MessageType.Info,
    "warning": types.MessageType.Warning,
    "error": types.MessageType.Error,
}
_SUFFIXES = {"diff": "diff", "document": "md", "tour": "md"}


class PlainEditor:
    def __init__(self, connection: Connection, caller: Caller) -> None:
        self._connection, self._caller = connection, caller
        self._window = connection.client_capabilities.window or types.WindowClientCapabilities()
        self._streams: dict[str, DocumentView | TourView] = {}
        self._asked: set[int] = set()
        self._activity = ""
        self._spells = 0

    def show(self, view: View) -> None:
        if isinstance(view, PromptView):
            self._ask(view)
        elif isinstance(view, MessageView) and view.location and self._can_show_documents():
            self.reveal(view.location, take_focus=True)
        elif isinstance(view, DocumentView) and view.file and self._can_show_documents():
            self.reveal(Location(file=view.file), take_focus=True)
        elif isinstance(view, MessageView) and view.folder:  # LSP has no way to open one.
            self.show(MessageView(level=view.level, text=f"{view.text}\nOpen this folder: {view.folder}"))
        elif isinstance(view, DocumentView | TourView) and view.stream:
            self._streams[view.stream] = view.model_copy(update={"stream": None})
        elif isinstance(view, MessageView) or not self._can_show_documents():
            level = LEVELS[view.level if isinstance(view, MessageView) else "info"]
            self._connection.window_show_message(types.ShowMessageParams(level, view_text(view.as_json())))
        else:
            name = re.sub(r"[^\w.-]+", "-", view.title)[:60]
            file = self._caller.workspace.state / "views" / f"{name}.{_SUFFIXES.get(view.kind, 'txt')}"
            file.parent.mkdir(exist_ok=True)
            file.write_text(view_text(view.as_json()) + "\n", encoding="utf-8")
            self._connection.ask(
                types.WINDOW_SHOW_DOCUMENT, types.ShowDocumentParams(file.as_uri(), take_focus=False)
            )

    def reveal(self, location: Location, *, take_focus: bool) -> None:
        at = types.Position(location.line, 0)
        params = types.ShowDocumentParams(
            Path(location.file).as_uri(), take_focus=take_focus, selection=types.Range(at, at)
        )
        if self._can_show_documents():
            self._connection.ask(types.WINDOW_SHOW_DOCUMENT, params)

    def _can_show_documents(self) -> bool:
        return bool(self._window.show_document and self._window.show_document.support)

    def add(self, piece: DocumentPiece) -> None:
        """A streamed document is shown once it is whole."""
        if view := self._streams.get(piece.stream):
            view.markdown += piece.text + (f"\n\n{piece.error}" if piece.error else "")
            if piece.done:
                self.show(self._streams.pop(piece.stream))

    def offer(self, ready: Ready, run: Callable[[str], None]) -> None:
        lines = {action.title: action.command for action in ready.actions if not action.input}
        params = types.ShowMessageRequestParams(
            LEVELS[ready.level], ready.text, list(map(types.MessageActionItem, lines))
        )
        self._connection.ask(
            types.WINDOW_SHOW_MESSAGE_REQUEST,
            params,
            lambda item: run(lines[item.title]) if item and item.title in lines else None,
        )

    def follow(self, state: TeamState) -> None:
        for prompt in state.prompts:
            if prompt.id not in self._asked:
                self._ask(prompt)
        self._asked = {prompt.id for prompt in state.prompts}
        if self._window.work_done_progress and state.text != self._activity:
            self._show_progress(state.text)

    def _ask(self, prompt: PromptView) -> None:
        async def answer(text: str) -> None:
            try:
                await self._caller.workspace.team.prompts.answer(prompt.id, text, self._caller.seat)
            except ParallelError as error:
                self.show(MessageView(level="error", text=str(error)))

        def answered(item: types.MessageActionItem | None) -> None:
            if item:
                self._caller.in_background(answer(item.title))

        text = f"{prompt.title}:\n{prompt.body}"
        if prompt.deadline:
            text += f"\nIn {prompt.deadline - time.time():.0f} s it takes: {prompt.recommended}"
        answers = [one for one in prompt.actions if one.command.startswith("/answer") and not one.input]
        options = [types.MessageActionItem(action.title) for action in answers]
        params = types.ShowMessageRequestParams(types.MessageType.Info, text, options)
        self._connection.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, params, answered)

    def _show_progress(self, text: str) -> None:
        self._spells += not self._activity
        token = f"parallel-{self._spells}"
        value: object = types.WorkDoneProgressReport(message=text) if text else types.WorkDoneProgressEnd()
        if not self._activity:
            self._connection.ask(
                types.WINDOW_WORK_DONE_PROGRESS_CREATE, types.WorkDoneProgressCreateParams(token)
            )
            value = types.WorkDoneProgressBegin("Parallel", message=text)
        self._activity = text
        self._connection.progress(types.ProgressParams(token, value))
