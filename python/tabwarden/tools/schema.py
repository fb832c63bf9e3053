"""Input schemas that every client accepts: flat, without references, unions or titles."""

from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "description", "enum", "default", "required")
_NOT_WORTH_SAYING: tuple[object, ...] = (None, False, "", [], {})


def flat_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return _flatten(schema, schema.get("$defs", {}))


def _flatten(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if options := [option for option in node.get("anyOf", []) if option.get("type") != "null"]:
        # Numbers pass as text too, so text can stand for a union.
        node = {**(options[0] if len(options) == 1 else {"type": "string"}), **node}
    if "$ref" in node:
        node = {**definitions[node["$ref"].rpartition("/")[2]], **node}
    flat = {key: node[key] for key in _KEPT if node.get(key) not in _NOT_WORTH_SAYING}
    if flat.get("type") == "integer":
        flat["type"] = "number"
    if "items" in node:
        flat["items"] = _flatten(node["items"], definitions)
    if "properties" in node:
        flat.pop("description", None)  # A model's docstring is for its readers here.
        flat["properties"] = {name: _flatten(child, definitions) for name, child in node["properties"].items()}
    return flat
