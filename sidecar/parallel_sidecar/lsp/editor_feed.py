"""What an editor is sent beside the common feed: diagnostics, marks, edits and where to look."""

from pathlib import Path

from lsprotocol import types

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.lsp.connection import Connection
from parallel_sidecar.lsp.delivery import Delivery
from parallel_sidecar.lsp.diagnostics import diagnostics
from parallel_sidecar.lsp.documents import Document, Documents
from parallel_sidecar.lsp.feed import Feed
from parallel_sidecar.lsp.in_file import marks
from parallel_sidecar.lsp.plain import LEVELS, PlainEditor
from parallel_sidecar.planning.kanban import FILE
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.methods import Reveal, TeamState
from parallel_sidecar.protocol.text import one_line, visible
from parallel_sidecar.protocol.views import Location
from parallel_sidecar.team.deck import is_in_deck
from parallel_sidecar.tree.hunks import Lines, diff, moved


class EditorFeed(Feed):
    def __init__(
        self, connection: Connection, caller: Caller, documents: Documents, plain: PlainEditor | None
    ) -> None:
        super().__init__(connection.channel, caller)
        self._connection, self._documents, self._plain = connection, documents, plain
        self.delivery = Delivery(connection, caller, documents, can_apply=caller.options.apply)
        self._marked: dict[str, tuple[int, list[Json]]] = {}
        self._reveal: Reveal | None = None
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._changed_files: set[str | None] = set()
        self._retyped: set[str] = set()
        self._following: str | None = None
        self._needs_diagnostics, self._open_count = True, 0
        self._decks = caller.workspace.decks
        self._decks.on_change.append(self._deck_changed)
        caller.workspace.attention.attach(self._ring)

    def close(self) -> None:
        super().close()
        self._decks.on_change.remove(self._deck_changed)
        self._decks.look_at(self._caller.tree)
        self._caller.workspace.attention.detach(self._ring)

    def document_changed(self, uri: str) -> None:
        if document := self._documents.by_uri.get(uri):
            self.delivery.stir(document)
            self._retyped.add(uri)
        else:
            self._marked.pop(uri, None)
        if not document or document.buffer.path == FILE:
            self._caller.workspace.cards.try_again()
        if self._open_count != len(self._documents.by_uri):
            self._open_count = len(self._documents.by_uri)
            self._decks.look_at(self._caller.tree)
        self._team_changed |= self._following != self._caller.following
        self._needs_diagnostics = True
        self.soon()

    def _hear(self, event: e.Event) -> None:
        super()._hear(event)
        if isinstance(event, e.ConflictOpened | e.Claimed):
            self.at_once()
        if FILE in self._caller.buffers and self._caller.workspace.cards.is_news(event):
            self._changed_files.add(FILE)  # For its lenses.
        if not self._options.views:
            self._tell_the_human(event)
        if event.agent == self._caller.following:
            self._follow(event)

    def _follow(self, event: e.Event) -> None:
        if isinstance(event, e.FileChanged) and event.after:
            path, line = event.path, event.hunks[0][2]
        elif isinstance(event, e.ToolStarted) and event.path:
            path, line = event.path, event.line
        else:
            if isinstance(event, e.StateChanged) and event.state in e.FINAL_STATES:
                self._caller.following = None
            return
        file = Path(self._caller.board.members[event.agent].tree, path)
        if buffer := self._caller.buffers.get(path):
            line = moved(Lines(line, line), diff(buffer.base, buffer.lines)).start
        if file.is_file():
            self._reveal = Reveal(agent=event.agent, location=Location(file=str(file), line=line))

    def _ring(self) -> None:
        self._channel.notify("parallel/ring", {})

    def _tell_the_human(self, event: e.Event) -> None:
        if isinstance(event, e.StateChanged) and event.state in e.FINAL_STATES:
            level, text = "error" if event.state == "error" else "info", f"{event.state}: {event.detail}"
        elif isinstance(event, e.NotePosted) and event.to == "user":
            level, text = "info", f"says: {event.text}"
        else:
            return
        message = visible(f"{self._caller.board.label(event.agent)} {one_line(text, 400)}")
        self._connection.window_show_message(types.ShowMessageParams(LEVELS[level], message))

    def _file_changed(self, path: str | None) -> None:
        self._changed_files.add(path)
        for document in self._documents.by_uri.values():
            if document.buffer.path == path:
                self.delivery.stir(document)
                self.at_once()
        self.team_changed()

    def _deck_changed(self) -> None:
        self._changed_files |= {path for path in self._caller.buffers if is_in_deck(path)}
        self.team_changed()

    def _send_state(self, state: TeamState) -> None:
        super()._send_state(state)
        self._following = state.following
        if self._plain:
            self._plain.follow(state)

    def _flush(self) -> None:
        is_stale, self._needs_diagnostics = self._needs_diagnostics or self._team_changed, False
        super()._flush()
        changed, self._changed_files = self._changed_files, set()
        if is_stale:
            self._publish_diagnostics()
        self._refresh_documents(changed)
        reveal, self._reveal = self._reveal, None
        if reveal and self._plain:
            self._plain.reveal(reveal.location, take_focus=False)
        elif reveal:
            self._channel.notify("parallel/reveal", reveal.as_json())

    def _publish_diagnostics(self) -> None:
        now = diagnostics(self._caller, self._documents)
        # Clearing comes first, since two spellings of a URI can be one file to the editor.
        for uri, items in [*((uri, []) for uri in self._published if uri not in now), *now.items()]:
            if items != self._published.get(uri):
                self._connection.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, items))
        self._published = now

    def _refresh_documents(self, changed: set[str | None]) -> None:
        touched = [found for found in self._documents.by_uri.values() if {None, found.buffer.path} & changed]
        retyped, self._retyped = self._retyped, set()
        for document in self._documents.by_uri.values() if self._options.apply else ():
            if document.uri in retyped or any(document is other for other in touched):
                self._caller.in_background(self._mark(document))
        workspace = self._connection.client_capabilities.workspace
        if touched and workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self._connection.ask(types.WORKSPACE_CODE_LENS_REFRESH, None)

    async def _mark(self, document: Document) -> None:
        found = await marks(self._caller, document.buffer.path)
        version, sent = self._marked.get(document.uri, (0, []))
        # A client drops marks for a text that it has left behind, so they are repeated for each version.
        if document.is_open and (found or sent or version) and (found, document.version) != (sent, version):
            self._marked[document.uri] = document.version, found
            self._channel.notify(
                "parallel/marks", {"uri": document.uri, "version": document.version, "marks": found}
            )
