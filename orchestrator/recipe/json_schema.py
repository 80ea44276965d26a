"""The JSON Schema for editors. `make schema` writes it to recipes/recipe.schema.json."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from orchestrator.recipe.recorded import SECTION, Record
from orchestrator.recipe.schema import ENTRIES, Settings
from orchestrator.recipe.settings import TUNABLE

STRING = {"type": "string"}
NULL = {"type": "null"}
TEMPLATE = {"type": "string", "pattern": r"\{\{"}


def reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{name}"}


def json_schema() -> dict[str, Any]:
    """What one file may hold. Nothing is required, since a file may leave anything to its parent."""
    models: list[type[BaseModel]] = [Settings, Record, *ENTRIES.values()]
    _, schema = models_json_schema([(model, "validation") for model in models])
    definitions = schema["$defs"]
    for definition in definitions.values():
        definition.pop("required", None)
        for name, field in definition["properties"].items():
            field.pop("title", None)
            if "$ref" in field:
                field.pop("default", None)
            if any(kind.get("type") in ("integer", "number") for kind in field.get("anyOf", [field])):
                about = {key: field.pop(key) for key in ("description", "default") if key in field}
                definition["properties"][name] = {"anyOf": [field, TEMPLATE], **about}
    settings = definitions["Settings"]["properties"]
    settings[SECTION] = reference("Record")
    settings["profiles"]["additionalProperties"] = reference("Settings")
    for section, entry in ENTRIES.items():
        settings[section]["additionalProperties"] = {"anyOf": [reference(entry.__name__), NULL]}
    # The shorthands.
    decoding = definitions["Decoding"]["properties"]
    for name in TUNABLE:
        decoding[name]["anyOf"].append({"type": "array", "items": decoding[name]["anyOf"][0]})
    source = definitions["Source"]
    source["properties"]["member"] = {"anyOf": [source["properties"]["member"], STRING]}
    definitions["Source"] = {"anyOf": [source, STRING, {"type": "array", "items": reference("Source")}]}
    for name in ("Vocabularies", "MetricEntry"):
        definitions[name] = {"anyOf": [definitions[name], STRING]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **reference("Settings"), **schema}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=1))
