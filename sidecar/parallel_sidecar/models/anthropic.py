"""Anthropic's Messages API, which has the prompt caching and thinking that its chat completions lack."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from parallel_sidecar.models import catalog
from parallel_sidecar.models.chat import Json, Message, OnPiece, Reply, Transient
from parallel_sidecar.models.exchange import (
    USUAL_MAX_TOKENS,
    Exchange,
    Prompt,
    Quirks,
    declined,
    ends_early,
    finished_calls,
    lower_limit,
    storable,
)
from parallel_sidecar.models.history import Chain
from parallel_sidecar.models.tally import Tally
from parallel_sidecar.protocol.events import ToolCall, Usage
from parallel_sidecar.protocol.outside_json import read_json
from parallel_sidecar.protocol.text import well_formed

SMALLEST_BUDGET = 1024
_BUDGETS = {"low": 2000, "medium": 8000, "high": 16_000, "xhigh": 24_000, "max": 32_000}
"""Tokens of thinking at each effort, for models that take a number."""
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "pause_turn")
_CACHED = {"cache_control": {"type": "ephemeral"}}


@dataclass
class _Block:
    start: Json
    pieces: list[str] = field(default_factory=list)


class Messages(Exchange):
    path = "/messages"
    needs_listing = True
    list_query = {"limit": "1000"}

    def __init__(self, prompt: Prompt, on_piece: OnPiece) -> None:
        self._prompt, self._on_piece = prompt, on_piece
        self._blocks: dict[object, _Block] = {}
        self._stop: Json = {}
        self._usage: Json = {}
        self._tally = Tally()
        self._chain = Chain(prompt.system, prompt.tools)
        max_tokens = _max_tokens(prompt)
        self.body = {"model": prompt.endpoint.model, "stream": True, "max_tokens": max_tokens}
        self.body |= _effort(prompt, max_tokens) | {"messages": self._turns()}
        if system := _text(prompt.system):
            self.body["system"] = system
        if prompt.tools:
            self.body["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in prompt.tools
            ]
        # Writing to the cache costs extra, and a request without tools is never continued.
        if prompt.tools and "cache_control" not in prompt.quirks.refuses:
            self._mark_for_the_cache()

    @staticmethod
    def headers(key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def take(self, event: Json) -> bool:
        match event["type"]:
            case "message":
                for index, block in enumerate(event["content"]):
                    self._start(index, block)
                self._stop, self._usage = event, event.get("usage") or {}
            case "message_start":
                self._usage = event["message"].get("usage") or {}
            case "content_block_start":
                self._start(event["index"], event["content_block"])
            case "content_block_delta":
                self._extend(self._blocks[event["index"]], event["delta"])
            case "message_delta":
                self._stop = event["delta"]
                self._usage |= {name: count for name, count in (event.get("usage") or {}).items() if count}
        return bool(event["type"] == "message_stop")

    def is_finished(self) -> bool:
        return bool(self._stop.get("stop_reason"))

    def reply(self) -> Reply:
        if not (reason := self._stop.get("stop_reason")):
            raise Transient("The server broke off its reply.")
        if reason == "refusal":
            raise declined((self._stop.get("stop_details") or {}).get("explanation") or "")
        kept, made = list[Json](), list[ToolCall]()
        for block in self._blocks.values():
            start, content = block.start, well_formed("".join(block.pieces))
            match start["type"]:
                case "text":
                    kept += _text(content)
                case "thinking":
                    kept += [
                        {"type": "thinking", "thinking": content, "signature": start.get("signature", "")}
                    ]
                case "redacted_thinking":
                    kept.append(start)
                case "tool_use":
                    arguments = content or json.dumps(start.get("input") or {})
                    made.append(ToolCall(id=start.get("id") or "", name=start["name"], arguments=arguments))
                    kept.append({"type": "tool_use"})
        calls = finished_calls(made, self.call_id(self._prompt.endpoint))
        cut_off = reason in _CUT_OFF or ends_early(calls)
        opaque: Json = {}
        if not cut_off and any(block["type"].endswith("thinking") for block in kept):
            opaque = storable({"blocks": kept})
            opaque = {"anthropic": opaque | {"seal": self._chain.seal(_filled(opaque["blocks"], calls))}}
        return Reply(self._joined("text"), self._joined("thinking"), calls, opaque, self._counted(), cut_off)

    def adapted(self, complaint: str) -> Quirks:
        quirks, thinking = self._prompt.quirks, self.body.get("thinking", {})
        if "max_tokens" in complaint and (limit := lower_limit(complaint, self.body["max_tokens"])):
            return replace(quirks, max_tokens=limit)
        if "cache_control" in complaint:
            return quirks.without(["cache_control"])
        if "display" in complaint and "display" in thinking:
            return quirks.without(["display"])
        is_about_thinking = re.search("thinking|adaptive", complaint) and "effort" not in complaint
        if is_about_thinking and thinking.get("type") == "adaptive":
            return quirks.without(["adaptive"])
        return quirks

    def _turns(self) -> list[Json]:
        """The results of one reply's calls must share a turn."""
        turns: list[Json] = []
        for message in self._prompt.messages:
            if message.role == "system" or not (blocks := self._chain.add(message, self._content)):
                continue
            role = "assistant" if message.role == "assistant" else "user"
            if not turns or turns[-1]["role"] != role:
                turns.append({"role": role, "content": []})
            turns[-1]["content"] += blocks
        return turns

    def _content(self, message: Message) -> list[Json]:
        if message.role == "tool":
            content = {"content": message.text} if message.text.strip() else {}
            return [{"type": "tool_result", "tool_use_id": message.call_id, **content}]
        if own := message.opaque.get("anthropic"):
            blocks = _filled(own["blocks"], message.calls)
            if self._chain.seal(blocks) == own["seal"]:
                return blocks
        images = [
            {"type": "image", "source": {"type": "base64", "media_type": one.media_type, "data": one.base64}}
            for one in message.images
        ]
        return [*images, *_text(message.text), *map(_tool_use, message.calls)]

    def _mark_for_the_cache(self) -> None:
        """Four marks are allowed, and a mark finds an entry at most 20 blocks before it.

        The system prompt is shared with teammates, and the last turn is written for the next request. The
        request before this one ended one turn back, or two if the human has spoken since.
        """
        users = [turn["content"] for turn in self.body["messages"] if turn["role"] == "user"]
        for blocks in filter(None, [self.body.get("system"), *users[-3:]]):
            blocks[-1] = blocks[-1] | _CACHED

    def _start(self, index: object, start: Json) -> None:
        self._tally.add_part(start)
        self._blocks[index] = block = _Block(start)
        self._extend(block, start)

    def _extend(self, block: _Block, delta: Json) -> None:
        if signature := delta.get("signature"):
            self._tally.add(signature)
            block.start["signature"] = signature
        if piece := delta.get("text") or delta.get("thinking") or delta.get("partial_json"):
            self._tally.add(piece)
            block.pieces.append(piece)
            if block.start["type"] in ("text", "thinking"):
                self._on_piece("text" if block.start["type"] == "text" else "reasoning", well_formed(piece))

    def _joined(self, kind: str) -> str:
        texts = ("".join(block.pieces) for block in self._blocks.values() if block.start["type"] == kind)
        return well_formed("\n\n".join(filter(str.strip, texts)))

    def _counted(self) -> Usage:
        """`input_tokens` is only what follows the last mark."""
        cached = self._usage.get("cache_read_input_tokens") or 0
        written = self._usage.get("cache_creation_input_tokens") or 0
        return Usage(
            tokens_in=(self._usage.get("input_tokens") or 0) + cached + written,
            tokens_cached=cached,
            tokens_written=written,
            tokens_out=self._usage.get("output_tokens") or 0,
        )


