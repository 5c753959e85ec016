"""The base of every model that is sent or stored."""

import ast
import inspect
import itertools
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


def field_docstrings(model: type[BaseModel]) -> dict[str, str]:
    """Of a model's own fields, by name. pydantic can read them itself, but would do so at each start."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    found = {}
    for pair in itertools.pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
    return found
