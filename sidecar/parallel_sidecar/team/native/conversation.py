"""An agent's messages: a fold over its events. They grow only at the end, until a compaction."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from parallel_sidecar.models.assembly import is_object
from parallel_sidecar.models.chat import Image, Message
from parallel_sidecar.protocol import events as e
from parallel_sidecar.protocol.text import clip

# Mistral refuses a user message straight after a tool result, and strict templates refuse two in a row.
BRIDGE = Message("assistant", "Understood.")
CHARS_A_TOKEN = 3.5


class Conversation:
    def __init__(
        self, attached: Sequence[e.Attachment], load: Callable[[Sequence[e.Attachment]], list[Image]]
    ) -> None:
        self._images, self._load = load(attached), load
        self._untold: list[list[e.Attachment]] = []
        """The images of each of the human's messages that the model has not had yet."""
        self.messages: list[Message] = []
        self.unanswered: dict[int, e.ToolCall] = {}
        """The calls of the last reply that have no result yet, by index."""
        self.steering: list[str] = []
        self.is_sent = False
        """Whether the last message may have reached the model, and so is frozen."""
        self._calls: list[e.ToolCall] = []
        self._results: dict[int, str] = {}
        self._counted = (0, 0)

    def apply(self, event: e.Event) -> None:
        match event:
            case e.Briefed():
                self.messages = [
                    Message("system", event.system),
                    Message("user", event.text, images=self._images + self._told(event.steering)),
                ]
            case e.Steered():
                self.steering.append(event.text)
                self._untold.append(event.images)
            case e.Told(place="result"):
                self.messages[-1] = replace(
                    self.messages[-1], text=f"{self.messages[-1].text}\n\n{event.text}"
                )
            case e.Told():
                self.messages += [BRIDGE] * (self.messages[-1].role != "assistant") + [
                    Message("user", event.text, images=self._told(event.steering))
                ]
            case e.Replied():
                self._replied(event)
            case e.ToolFinished():
                self._finished(event)
            case e.Compacted():
                kept = (
                    [replace(m, text=clip(m.text, event.clip)) for m in self.last_exchange()]
                    if event.clip
                    else []
                )
                self.messages = [self.messages[0], Message("user", event.text, images=self._images), *kept]
                self._counted, self.is_sent = (0, 0), False

    def last_exchange(self) -> list[Message]:
        """The last reply that made calls, with all that followed it."""
        start = next((n for n in range(len(self.messages) - 1, 1, -1) if self.messages[n].calls), None)
        return self.messages[start:] if start else []

    def tokens(self, fixed_chars: int) -> int:
        """The server's last count, plus an estimate for what was added since."""
        length, tokens = self._counted
        chars = sum(message.size for message in self.messages[length:]) + (0 if tokens else fixed_chars)
        return tokens + int(chars / CHARS_A_TOKEN)

    def _told(self, messages: int) -> list[Image]:
        told, self._untold = self._untold[:messages], self._untold[messages:]
        return self._load([image for images in told for image in images])

    def _replied(self, event: e.Replied) -> None:
        # Servers parse the arguments in a history, and refuse it all if one is broken.
        calls = [
            c if is_object(c.arguments) else c.model_copy(update={"arguments": "{}"}) for c in event.calls
        ]
        text = event.text if event.text or calls else "(cut off)"
        self.messages.append(Message("assistant", text, calls, opaque=event.opaque, origin=event.origin))
        self._calls, self._results, self.unanswered = calls, {}, dict(enumerate(calls))
        if event.usage.tokens_in:
            self._counted = (len(self.messages), event.usage.tokens_in + event.usage.tokens_out)

    def _finished(self, event: e.ToolFinished) -> None:
        """Results go in the order of their calls, whichever finished first."""
        del self.unanswered[event.index]
        self._results[event.index] = event.result
        if not self.unanswered:
            self.messages += [
                Message("tool", self._results[n], call_id=c.id) for n, c in enumerate(self._calls)
            ]
            self.is_sent = False
