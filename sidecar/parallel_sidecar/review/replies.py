"""Getting a checked answer in JSON from a model that may wrap it, garble it or invent parts of it."""

import asyncio
import itertools
import json
import re
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar, get_args

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from parallel_sidecar.config.settings import Section
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.models.chat import ContextFull, Message, Model, ModelError
from parallel_sidecar.protocol.outside_json import TOO_DEEP, PastLimit, measure
from parallel_sidecar.protocol.text import well_formed
from parallel_sidecar.protocol.tours import Card, CardTone
from parallel_sidecar.review.errands import Errand

MAX_REPLY_CHARS = 200_000
MAX_MATERIAL_CHARS = 300_000
S = TypeVar("S", bound=BaseModel)

Tone = Annotated[
    CardTone,
    BeforeValidator(lambda tone: t if (t := str(tone).strip().lower()) in get_args(CardTone) else "neutral"),
]


def _as_list(value: object) -> list[object]:
    return [one for one in (value if isinstance(value, list) else [value]) if one not in (None, "")]


def _or_nothing(value: object, handler: ValidatorFunctionWrapHandler) -> object:
    try:
        return handler(value)
    except ValidationError:
        return None


Listed = BeforeValidator(_as_list)
"""Models send a lone value for a list of one, and leave blanks in lists."""
OrNothing = WrapValidator(_or_nothing)
"""Models fill in the optional parts of the template with blanks."""
Texts = Annotated[list[str], Listed]


class Location(Section):
    file_path: str = Field("", validation_alias=AliasChoices("filePath", "file", "path"))
    line: int | None = None
    end_line: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _as_models_write_it(cls, data: Any) -> Any:
        """`path:12-14` for the whole of it, or `12-14` for its line."""
        if isinstance(data, str):
            path, colon, numbers = data.rpartition(":")
            data = {"filePath": path, "line": numbers} if colon else {"filePath": data}
        if isinstance(data, dict) and isinstance(line := data.get("line"), str):
            data = (
                data
                | {"line": None}
                | dict(zip(("line", "endLine"), re.findall(r"[0-9]{1,9}", line), strict=False))
            )
        return data


class Unusable(ParallelError):
    """Its text says what is wrong with a reply."""


class Draft(NamedTuple):
    cards: list[Card]
    dropped: list[str]
    """What was wrong with the reply, and is left out of the cards."""


class Material(NamedTuple):
    text: str
    omitted: list[str]


class Written(NamedTuple):
    cards: list[Card]
    material: Material


async def write_cards(
    errand: Errand,
    model: Model,
    instructions: str,
    material_for: Callable[[int], Material],
    check: Callable[[str], Draft],
) -> Written:
    """`material_for` takes the room in characters. Faults are sent back once, and what remains is dropped."""
    room = min(await model.context_window() * 2, MAX_MATERIAL_CHARS)
    for tries_left in (2, 1, 0):
        material = await asyncio.to_thread(material_for, room)
        messages = [Message("system", instructions), Message("user", material.text)]
        try:
            reply = await errand.ask(model, messages, "Tours")
            break
        except ContextFull as full:
            if not tries_left:
                raise
            room = min(len(material.text) // 2, (full.window or room) * 2)
    try:
        draft = check(reply)
    except Unusable as error:
        draft = Draft([], [str(error)])
    if draft.dropped:
        faults = "\n".join(f"- {fault}" for fault in draft.dropped[:20])
        request = f"That reply has faults:\n{faults}\nMend them, and send the whole JSON object again."
        messages += [Message("assistant", reply[:MAX_REPLY_CHARS]), Message("user", request)]
        try:
            draft = check(await errand.ask(model, messages, "Tours"))
        except (Unusable, ModelError) as error:
            if not draft.cards:
                if not isinstance(error, Unusable):
                    raise
                raise ParallelError(
                    f"{model.endpoint.model} gave no usable tour in two tries. {error} "
                    "Try again, or set another reviewModel."
                ) from None
    dropped = [f"Dropped: {fault}" for fault in draft.dropped[:10]]
    dropped += [f"Dropped: {len(draft.dropped) - 10} more."] * (len(draft.dropped) > 10)
    return Written(draft.cards, Material(material.text, material.omitted + dropped))


def parsed(reply: str, shape: type[S], key: str) -> S:
    """The last object with this key, whatever fences or words are around it: a model may draft one first."""
    if len(reply) > MAX_REPLY_CHARS:
        raise Unusable(f"The reply has over {MAX_REPLY_CHARS:,} characters.")
    found: dict[str, Any] | None = None
    problem, end = f'There is no JSON object with "{key}".', 0
    for brace in itertools.islice(re.finditer(r'\{\s*"', reply), 300):
        if brace.start() < end:
            continue
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(reply, brace.start())
            measure(reply[brace.start() : end])
        except (PastLimit, RecursionError):
            raise Unusable(f"The JSON {TOO_DEEP}.") from None
        except ValueError as error:
            cause = getattr(error, "msg", "a number has too many digits")
            problem = problem if end else f"The JSON is malformed ({cause})."
            end = brace.end()
        else:
            wrapped = [one for one in value.values() if isinstance(one, dict)]  # As in {"tour": {…}}.
            found = next((one for one in (value, *wrapped) if key in map(str.lower, one)), found)
    if found is None:
        raise Unusable(problem)
    try:
        return shape.model_validate_json(well_formed(json.dumps(found, ensure_ascii=False)))
    except ValidationError as error:
        raise Unusable(
            "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5]) + "."
        ) from None
