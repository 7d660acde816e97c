"""The OpenAPI document: concrete paths for each family, made from the same tables that route requests."""

import json
import re
from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue

from conjugate_api import __version__
from conjugate_api.api.parsing import TEXT_FIELDS
from conjugate_api.api.replies import MEDIA_TYPES, PROBLEM_TYPE, Problem
from conjugate_api.api.router import METHODS, ROUTES
from conjugate_api.families import FAMILIES
from conjugate_api.families.base import Family
from conjugate_api.operations.catalogue import Catalogue
from conjugate_api.operations.operation import Operation

INTRODUCTION = """\
Send a prior and data, and get the exact posterior. Nothing is stored: `posterior.params` is your next `prior`.

Open the family that matches what you measured, open an operation, pick an example, and press **Execute**.

`update` gives numbers and `plot` a picture. `compare` ranks groups, and `plan` sizes a study.
`batch` updates many rows at once, and `table` does that for an uploaded spreadsheet.
"""
PROBLEMS = {
    "400": "The body is not valid JSON, or not a valid form.",
    "413": "The body is too large.",
    "422": "A field is wrong. `errors` points at it and says how to mend it.",
    "503": "The service is busy. Try again after `Retry-After` seconds.",
}
LEADING = ("file", "text", "prior", "data", "groups", "control", "rule", "columns", "group_by")
Json = dict[str, Any]


class ReadableSchemas(GenerateJsonSchema):
    """Schemas that make pleasant generated clients."""

    def normalize_name(self, name: str) -> str:
        """Summary[BetaPrior] becomes BetaSummary."""
        outer, _, inner = name.rstrip("]").partition("[")
        if forms := re.findall(r"(?:Plain)?(\w+?)(?:Prior|Data)(?:Columns)?\b", inner):
            return f"{forms[-1]}{outer.rpartition('.')[2]}"
        return super().normalize_name(name)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        # An optional field is best left out, so its type need not mention null.
        inner = self.generate_inner(schema["schema"])
        if schema.get("default") is not None:
            inner["x-default"] = _plain(schema["default"])
        kinds = [kind for kind in inner.pop("anyOf", []) if kind != {"type": "null"}]
        return inner | (kinds[0] if len(kinds) == 1 else {"anyOf": kinds} if kinds else {})

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def _plain(default: Any) -> Any:
    return (int(default) if default.is_integer() else float(default)) if isinstance(default, float) else default


def document(secured: bool = False) -> Json:
    types = [Problem, Catalogue]
    for (name, _), operation in ROUTES.items():
        types += [make(FAMILIES[name]) for make in (operation.request, operation.answer) if make]
    mode: JsonSchemaMode = "validation"
    found, definitions = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind in dict.fromkeys(types)],
        ref_template="#/components/schemas/{model}",
        schema_generator=ReadableSchemas,
    )
    refs = {kind: ref for (kind, _), ref in found.items()}
    schemas = {name: _tidied(name, schema) for name, schema in sorted(definitions["$defs"].items())}
    paths = {
        f"/v1/{name}/{path}": {
            METHODS[carrier].lower(): _operation(FAMILIES[name], operation, carrier, refs, schemas)
            for carrier in operation.carriers
        }
        for (name, path), operation in ROUTES.items()
    }
    health = {
        "type": "object",
        "title": "Health",
        "properties": {"status": {"type": "string", "description": "Always `ok`."}},
    }
    paths["/v1/families"] = _service_path("list_families", "List the families", "application/json", refs[Catalogue])
    paths["/healthz"] = _service_path("health", "Check that the service is up", "application/json", health)
    paths["/metrics"] = _service_path("metrics", "Prometheus metrics", "text/plain", {"type": "string"})
    problems = {
        f"Problem{status}": {"description": text, "content": {PROBLEM_TYPE: {"schema": refs[Problem]}}}
        for status, text in PROBLEMS.items()
    }
    security = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "conjugate-api", "version": __version__, "description": INTRODUCTION},
        "tags": [{"name": family.name, "description": family.measures} for family in FAMILIES.values()]
        + [{"name": "service", "description": "The catalogue, health and metrics"}],
        "paths": paths,
        "components": {"schemas": schemas, "responses": problems} | (security if secured else {}),
    } | ({"security": [{"token": []}]} if secured else {})