def _max_tokens(prompt: Prompt) -> int:
    """The model's own limit: only what is generated is billed, or counts against a rate limit."""
    window = prompt.endpoint.context_window or catalog.window(prompt.listing)
    usual = min(USUAL_MAX_TOKENS, window // 4) if window else USUAL_MAX_TOKENS
    return prompt.quirks.max_tokens or catalog.number(prompt.listing, "max_tokens") or usual


def _effort(prompt: Prompt, max_tokens: int) -> Json:
    effort, refuses = prompt.endpoint.effort, prompt.quirks.refuses
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    level: Json = {"output_config": {"effort": effort}} if effort else {}
    if "adaptive" not in refuses and _supports(prompt.listing, "thinking", "types", "adaptive") is not False:
        display = {} if "display" in refuses else {"display": "summarized"}
        return level | {"thinking": {"type": "adaptive", **display}}
    if effort not in _BUDGETS:
        return level
    budget = max(min(_BUDGETS[effort], max_tokens // 2), SMALLEST_BUDGET)
    thinking = {"thinking": {"type": "enabled", "budget_tokens": budget}}
    return thinking | (level if _supports(prompt.listing, "effort") else {})


def _supports(listing: Json, *path: str) -> object:
    """None if the list does not say."""
    found: object = listing
    for name in ("capabilities", *path, "supported"):
        found = found.get(name) if isinstance(found, dict) else None
    return found


def _text(text: str) -> list[Json]:
    """A blank block is refused."""
    return [{"type": "text", "text": text}] if text.strip() else []


def _tool_use(call: ToolCall) -> Json:
    try:
        given = storable(read_json(call.arguments))
    except (ValueError, TypeError):
        given = {}
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": given}


def _filled(kept: Sequence[Json], calls: Sequence[ToolCall]) -> list[Json]:
    """Of a call only its place is kept, so that the journal does not hold each written file twice."""
    uses = map(_tool_use, calls)
    return [next(uses, block) if block["type"] == "tool_use" else block for block in kept]
