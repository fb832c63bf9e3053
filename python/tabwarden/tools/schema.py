"""Input schemas that every client accepts: flat, without references, unions or titles.

They are built from the fields. pydantic's schemas would need flattening, and would build every model at startup.
"""

from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from tabwarden.contract.arguments import Mark

_JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", list: "array"}


def flat_schema(*models: type[BaseModel]) -> dict[str, Any]:
    fields = {
        field.alias or name: field
        for model in models
        for name, field in model.model_fields.items()
        if Mark.CLIENT_LIMIT not in field.metadata
    }
    required = [name for name, field in fields.items() if field.is_required()]
    properties = {name: _of_field(field) for name, field in fields.items()}
    return {"type": "object", **({"required": required} if required else {}), "properties": properties}


def _of_field(field: FieldInfo) -> dict[str, Any]:
    default = None if field.is_required() or field.default_factory else field.default
    if isinstance(default, float) and default.is_integer():
        default = int(default)
    remarks = {"description": field.description, "default": default}
    return {**_of_type(field.annotation), **{key: remark for key, remark in remarks.items() if remark}}


def _of_type(annotation: Any) -> dict[str, Any]:
    kind, members = get_origin(annotation) or annotation, get_args(annotation)
    if kind is Annotated:
        return _of_type(members[0])
    if kind in (Union, UnionType):
        options = [member for member in members if member is not NoneType]
        return _of_type(options[0] if len(options) == 1 else str)  # Numbers pass as text too.
    if kind is Literal:
        return {"type": _JSON_TYPES[type(members[0])], "enum": list(members)}
    if issubclass(kind, BaseModel):
        return flat_schema(kind)
    if kind is dict:
        # Without it, a strict client allows only an empty object.
        return {"type": "object", "additionalProperties": True}
    return {"type": _JSON_TYPES[kind], **({"items": _of_type(members[0])} if kind is list else {})}
