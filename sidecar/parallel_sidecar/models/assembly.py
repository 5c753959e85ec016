"""Puts a chat completion together from its chunks, however the server chose to cut them."""

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.models.chat import Json, ModelError, OnPiece, Reply, Transient
from parallel_sidecar.models.exchange import (
    FILTERED,
    MAX_CALLS,
    TOO_MANY_CALLS,
    ends_early,
    finished_calls,
    storable,
)
from parallel_sidecar.models.tally import Tally
from parallel_sidecar.protocol.events import ToolCall, Usage
from parallel_sidecar.protocol.outside_json import read_json
from parallel_sidecar.protocol.text import well_formed

_MAX_NAME_CHARS = 1000
_MARK = re.compile(r'\\.?|["{}]', re.DOTALL)
_DETAIL_TEXT = {"reasoning.text": "text", "reasoning.summary": "summary"}


class _Arguments:
    """Some servers repeat a call's name with every piece, so no question here may read all the pieces."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._size = self._scanned = self._depth = 0
        self._backslash = ""
        self._is_in_string = False
        self._is_object: bool | None = None
        """Known once the first brace has closed."""

    def __bool__(self) -> bool:
        return bool(self._size)

    def __str__(self) -> str:
        return "".join(self._pieces)

    def add(self, piece: str) -> None:
        self._pieces.append(piece)
        self._size += len(piece)

    def equal(self, text: str) -> bool:
        return self._size == len(text) and str(self) == text

    def are_whole(self) -> bool:
        fresh, self._scanned = "".join(self._pieces[self._scanned :]), len(self._pieces)
        if self._is_object is not None:
            self._is_object &= not fresh.strip()
            return self._is_object
        for mark in _MARK.findall(self._backslash + fresh):
            self._backslash = mark if mark == "\\" else ""
            self._is_in_string ^= mark == '"'
            if mark in "{}" and not self._is_in_string:
                self._depth += 1 if mark == "{" else -1
                if self._depth <= 0:
                    self._is_object = is_object(str(self))
                    break
        return bool(self._is_object)


@dataclass(eq=False)
class _Call:
    index: object
    id: str
    name: str = ""
    arguments: _Arguments = field(default_factory=_Arguments)
    opaque: Json = field(default_factory=dict)


class Assembly:
    def __init__(self, endpoint: Endpoint, on_piece: OnPiece) -> None:
        self.finish: str | None = None
        self._endpoint, self._on_piece = endpoint, on_piece
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._echo_reasoning = False
        self._calls: list[_Call] = []
        self._opaque: Json = {}
        self._usage: Json = {}
        self._details: list[tuple[Json, list[str]]] = []
        self._tally = Tally()

    def add(self, chunk: Json) -> None:
        """Takes a streamed chunk, or a whole completion from a server that does not stream."""
        self._usage = chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage") or self._usage
        for choice in (chunk.get("choices") or [])[:1]:
            self.finish = choice.get("finish_reason") or self.finish
            self._usage = choice.get("usage") or self._usage
            delta = choice.get("delta") or choice.get("message") or {}
            self._add_reasoning(delta)
            self._add_content(delta.get("content") or delta.get("refusal"))
            if delta.get("extra_content"):
                self._opaque["extra_content"] = delta["extra_content"]
            named: list[_Call] = []
            for fragment in delta.get("tool_calls") or []:
                if (call := self._add_fragment(fragment, named)) not in named:
                    named.append(call)

    def reply(self) -> Reply:
        text, reasoning = well_formed("".join(self._text)), well_formed("".join(self._reasoning))
        if self.finish == "content_filter":
            raise ModelError(FILTERED)
        if self.finish in ("error", "insufficient_system_resource"):
            raise Transient("The server broke off its reply.")
        made = [
            ToolCall(id=call.id, name=call.name, arguments=str(call.arguments), opaque=call.opaque)
            for call in self._calls
        ]
        calls = finished_calls(made, self._endpoint.preset.call_id)
        cut_off = self.finish in ("length", "model_length") or ends_early(calls)
        opaque = self._opaque | ({"reasoning_content": reasoning} if self._echo_reasoning else {})
        if self._details:
            opaque["reasoning_details"] = [
                detail | ({_DETAIL_TEXT[detail["type"]]: "".join(texts)} if texts[1:] else {})
                for detail, texts in self._details
            ]
            opaque["model"] = self._endpoint.model
        return Reply(text, reasoning, calls, storable(opaque), _counted(self._usage), cut_off)

    def _add_content(self, content: Any) -> None:
        for part in content if isinstance(content, list) else [{"text": content}]:
            if part.get("type") == "thinking":  # Mistral's reasoning models.
                self._think("".join(piece.get("text", "") for piece in part.get("thinking") or []))
            elif text := part.get("text"):
                self._tally.add(text)
                self._text.append(text)
                self._on_piece("text", well_formed(text))

    def _add_reasoning(self, delta: Json) -> None:
        self._echo_reasoning |= isinstance(delta.get("reasoning_content"), str)
        self._think(delta.get("reasoning_content") or delta.get("reasoning"))
        for detail in delta.get("reasoning_details") or []:
            key = _DETAIL_TEXT.get(detail.get("type"))
            last, texts = self._details[-1] if self._details else ({}, [])
            if key and all(last.get(name) == detail.get(name) for name in ("type", "index")):
                # One block arrives in pieces, and its signature holds only for the whole.
                self._tally.add(text := detail.get(key) or "")
                texts.append(text)
                last |= {name: value for name, value in detail.items() if value}
            else:
                self._tally.add_part(detail)
                self._details.append((dict(detail), [detail.get(key) or ""]))

    def _think(self, text: object) -> None:
        if isinstance(text, str) and text:
            self._tally.add(text)
            self._reasoning.append(text)
            self._on_piece("reasoning", well_formed(text))

    def _add_fragment(self, fragment: Json, in_this_chunk: list[_Call]) -> _Call:
        function = fragment.get("function") or {}
        index, given_id, name = (
            fragment.get("index"),
            str(fragment.get("id") or ""),
            function.get("name") or "",
        )
        piece = function.get("arguments")
        piece = "" if piece is None else piece if isinstance(piece, str) else json.dumps(piece)
        in_slot = [call for call in self._calls if index is None or call.index == index]
        same_id = [call for call in in_slot if given_id and call.id == given_id]
        # Some servers count the index up with every fragment, so a nameless one never starts a call there.
        continues = self._calls if not name and not given_id else []
        call = next(reversed(same_id or in_slot or continues), None)
        if call is None or (
            name and call.name and _starts_another(call, given_id, name, piece, in_this_chunk)
        ):
            if len(self._calls) == MAX_CALLS:
                raise ModelError(TOO_MANY_CALLS)
            self._calls.append(call := _Call(index, given_id))
        call.id = call.id or given_id
        call.name = (call.name + name)[:_MAX_NAME_CHARS] if name != call.name else name
        if piece.startswith("{") and call.arguments.equal("{}"):  # A placeholder came first.
            call.arguments = _Arguments()
        if piece and not (name and call.arguments.equal(piece) and call.arguments.are_whole()):
            self._tally.add(piece)
            call.arguments.add(piece)
        if fragment.get("extra_content"):
            self._tally.add(fragment["extra_content"])
            call.opaque["extra_content"] = fragment["extra_content"]
        return call


def is_object(text: str) -> bool:
    try:
        return isinstance(read_json(text), dict)
    except ValueError:
        return False


def _starts_another(call: _Call, given_id: str, name: str, piece: str, in_this_chunk: list[_Call]) -> bool:
    """Whether a fragment with a name is a new call, or repeats the header of the one in its slot."""
    if call in in_this_chunk:
        return True
    if given_id and call.id and given_id != call.id:
        return name != call.name or not call.arguments or call.arguments.are_whole()
    if not call.arguments.are_whole():
        return False
    if name != call.name:
        return True
    return not (call.arguments.equal(piece) or call.arguments.equal("{}")) and bool(piece or not given_id)


def _counted(usage: Json) -> Usage:
    details, tokens_in = usage.get("prompt_tokens_details") or {}, usage.get("prompt_tokens") or 0
    cached = (
        details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens")
    )
    # Some servers bill reasoning as output but count it only in the total.
    beyond_prompt = (usage.get("total_tokens") or 0) - tokens_in if tokens_in else 0
    return Usage(
        tokens_in=tokens_in,
        tokens_cached=cached or 0,
        tokens_written=details.get("cache_write_tokens") or 0,
        tokens_out=max(usage.get("completion_tokens") or 0, beyond_prompt),
        cost=_reported_cost(usage),
    )


def _reported_cost(usage: Json) -> float | None:
    """With the user's own key for the provider behind it, OpenRouter's `cost` is only its fee."""
    parts = [usage.get("cost")]
    if usage.get("is_byok"):
        parts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    known = [part for part in parts if isinstance(part, int | float) and 0 <= part < math.inf]
    return sum(known) if len(known) == len(parts) else None
