"""JSON schemas that are pleasant in Swagger UI and in generated clients, made only when the document is."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, TypeAlias, cast

from pydantic import GetJsonSchemaHandler, GetPydanticSchema, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from conjugate_api.api.bodies import TEXT_FIELDS
from conjugate_api.families.base import Fields
from conjugate_api.operations.base import generic

LEADING = ("file", "text", "prior", "data", "groups", "control", "rule", "columns", "group_by")
Schemas: TypeAlias = dict[str, JsonSchemaValue]  # by name. In these, a `$ref` is just another's name


class _PlainNames(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        """Names a generic type after its argument: Summary[BetaPrior] becomes BetaSummary."""
        outer, _, arguments = name.removesuffix("]").partition("[")
        # Families share priors, so a data form names the type where there is one.
        for kind in ("Data", "Prior"):
            for argument in arguments.split(","):
                if (form := argument.strip().removeprefix("Plain").removesuffix("Columns")).endswith(kind):
                    return super().normalize_name(form.removesuffix(kind) + outer)
        return super().normalize_name(name)


def schemas_of(types: Sequence[object]) -> tuple[list[str], Schemas]:
    """The name of each type, and the schemas of those types and of all that they contain."""
    # As one tuple, the types share the work on the parts that they have in common.
    whole = TypeAdapter(cast(type, generic(tuple, *types))).json_schema(
        ref_template="{model}", schema_generator=_PlainNames
    )
    for model in whole["$defs"].values():
        _tidy_model(model)
    _tidy(whole["$defs"])
    return [each["$ref"] for each in whole["prefixItems"]], whole["$defs"]


def described(source: Callable[[], tuple[list[str], Mapping[str, JsonSchemaValue]]], prefix: str) -> object:
    """A type that stands for the first of the source's names, and adds them all to FastAPI's document.

    The source is called only when the document is made, since building every type would take most of the start-up time.
    """

    def json_schema(_: object, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        names, schemas = source()

        def added(name: str) -> JsonSchemaValue:
            metadata = {"pydantic_js_functions": [lambda *_: linked(schemas[name])]}
            # Inside `definitions`, a schema with a `ref` is added once, and the handler returns a reference to it.
            return handler(
                core_schema.definitions_schema(core_schema.any_schema(ref=prefix + name, metadata=metadata), [])
            )

        def linked(part: object) -> object:
            if isinstance(part, dict):
                copy = {key: linked(value) for key, value in part.items()}
                return copy | added(part["$ref"]) if "$ref" in part else copy
            return list(map(linked, part)) if isinstance(part, list) else part

        first, *_ = map(added, names)
        return first

    return Annotated[object, GetPydanticSchema(lambda *_: core_schema.any_schema(), json_schema)]


def _tidy(schema: object) -> None:
    if isinstance(schema, dict):
        _suit_generators(schema)
    for inner in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        _tidy(inner)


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


def _tidy_model(model: JsonSchemaValue) -> None:
    model.pop("title", None)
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


def as_text_fields(form: JsonSchemaValue, example: Fields) -> None:
    """A form's fields are text. Swagger UI fills each from its own example, or else invents a value."""
    for name, field in form["properties"].items():
        text, value = {"type": "string", "description": field["description"]}, example.get(name, "")
        if choices := field.get("enum") or ("const" in field and [field["const"]]):
            # Only a default is filled in: to leave out a field such as `labels` is a choice of its own.
            form["properties"][name] = text | {"enum": choices, "examples": field.get("examples", [""])}
        elif name == "file" or field.get("type") == "number":
            field.setdefault("examples", [value])
        elif name == "text":  # filled in, it would stand in for a file that the reader forgot to choose
            text["description"] = f"In place of a file, paste cells from a spreadsheet, such as:\n\n```\n{value}\n```"
            form["properties"][name] = text | {"contentMediaType": "text/csv", "examples": [""]}
        elif name in TEXT_FIELDS:
            form["properties"][name] = text | {"examples": [value]}
        elif field.get("type") != "string":
            text |= {"description": f"JSON. {field.pop('description')}", "contentSchema": field}
            form["properties"][name] = text | {"examples": [value and json.dumps(value)]}
