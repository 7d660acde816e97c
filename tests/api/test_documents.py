"""What the OpenAPI documents promise to generated clients and to readers of Swagger UI."""

import json
import re

import pytest
from jsonschema import Draft202012Validator, validators

from conjugate_api.families import FAMILIES
from tests.calls import ask, send, upload

# Go refuses 3.0 where the document says integer, though JSON Schema allows it.
Strict = validators.extend(
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int),
)


@pytest.fixture(scope="module")
def whole(server):
    return server.client.get("/openapi.json").json()


def resolved(document, schema):
    return document["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def first_examples(document, family):
    """The operation, its description, and its first request, for each route that takes JSON."""
    for path, methods in document["paths"].items():
        if path.startswith(f"/v1/{family}/") and (
            body := methods["post"]["requestBody"]["content"].get("application/json")
        ):
            yield path.split("/", 3)[3], methods["post"], next(iter(body["examples"].values()))["value"]


def as_java_sends_it(document, schema, value):
    """Every list and map that was never set is sent empty."""
    if not isinstance(value, dict):
        return value
    schema = resolved(document, schema)
    if not (fields := schema.get("properties")):
        return {
            name: as_java_sends_it(document, schema.get("additionalProperties", {}), each)
            for name, each in value.items()
        }
    empties = {"array": [], "object": {}}
    unset = {name: empties[field["type"]] for name, field in fields.items() if field.get("type") in ("array", "object")}
    return unset | {name: as_java_sends_it(document, fields[name], each) for name, each in value.items()}


def test_every_number_has_its_width(whole):
    def widths(tree):
        if isinstance(tree, dict) and isinstance(kinds := tree.get("type"), str | list):
            yield from ((kind, tree.get("format")) for kind in ("number", "integer") if kind in kinds)
        for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
            yield from widths(branch)

    assert set(widths(whole)) == {("number", "double"), ("integer", "int64")}


@pytest.mark.parametrize("family", FAMILIES)
def test_first_examples_run_as_shown_and_as_java_sends_them_and_answers_parse_in_go(whole, family):
    for operation, about, example in first_examples(whole, family):
        answer = about["responses"]["200"]["content"].get("application/json")
        if not answer:
            assert example["figure"]["title"]
            assert send(family, operation, example, "svg").status_code == 200
            continue
        result = ask(family, operation, **example)
        Strict(answer["schema"] | {"components": whole["components"]}).validate(result)
        schema = about["requestBody"]["content"]["application/json"]["schema"]
        assert ask(family, operation, **as_java_sends_it(whole, schema, example)) == result
        if operation == "update":
            assert list(result)[:3] == ["explanation", "warnings", "posterior"]


def test_an_empty_object_that_is_no_map_keeps_its_meaning():
    assert "predictive" in ask("beta-binomial", prior={"name": "uniform"}, predict={})
    assert send("beta-binomial", "update", {"prior": {"name": "uniform"}, "thresholds": {}}).status_code == 422


def test_each_table_form_starts_with_a_neutral_prior_and_no_data_and_its_sample_runs(whole):
    for family in (name for name in FAMILIES if f"/v1/{name}/table" in whole["paths"]):
        content = whole["paths"][f"/v1/{family}/table"]["post"]["requestBody"]["content"]
        fields = resolved(whole, content["multipart/form-data"]["schema"])["properties"]
        filled = {name: field["examples"][0] for name, field in fields.items() if field.get("examples", [""])[0]}
        assert all("examples" in field for field in fields.values())  # or Swagger UI would invent a value
        assert "text" not in filled
        assert not re.search(r"\d", filled["prior"])
        response = upload(family, fields["text"]["description"].split("```")[1], **filled)
        assert response.status_code == 200, response.text


@pytest.mark.parametrize("family", ["beta-binomial", "revenue", "linear-regression", "service"])
def test_a_small_document_is_a_complete_part_of_the_whole(server, whole, family):
    part = server.client.get(f"/openapi/{family}.json").json()
    tagged = {path: ways for path, ways in whole["paths"].items() if next(iter(ways.values()))["tags"] == [family]}
    assert part["paths"] == tagged
    assert part["components"]["schemas"].items() <= whole["components"]["schemas"].items()
    assert set(re.findall(r"#/components/schemas/(\w+)", json.dumps(part))) <= part["components"]["schemas"].keys()
    assert server.client.get(f"/openapi/{family}s.json").status_code == 404
