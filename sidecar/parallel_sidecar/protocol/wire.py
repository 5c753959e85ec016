"""The base of every model that is sent or stored."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

PROTOCOL_VERSION = 1


class Wire(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    def as_json(self) -> dict[str, Any]:
        """Absent values are left out, so that no client has to tell null from missing."""
        return self.model_dump(mode="json", exclude_none=True)
