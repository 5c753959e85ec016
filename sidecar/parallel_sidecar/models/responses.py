"""OpenAI's Responses API, which keeps a model's reasoning from one tool call to the next."""

from collections.abc import Sequence
from dataclasses import replace

from parallel_sidecar.models.chat import Json, Message, ModelError, OnPiece, Reply, Transient
from parallel_sidecar.models.exchange import (
    FILTERED,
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
from parallel_sidecar.models.history import Chain, digest
from parallel_sidecar.models.tally import Tally
from parallel_sidecar.protocol.events import ToolCall, Usage
from parallel_sidecar.protocol.text import well_formed

_KEPT = {
    "reasoning": ("type", "id", "summary", "content", "encrypted_content"),
    "message": ("type", "id", "role", "status", "phase", "content"),
    # Only a call's place, so that the journal does not hold each written file twice.
    "function_call": ("type", "id", "thought_signature"),
}


class Responses(Exchange):
    path = "/responses"

    def __init__(self, prompt: Prompt, on_piece: OnPiece) -> None:
        self._prompt, self._on_piece = prompt, on_piece
        self._items: list[Json] = []
        self._response: Json = {}
        self._has_streamed = False
        self._streamed, self._kept = Tally(), Tally()
        """Apart, since a finished item repeats its pieces."""
        endpoint, refuses = prompt.endpoint, prompt.quirks.refuses
        self._chain = Chain(endpoint.model, prompt.system, prompt.tools)
        self.body = {"model": endpoint.model, "stream": True, "store": False, "input": self._input()}
        reasoning = {"effort": endpoint.effort, "summary": "" if "summary" in refuses else "auto"}
        optional = {
            "instructions": prompt.system,
            # A strict schema cannot have optional arguments, and strict is the default.
            "tools": [{"type": "function", **tool, "strict": False} for tool in prompt.tools],
            "reasoning": {name: value for name, value in reasoning.items() if value},
            "max_output_tokens": prompt.quirks.max_tokens,
            "include": ["reasoning.encrypted_content"],
            # Sends the requests of one conversation to the machine that has its cache.
            "prompt_cache_key": digest([message.text for message in prompt.messages[:2]]),
        }
        self.body |= {name: value for name, value in optional.items() if value and name not in refuses}

    def take(self, event: Json) -> bool:
        self._streamed.add(event.get("delta") or "")
        match event.get("type") or event["object"]:
            case "response.output_text.delta":
                self._has_streamed = True
                self._on_piece("text", well_formed(event["delta"]))
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self._on_piece("reasoning", well_formed(event["delta"]))
            case "response.reasoning_summary_part.added" if event.get("summary_index"):
                self._on_piece("reasoning", "\n\n")
            case "response.output_item.done":
                self._kept.add_part(event["item"])
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete":
                self._response = {"status": event["type"].removeprefix("response.")} | event["response"]
            case "response":
                self._response = event
        return self.is_finished()

    def is_finished(self) -> bool:
        return bool(self._response)

    def reply(self) -> Reply:
        response = self._response
        if response.get("status") not in ("completed", "incomplete"):
            raise Transient("The server broke off its reply.")
        if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
            raise ModelError(FILTERED)
        items = [item for item in self._items or response["output"] if item["type"] in _KEPT]
        if refusal := _joined(items, "message", "refusal"):
            raise declined(refusal)
        made = [
            ToolCall(id=item.get("call_id") or "", name=item["name"], arguments=item.get("arguments") or "")
            for item in items
            if item["type"] == "function_call"
        ]
        calls = finished_calls(made, self.call_id(self._prompt.endpoint))
        cut_off = response["status"] == "incomplete" or ends_early(calls)
        if (text := _joined(items, "message", "text")) and not self._has_streamed:
            self._on_piece("text", text)
        opaque = {} if cut_off else self._sealed(items, calls)
        return Reply(text, _joined(items, "reasoning", "text"), calls, opaque, self._counted(), cut_off)

    def adapted(self, complaint: str) -> Quirks:
        quirks, complaint = self._prompt.quirks, complaint.lower()
        if "max_output_tokens" in complaint:  # Perplexity requires it for Anthropic's models.
            asked = quirks.max_tokens or USUAL_MAX_TOKENS
            return replace(quirks, max_tokens=lower_limit(complaint, asked) or asked)
        if "prompt_cache_key" in complaint:
            return quirks.without(["prompt_cache_key"])
        if "encrypted" in complaint or "include" in complaint:
            return quirks.without(["include"])
        if "summar" in complaint or ("reasoning" in complaint and not self._prompt.endpoint.effort):
            return quirks.without(["summary"])
        return quirks

    def _input(self) -> list[Json]:
        sent: list[Json] = []
        for message in self._prompt.messages:
            if message.role != "system":
                sent += self._chain.add(message, self._as_items)
        return sent

    def _as_items(self, message: Message) -> list[Json]:
        if message.role == "tool":
            return [{"type": "function_call_output", "call_id": message.call_id, "output": message.text}]
        if own := message.opaque.get("responses"):
            items = _filled(own["items"], message.calls)
            if self._chain.seal(items) == own["seal"]:
                return items
        content: object = message.text
        if message.images:
            images = [
                {"type": "input_image", "image_url": one.url, "detail": "auto"} for one in message.images
            ]
            content = images + [{"type": "input_text", "text": message.text}] * bool(message.text)
        said = [{"type": "message", "role": message.role, "content": content}] if content else []
        return [*said, *map(_function_call, message.calls)]

    def _sealed(self, items: Sequence[Json], calls: Sequence[ToolCall]) -> Json:
        thoughts = [item for item in items if item["type"] == "reasoning"]
        if not all(item.get("encrypted_content") or item.get("content") for item in thoughts):
            return {}  # The server would look the item up by its id, and has stored nothing.
        kept = [
            {name: item[name] for name in _KEPT[item["type"]] if item.get(name) is not None} for item in items
        ]
        own = storable({"items": kept})
        return {"responses": own | {"seal": self._chain.seal(_filled(own["items"], calls))}}

    def _counted(self) -> Usage:
        usage = self._response.get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        return Usage(
            tokens_in=usage.get("input_tokens") or 0,
            tokens_cached=details.get("cached_tokens") or 0,
            tokens_written=details.get("cache_write_tokens") or 0,
            tokens_out=usage.get("output_tokens") or 0,
        )


def _joined(items: Sequence[Json], kind: str, name: str) -> str:
    parts = (one.get("summary") or one.get("content") or [] for one in items if one["type"] == kind)
    return well_formed("\n\n".join(part[name] for some in parts for part in some if part.get(name)))


def _function_call(call: ToolCall) -> Json:
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}


def _filled(kept: Sequence[Json], calls: Sequence[ToolCall]) -> list[Json]:
    made = map(_function_call, calls)
    return [item | next(made, {}) if item["type"] == "function_call" else item for item in kept]
