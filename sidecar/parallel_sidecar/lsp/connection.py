"""pygls, made fit to serve many clients from one process."""

import functools
import logging
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from cattrs import Converter
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from parallel_sidecar import __version__
from parallel_sidecar.lsp.channel import INVALID_PARAMS, Channel
from parallel_sidecar.protocol.link import Json

log = logging.getLogger(__name__)


@dataclass
class AsItIs:
    """A result that is JSON already. Converting hundreds of lenses takes longer than finding them."""

    json: object


@functools.cache
def _converter() -> Converter:
    """Shared, since making one is slow. Unlike pygls's own, it leaves custom params as plain dicts."""
    converter = converters.get_converter()
    converter.register_unstructure_hook(AsItIs, lambda result: result.json)
    return converter


class _Protocol(LanguageServerProtocol):
    def _register_builtin_features(self) -> None:
        super()._register_builtin_features()  # type: ignore[no-untyped-call]
        # pygls's `exit` ends the process, and its documents also split lines at form feeds and U+2028.
        for method in (
            types.EXIT,
            types.TEXT_DOCUMENT_DID_OPEN,
            types.TEXT_DOCUMENT_DID_CHANGE,
            types.TEXT_DOCUMENT_DID_CLOSE,
        ):
            del self.fm.builtin_features[method]

    def _execute_handler(
        self, msg_id: Any, handler: Any, callback: Callable[[Any], None], *rest: Any, **named: Any
    ) -> None:
        """pygls runs a command under an id of its own, and would keep each result for the whole session."""

        def done(future: object) -> None:
            self._request_futures.pop(msg_id, None)
            callback(future)

        super()._execute_handler(msg_id, handler, done, *rest, **named)

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        assert isinstance(self._server, Connection)
        result.capabilities.experimental = self._server.experimental
        return result


class Connection(LanguageServer):
    def __init__(self, channel: Channel) -> None:
        super().__init__("parallel", __version__, protocol_cls=_Protocol, converter_factory=_converter)
        self.experimental: dict[str, Any] = {}
        self.channel = channel
        self.protocol.set_writer(channel)
        self.on(types.EXIT, lambda *_: channel.close())

    def on(self, method: str, handler: Callable[..., Any], options: object = None) -> None:
        self.protocol.fm.features[method] = handler
        if options is not None:
            self.protocol.fm.feature_options[method] = options

    def ask(self, method: str, params: object, then: Callable[[Any], None] | None = None) -> None:
        """A request whose refusal is no fault. `then` gets the result, or None."""
        future = self.protocol.send_request(method, params)
        if then:
            future.add_done_callback(
                lambda done: then(None if done.cancelled() or done.exception() else done.result())
            )

    def receive(self, message: Json) -> None:
        if str(message.get("method")).startswith("parallel/"):
            message.setdefault("params", None)
        elif "id" in message and "method" not in message and "error" not in message:
            message.setdefault("result", None)
        try:
            self.protocol.handle_message(self.protocol.structure_message(message))
        except JsonRpcException:
            if "method" in message and "id" in message:
                self.channel.reject(
                    message["id"], INVALID_PARAMS, f"The params of {message['method']} are not valid."
                )

    def report_server_error(self, error: Exception, source: Any) -> None:
        log.error("%s: %s", source.__name__, getattr(error, "data", None) or error)
