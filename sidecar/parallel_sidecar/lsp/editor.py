"""An editor's session: which method leads where."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from lsprotocol import types
from pygls.capabilities import ServerCapabilitiesBuilder
from pygls.exceptions import JsonRpcInvalidParams

from parallel_sidecar.fit.problems import Problems
from parallel_sidecar.lsp import in_file
from parallel_sidecar.lsp.channel import Channel
from parallel_sidecar.lsp.connection import AsItIs, Connection
from parallel_sidecar.lsp.documents import Documents, NotFollowed
from parallel_sidecar.lsp.editor_feed import EditorFeed
from parallel_sidecar.lsp.plain import PlainEditor
from parallel_sidecar.lsp.session import Client, Session
from parallel_sidecar.protocol import methods
from parallel_sidecar.protocol.link import Json
from parallel_sidecar.protocol.views import View
from parallel_sidecar.workspace import Workspace


class EditorSession(Session):
    _feed: EditorFeed | None
    _bad_params = JsonRpcInvalidParams

    def __init__(self, workspace: Workspace, client: Client, channel: Channel) -> None:
        super().__init__(workspace, client, channel)
        self._connection = connection = Connection(channel)
        self._documents = Documents(self._caller, "utf-16")
        self._plain: PlainEditor | None = None
        self._problems = Problems(workspace.team, client.tree, self._caller.buffers, workspace.told_problems)
        connection.on(types.INITIALIZE, self._initialize)
        connection.on(types.INITIALIZED, self._initialized)
        connection.on(types.TEXT_DOCUMENT_DID_OPEN, self._did_open)
        connection.on(types.TEXT_DOCUMENT_DID_CHANGE, self._did_change)
        connection.on(types.TEXT_DOCUMENT_DID_SAVE, self._did_save)
        connection.on(types.TEXT_DOCUMENT_DID_CLOSE, self._did_close)
        connection.on(
            types.TEXT_DOCUMENT_CODE_LENS, self._lenses, types.CodeLensOptions(resolve_provider=False)
        )
        connection.on(types.TEXT_DOCUMENT_WILL_SAVE_WAIT_UNTIL, self._will_save)
        connection.on(types.TEXT_DOCUMENT_HOVER, self._hover)
        connection.on(
            types.TEXT_DOCUMENT_CODE_ACTION,
            self._code_actions,
            types.CodeActionOptions([types.CodeActionKind.QuickFix]),
        )
        connection.on("parallel/clean", self._clean)
        connection.on("parallel/problems", self._report_problems)
        connection.on("parallel/accounted", self._accounted)
        connection.on("parallel/commands", self._commands)
        connection.on("parallel/complete", self._complete)
        connection.protocol.fm.commands[methods.RUN] = self._run

    def _receive(self, message: Json) -> None:
        self._connection.receive(message)

    def _close(self) -> None:
        super()._close()
        self._documents.close_all()
        self._problems.close()
        self._caller.workspace.cards.try_again()

    def _initialize(self, params: types.InitializeParams) -> None:
        self._connection.experimental = self._introduce(params.initialization_options or {})
        options = self._caller.options
        encoding = ServerCapabilitiesBuilder.choose_position_encoding(params.capabilities)
        self._documents = Documents(
            self._caller, types.PositionEncodingKind(encoding).value, reloads_by_change=not options.apply
        )
        self._plain = None if options.views else PlainEditor(self._connection, self._caller)

    def _initialized(self, params: object) -> None:
        self._feed = self._feed or EditorFeed(self._connection, self._caller, self._documents, self._plain)
        super()._initialized(params)

    def _did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        with self._following(params.text_document.uri):
            self._documents.open(params.text_document)

    def _did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        with self._following(params.text_document.uri):
            self._documents.change(params)

    @contextlib.contextmanager
    def _following(self, uri: str) -> Iterator[None]:
        try:
            yield
        except NotFollowed as error:
            self._connection.window_show_message(
                types.ShowMessageParams(types.MessageType.Warning, str(error))
            )
        self._redraw(uri)

    def _did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        self._documents.save(params.text_document.uri)
        if worktree := self._caller.workspace.isolation.worktrees.at(self._caller.tree.id):
            self._caller.workspace.lanes.look_at(worktree.name)
        self._redraw(params.text_document.uri)

    def _did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._documents.close(params.text_document.uri)
        self._redraw(params.text_document.uri)

    async def _will_save(self, params: types.WillSaveTextDocumentParams) -> list[types.TextEdit]:
        return await self._feed.delivery.before_save(params) if self._feed else []

    def _clean(self, params: object) -> None:
        clean = self._parsed(methods.CleanParams, params)
        self._documents.clean(clean.uri, clean.version)
        self._redraw(clean.uri)

    def _report_problems(self, params: object) -> None:
        reported = self._parsed(methods.ProblemsParams, params)
        if path := self._documents.path_of(reported.uri):
            self._problems.report(path, reported.problems)

    def _accounted(self, params: object) -> dict[str, Any]:
        uri = self._parsed(methods.DocumentParams, params).uri
        return methods.Accounted(accounted=self._documents.is_accounted_for(uri)).as_json()

    def _redraw(self, uri: str) -> None:
        document = self._documents.by_uri.get(uri)
        self._problems.typed(document.buffer.path if document else "")
        if self._feed:
            self._feed.document_changed(uri)

    async def _lenses(self, params: types.CodeLensParams) -> AsItIs:
        path = self._documents.path_of(params.text_document.uri)
        return AsItIs(await in_file.lenses(self._caller, path) if path else [])

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        path = self._documents.path_of(params.text_document.uri)
        return await in_file.hover(self._caller, path, params.position.line) if path else None

    def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        path = self._documents.path_of(params.text_document.uri)
        return list(in_file.code_actions(self._caller, path, params)) if path else []

    async def _view(self, line: str, *, is_refresh: bool = False) -> View:
        view = await super()._view(line, is_refresh=is_refresh)
        if self._plain:
            self._plain.show(view)
        return view

    def send_piece(self, piece: methods.DocumentPiece) -> None:
        super().send_piece(piece)
        if self._plain:
            self._plain.add(piece)

    def say_ready(self, ready: methods.Ready) -> None:
        async def run(line: str) -> None:
            await self._view(line)

        super().say_ready(ready)
        if self._plain:
            self._plain.offer(ready, lambda line: self._caller.in_background(run(line)))

    async def store_secret(self, secret: methods.Secret) -> bool:
        answered: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._connection.ask("parallel/secret", secret.as_json(), answered.set_result)
        return bool(await asyncio.shield(answered) == {"stored": True})
