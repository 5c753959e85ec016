"""Files that follow from the sidecar's source. `make generate` writes them; a test fails if one is stale."""

import itertools
import json

from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel

from parallel_sidecar.commands import groups, table
from parallel_sidecar.protocol import methods, views
from parallel_sidecar.protocol.wire import Wire, field_docstrings
from tests.support.project import CHECKOUT


def descriptions(model=Wire, inherited=None):
    """By model and field."""
    own = (inherited or {}) | {to_camel(name): text for name, text in field_docstrings(model).items()}
    found = {(model.__name__, field): text for field, text in own.items()}
    for child in model.__subclasses__():
        if child.__module__.startswith("parallel_sidecar.protocol"):
            found |= descriptions(child, own)
    return found


def protocol_schema():
    shapes = {shape for method in methods.METHODS.values() for shape in method[1:] if shape}
    shapes |= {methods.ClientOptions, methods.ServerDetails}
    adapters = [TypeAdapter(shape) for shape in sorted(shapes, key=lambda shape: shape.__name__)]
    inputs = [(n, "serialization", adapter) for n, adapter in enumerate([TypeAdapter(views.View), *adapters])]
    roots, schema = TypeAdapter.json_schemas(inputs)
    definitions = schema["$defs"] | {"View": {"oneOf": roots[0, "serialization"]["oneOf"]}}
    said = descriptions()
    for name, definition in definitions.items():
        for field, shape in definition.get("properties", {}).items():
            if (name, field) in said:
                shape = dict(sorted((shape | {"description": said[name, field]}).items()))
                definition["properties"][field] = shape
            shape.pop("title", None)
            # The sidecar leaves out what is None, and sends everything else.
            if {"type": "null"} in shape.get("anyOf", []):
                shape.pop("default", None)
                shape.update(shape.pop("anyOf")[0])
                definition["required"] = [one for one in definition.get("required", []) if one != field]
            elif name != "ClientOptions" and field not in definition.setdefault("required", []):
                definition["required"].append(field)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": definitions}


def command_reference():
    parts = [
        "# Commands",
        "<!-- Generated from the command table by `make generate`. -->",
        "`/stop a1` is `prl stop a1` in a terminal, `:Parallel stop a1` in Neovim and "
        '"Parallel: Stop" in VS Code. `prl COMMAND --json` prints the data behind the view, and `prl` exits '
        "with 1 when a command fails. An agent is named by its alias or by its name, in any letter case.",
    ]
    for group, commands in itertools.groupby(groups.grouped(), lambda pair: pair[0]):
        cells = [[f"`{one.usage}`", table.describe(one)] for _, one in commands]
        rows = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in cells]
        parts += [f"## {group}", "\n".join(["| Command | What it does |", "|---|---|", *rows])]
    return "\n\n".join(parts) + "\n"


def files():
    commands = [info.as_json() for info in table.all_info().values() if not info.hub_only]
    summaries = {command["name"]: command["summary"] for command in commands}
    return {
        CHECKOUT / "sidecar/parallel_sidecar/terminal/commands.json": json.dumps(summaries, indent=1) + "\n",
        CHECKOUT / "docs/protocol.schema.json": json.dumps(protocol_schema(), indent=1) + "\n",
        CHECKOUT / "docs/commands.md": command_reference(),
        CHECKOUT / "extensions/vscode/commands.json": json.dumps(commands, indent=2) + "\n",
    }


if __name__ == "__main__":
    for file, text in files().items():
        file.write_text(text, encoding="utf-8")
