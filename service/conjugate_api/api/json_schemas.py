"""JSON schemas that are pleasant in Swagger UI and in generated clients, made only when the document is."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, cast

from pydantic import GetJsonSchemaHandler, GetPydanticSchema, TypeAdapter
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import core_schema

from conjugate_api.api.bodies import TEXT_FIELDS
from conjugate_api.families.base import Fields

LEADING = ("file", "text", "prior", "data", "groups", "control", "rule", "columns", "group_by")


def reference(name: str) -> JsonSchemaValue:
    return {"$ref": f"#/components/schemas/{name}"}


def described(types: Callable[[], list[object]], form_example: Fields | None = None) -> object:
    """Stands for the first of these types, and adds them all to the document. With an example, the last is a form.

    Building the real types for every route would take most of the start-up time.
    """

    def json_schema(_: object, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        schemas = (_renamed(TypeAdapter(cast(type, each)).core_schema) for each in types())
        # Inside `definitions`, even a schema with no nested models is given a name of its own.
        references = [handler(core_schema.definitions_schema(schema, [])) for schema in schemas]
        _tidy(references, handler)
        if form_example:
            _as_text_fields(handler.resolve_ref_schema(references[-1]), form_example)
        return references[0]

    return Annotated[object, GetPydanticSchema(lambda *_: core_schema.any_schema(), json_schema)]


def _renamed(schema: Any) -> Any:
    """A core schema whose generic types have plain names: Summary[BetaPrior] becomes BetaSummary."""
    if isinstance(schema, list):
        return list(map(_renamed, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        key: _plain_name(value) if key in ("ref", "schema_ref") else _renamed(value) for key, value in schema.items()
    }


@cache
def _plain_name(ref: str) -> str:
    outer, _, inner = re.sub(r":[\w-]+", "", ref).partition("[")
    # Families share priors, so a data form names the type where there is one.
    forms = re.findall(r"(\w+?)Data(?:Columns)?\b", inner) or re.findall(r"(?:Plain)?(\w+?)Prior(?:Columns)?\b", inner)
    module, _, name = outer.rpartition(".")
    return f"{module}.{forms[0]}{name}" if forms else ref


def _tidy(schema: object, handler: GetJsonSchemaHandler) -> None:
    """Tidies each model that a schema leads to. A model that has lost its title is done."""
    if (
        isinstance(schema, dict)
        and "$ref" in schema
        and (model := handler.resolve_ref_schema(schema)).pop("title", None)
    ):
        _tidy_fields(model)
        _tidy(model, handler)
    if isinstance(schema, dict):
        _suit_generators(schema)
    for inner in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        _tidy(inner, handler)


def _suit_generators(schema: JsonSchemaValue) -> None:
    """Says the same in the words that generators of clients read rightly."""
    items = schema.get("items", {})
    for item in items.get("anyOf", [items]):  # `params` can return a list as 1.0, 0.0, which Go reads as no integer
        if item.get("type") == "integer" and "maximum" in item:
            item |= {"type": "number", "multipleOf": 1}
    kinds = schema.get("type")
    for kind, width in (("number", "double"), ("integer", "int64")):  # or Go and Java would take 32 bits
        if kinds in (kind, [kind, "null"]):
            schema["format"] = width
    if isinstance(kinds, list) and "null" not in kinds:
        schema["anyOf"] = [{"type": kind} for kind in schema.pop("type")]
    # From a choice between a list and something else, openapi-generator writes Go and Java that do not compile.
    # It leaves a condition untyped.
    choices = sorted(schema.get("anyOf", ()), key=lambda choice: choice.get("type") != "array")
    if len(choices) == 2 and choices[0].get("type") == "array" and choices[1] != {"type": "null"}:
        del schema["anyOf"]
        schema |= {"if": {"type": "array"}, "then": choices[0], "else": choices[1]}


def _tidy_fields(model: JsonSchemaValue) -> None:
    fields = model["properties"]
    for field in fields.values():
        field.pop("title", None)
        if "default" not in field:
            continue
        # Told in words, since openapi-typescript makes a field with a `default` required.
        if (default := field.pop("default")) is not None:
            default = int(default) if isinstance(default, float) and default.is_integer() else default
            field |= {
                "description": f"{field['description']} The default is {json.dumps(default)}.",
                "examples": [default],
            }
        # An optional field is best left out, so its type need not mention null.
        if kinds := [kind for kind in field.pop("anyOf", []) if kind != {"type": "null"}]:
            field |= kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    if "quantity" in fields and "family" not in fields:  # a request: what a reader needs first comes first
        model["properties"] = {name: fields[name] for name in LEADING if name in fields} | fields


def _as_text_fields(form: JsonSchemaValue, example: Fields) -> None:
    """A form's fields are text. Swagger UI fills each from its own example, or else invents a value."""
    for name, field in form["properties"].items():
        text, value = {"type": "string", "description": field["description"]}, example.get(name, "")
        if choices := field.get("enum") or ("const" in field and [field["const"]]):
            # Only a default is filled in: to leave out a field such as `labels` is a choice of its own.
            form["properties"][name] = text | {"enum": choices, "examples": field.get("examples", [""])}
        elif name == "file":
            field["examples"] = [""]
        elif name == "text":  # filled in, it would stand in for a file that the reader forgot to choose
            text["description"] = f"In place of a file, paste cells from a spreadsheet, such as:\n\n```\n{value}\n```"
            form["properties"][name] = text | {"contentMediaType": "text/csv", "examples": [""]}
        elif name in TEXT_FIELDS:
            form["properties"][name] = text | {"examples": [value]}
        elif field.get("type") not in ("number", "string"):
            text |= {"description": f"JSON. {field.pop('description')}", "contentSchema": field}
            form["properties"][name] = text | {"examples": [value and json.dumps(value)]}
