"""What each route tells FastAPI about itself, from which `app.openapi()` makes the document."""

import json
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeAlias

from fastapi import Response

from conjugate_api.api.examples import shown_examples
from conjugate_api.api.jobs import MEDIA_TYPES, takes_form
from conjugate_api.api.json_schemas import Schemas, as_text_fields, described, schemas_of
from conjugate_api.api.problems import PROBLEM_TYPE, Problem
from conjugate_api.families.base import Family
from conjugate_api.operations.base import Operation, type_name
from conjugate_api.operations.catalogue import OPERATIONS, Catalogue
from conjugate_api.operations.table.columns import ColumnsAnswer, ColumnsRequest

Json: TypeAlias = dict[str, Any]
INTRODUCTION = """\
Send a prior and data, and get the exact posterior. Nothing is stored: `posterior.params` is your next `prior`.

Each family suits one kind of measurement, and has a small document of its own at `/openapi/{family}.json`.

`update` gives numbers and `plot` a picture. `compare` ranks groups, and `plan` sizes a study.
`batch` updates many rows at once, `table` does that for an uploaded spreadsheet, and `series` for steps in time.
"""
ANY_BYTES = "application/octet-stream"  # openapi-python-client knows no image type, and returns a file for this
# Unless a form's field is declared to be JSON, Swagger UI sends a list that is typed there as a,b without its brackets.
LIST_FIELDS = ("group_by", "ids", "include", "quantiles", "thresholds")
PROBLEMS = {
    400: "The body is not valid JSON, or not a valid form.",
    408: "The body did not arrive in time.",
    413: "The body is too large.",
    422: "A field is wrong. `errors` points at it and says how to mend it.",
    503: "The service is busy. Try again after `Retry-After` seconds.",
}


def tags(families: Iterable[Family]) -> list[Json]:
    service = {"name": "service", "description": "The catalogue, a file's columns, health and metrics"}
    return [*({"name": family.name, "description": family.measures} for family in families), service]


def problem_response(description: str, prefix: str = "") -> Json:
    return {"description": description, "content": {PROBLEM_TYPE: {"schema": _reference(prefix + "Problem")}}}


def _reference(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def catalogue_options(prefix: str) -> Json:
    return {
        "name": "families",
        "tags": ["service"],
        "operation_id": "list_families",
        "summary": "List the families",
        "responses": {200: {"model": described(lambda: schemas_of([Catalogue, Problem]), prefix)}},
        "response_model": None,
    }


def columns_options(prefix: str) -> Json:
    def schemas() -> tuple[list[str], Schemas]:
        names, found = schemas_of([ColumnsAnswer, ColumnsRequest, Problem])
        as_text_fields(found[ColumnsRequest.__name__], {"text": "Pond,Newts\nMill,4"})
        return names, found

    form = {"multipart/form-data": {"schema": _reference(prefix + ColumnsRequest.__name__)}}
    problems = {status: problem_response(text, prefix) for status, text in PROBLEMS.items()}
    return {
        "name": "columns",
        "tags": ["service"],
        "operation_id": "list_columns",
        "summary": "Show a file's headers and first rows",
        "description": "Upload a CSV, TSV or xlsx file, to choose the columns for a family's `table`.",
        "responses": {200: {"model": described(schemas, prefix)}} | problems,
        "response_model": None,
        "openapi_extra": {"requestBody": {"required": True, "content": form}},
    }


@cache
def _family_schemas(family: Family) -> tuple[dict[str, list[str]], Schemas]:
    """By operation, the names of its answer, its request and its errors; and every schema that those need."""
    # A picture's request is that of the operation whose numbers it shows, so that one describes it.
    types = {
        path: [operation.answer(family), operation.request.for_family(family), Problem]
        for path, operation in OPERATIONS.items()
        if operation.answer and operation.serves(family)
    }
    listed, schemas = schemas_of([each for own in types.values() for each in own])
    names = {path: listed[3 * number : 3 * number + 3] for number, path in enumerate(types)}
    for path, (_, request, _) in names.items():
        if takes_form(OPERATIONS[path]):
            as_text_fields(schemas[request], next(iter(shown_examples(family, OPERATIONS[path]).values())))
    return names, schemas


def _operation_schemas(family: Family, path: str) -> tuple[list[str], Schemas]:
    names, schemas = _family_schemas(family)
    return names[path], schemas


def route_options(family: Family, operation: Operation[Any], method: str, prefix: str) -> Json:
    """`prefix` stands before the name of each schema."""
    name = re.sub("[-/]", "_", f"{family.name}_{operation.path}") + "_by_url" * (method == "GET")
    media_types = [MEDIA_TYPES[each].partition(";")[0] for each in operation.formats]
    if "json" not in operation.formats:
        media_types.append(ANY_BYTES)
    file = {"schema": {"type": "string", "format": "binary"}}
    # The default comes first, since that is the one that Swagger UI asks for and generated clients read.
    answer: Json = {"content": {each: {} if each == MEDIA_TYPES["json"] else file for each in media_types}}
    if operation.answer:
        answer["model"] = described(lambda: _operation_schemas(family, operation.path), prefix)
    return {
        "name": name,
        "operation_id": name,
        "summary": operation.summary + ", from a URL" * (method == "GET"),
        "description": f"{operation.description}\n\n{_guide(family)}",
        "response_class": Response,
        "response_description": "The answer.",
        "responses": {200: answer} | {status: problem_response(text, prefix) for status, text in PROBLEMS.items()},
        "openapi_extra": _inputs(family, operation, method, prefix),
    }


def _inputs(family: Family, operation: Operation[Any], method: str, prefix: str) -> Json:
    parameters: list[Json] = []
    if len(formats := list(operation.formats)) > 1:
        # With a `default`, Swagger UI would always send it, and its menu of media types would do nothing.
        about = f"The answer's format. Without it, `Accept` may name one. The default is {formats[0]}."
        choice = {"type": "string", "enum": formats}
        parameters.append({"name": "format", "in": "query", "description": about, "schema": choice})
    examples = {
        title: {"summary": title, "value": json.dumps(example) if method == "GET" else example}
        for title, example in shown_examples(family, operation).items()
    }
    if method == "GET":
        text = {"description": "The same JSON as the POST body.", "schema": {"type": "string"}, "examples": examples}
        return {"parameters": [*parameters, {"name": "request", "in": "query", "required": True, **text}]}
    body = {"schema": _reference(prefix + type_name(family) + operation.request.__name__)}
    if takes_form(operation):
        content = {
            "multipart/form-data": body
            | {"encoding": {name: {"contentType": MEDIA_TYPES["json"]} for name in LIST_FIELDS}}
        }
    else:
        content = {"application/json": body | {"examples": examples}}
    return {"parameters": parameters, "requestBody": {"required": True, "content": content}}


def _guide(family: Family) -> str:
    def choices(forms: Iterable[Iterable[str]]) -> str:
        return ", or ".join(" + ".join(f"`{name}`" for name in form) for form in forms)

    constants = "".join(f"; with {choices(zip(spellings))}" for spellings in family.data_form.constants)
    return (
        f"{family.model}\n\n- **Prior:** {choices(family.prior_form.accepted())}\n"
        f"- **Data:** {choices(family.data_form.accepted())}{constants}\n- **Quantity:** "
        f"{choices(zip(family.all_quantities))}"
    )
