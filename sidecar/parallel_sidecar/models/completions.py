"""OpenAI's chat completions, which nearly every server offers."""

import re
from dataclasses import replace

from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.models.assembly import Assembly
from parallel_sidecar.models.chat import Json, Message, OnPiece, Reply
from parallel_sidecar.models.exchange import Exchange, Prompt, Quirks

_OPAQUE = ("reasoning_content", "reasoning_details", "extra_content")
_REASONING_IS_MISSING = re.compile(
    r"reasoning_content.{0,60}(passed back|missing)|missing.{0,9}reasoning_c", re.I
)


class ChatCompletions(Exchange):
    path = "/chat/completions"

    def __init__(self, prompt: Prompt, on_piece: OnPiece) -> None:
        endpoint = prompt.endpoint
        self._prompt, self._assembly = prompt, Assembly(endpoint, on_piece)
        self.body = {"model": endpoint.model, "stream": True}
        key = repr((self.path, endpoint.model, prompt.quirks))
        self.body["messages"] = [message.rendered(key, self._on_the_wire) for message in prompt.messages]
        if prompt.tools:
            self.body["tools"] = [{"type": "function", "function": tool} for tool in prompt.tools]
        if "stream_options" not in prompt.quirks.refuses:
            self.body["stream_options"] = {"include_usage": True}
        for start, fields in endpoint.preset.caching.items() if prompt.tools else ():
            if endpoint.model.startswith(start):
                self.body |= {name: one for name, one in fields.items() if name not in prompt.quirks.refuses}
        if endpoint.effort:
            outer, _, inner = endpoint.preset.effort.partition(".")
            self.body[outer] = {inner: endpoint.effort} if inner else endpoint.effort

    @staticmethod
    def call_id(endpoint: Endpoint) -> str:
        return endpoint.preset.call_id

    def take(self, event: Json) -> bool:
        self._assembly.add(event)
        return False  # Usage may follow the finish reason.

    def is_finished(self) -> bool:
        return bool(self._assembly.finish)

    def reply(self) -> Reply:
        return self._assembly.reply()

    def adapted(self, complaint: str) -> Quirks:
        quirks, messages = self._prompt.quirks, self.body["messages"]
        if _REASONING_IS_MISSING.search(complaint):
            return replace(quirks, needs_reasoning=True)
        complaint = complaint.replace("include_usage", "stream_options")
        holders = [self.body, *messages, *(call for one in messages for call in one.get("tool_calls", ()))]
        caching = (name for fields in self._prompt.endpoint.preset.caching.values() for name in fields)
        named = (name for name in ("stream_options", *caching, *_OPAQUE) if name in complaint)
        return quirks.without(name for name in named if any(name in one for one in holders))

    def _on_the_wire(self, message: Message) -> Json:
        quirks, model = self._prompt.quirks, self._prompt.endpoint.model
        wanted = [name for name in _OPAQUE if name not in quirks.refuses]
        sent: Json = {"role": message.role, "content": message.text}
        sent |= {name: message.opaque[name] for name in wanted if name in message.opaque}
        if message.opaque.get("model", model) != model:  # Behind a gateway, that may be another provider.
            sent.pop("reasoning_details", None)
        if quirks.needs_reasoning and message.role == "assistant" and not sent.get("reasoning_content"):
            sent["reasoning_content"] = " "  # Another model wrote this reply.
        if message.images:
            images = [{"type": "image_url", "image_url": {"url": image.url}} for image in message.images]
            sent["content"] = images + [{"type": "text", "text": message.text}] * bool(message.text)
        if message.call_id:
            sent["tool_call_id"] = message.call_id
        if message.calls:
            sent["content"] = message.text or None
            sent["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                    **{name: call.opaque[name] for name in wanted if name in call.opaque},
                }
                for call in message.calls
            ]
        return sent