def _as_text_fields(form: Json, example: Json) -> None:
    """A form's fields are text. Swagger UI fills each from its own example, or else invents a value."""
    for name, field in form["properties"].items():
        text, value = {"type": "string", "description": field["description"]}, example.get(name, "")
        if choices := field.get("enum") or ("const" in field and [field["const"]]):
            form["properties"][name] = text | {"enum": choices, "examples": choices[:1]}
        elif name in TEXT_FIELDS:
            form["properties"][name] = text | {"examples": [value]}
        elif name != "file" and field.get("type") != "number":
            text |= {"description": f"JSON. {field.pop('description')}", "contentSchema": field}
            form["properties"][name] = text | {"examples": [value and json.dumps(value)]}


def _tidied(name: str, schema: Json) -> Json:
    """What a reader needs first comes first, whichever class declared it."""
    for field in schema["properties"].values():
        # Told in words, since openapi-typescript makes a field with a `default` required.
        if (default := field.pop("x-default", None)) is not None:
            field |= {
                "description": f"{field['description']} The default is {json.dumps(default)}.",
                "examples": [default],
            }
    fields = sorted(
        schema["properties"].items(), key=lambda field: LEADING.index(field[0]) if field[0] in LEADING else len(LEADING)
    )
    return schema | {"title": name} | ({"properties": dict(fields)} if name.endswith("Request") else {})


def _guide(family: Family) -> str:
    def choices(forms: Iterable[Iterable[str]]) -> str:
        return ", or ".join(" + ".join(f"`{name}`" for name in form) for form in forms)

    constants = "".join(f"; with {choices(zip(spellings))}" for spellings in family.data_form.constants)
    return (
        f"{family.model}\n\n- **Prior:** {choices(family.prior_form.accepted())}\n"
        f"- **Data:** {choices(family.data_form.accepted())}{constants}\n- **Quantity:** "
        f"{choices(zip(family.quantities))}"
    )


def _service_path(name: str, summary: str, media_type: str, schema: Json) -> Json:
    responses = {"200": {"description": "OK", "content": {media_type: {"schema": schema}}}}
    return {"get": {"tags": ["service"], "operationId": name, "summary": summary, "responses": responses}}


def _operation(family: Family, operation: Operation, carrier: str, refs: dict[Any, Json], schemas: Json) -> Json:
    file = {"type": "string", "format": "binary"}
    content = {
        MEDIA_TYPES[name].partition(";")[0]: {
            "schema": refs[operation.answer(family)] if operation.answer and name == "json" else file
        }
        for name in operation.runs
    }
    described: Json = {
        "tags": [family.name],
        "operationId": re.sub("[-/]", "_", f"{family.name}_{operation.path}") + "_by_url" * (carrier == "query"),
        "summary": operation.summary + ", from a URL" * (carrier == "query"),
        "description": f"{operation.description}\n\n{_guide(family)}",
        "parameters": [],
        "responses": {"200": {"description": "The answer.", "content": content}}
        | {status: {"$ref": f"#/components/responses/Problem{status}"} for status in PROBLEMS},
    }
    if len(formats := list(operation.runs)) > 1:
        choice = {"type": "string", "enum": formats, "default": formats[0]}
        described["parameters"].append(
            {"name": "format", "in": "query", "description": "The answer's format.", "schema": choice}
        )
    request, examples = refs[operation.request(family)], operation.examples(family)
    if carrier == "query":
        as_text = {title: {"summary": title, "value": json.dumps(example)} for title, example in examples.items()}
        about = "The same JSON as the POST body."
        described["parameters"].append(
            {
                "name": "request",
                "in": "query",
                "required": True,
                "description": about,
                "schema": {"type": "string"},
                "examples": as_text,
            }
        )
    elif carrier == "form":
        form = schemas[request["$ref"].rpartition("/")[2]]
        _as_text_fields(form, next(iter(examples.values())))
        described["requestBody"] = {"required": True, "content": {"multipart/form-data": {"schema": request}}}
    else:
        named = {title: {"summary": title, "value": example} for title, example in examples.items()}
        described["requestBody"] = {
            "required": True,
            "content": {"application/json": {"schema": request, "examples": named}},
        }
    return described
