"""The examples that Swagger UI shows lead to right answers, untouched or with a reader's own numbers."""

import json
import re

import pytest

from conjugate_api.api.examples import shown_examples
from conjugate_api.families import FAMILIES
from tests.calls import ROUTES, ask, codes, refused

JSON_ROUTES = [(name, path) for (name, path), operation in ROUTES.items() if operation.answer and path != "table"]
WITH_A_DEFAULT = [name for name, family in FAMILIES.items() if family.prior_form.default_fields()]
ABOUT_ITS_PRIOR = re.compile("prior|one population|a known kind of wear|Weibayes")


def examples(name, path):
    return shown_examples(FAMILIES[name], ROUTES[name, path]).items()


@pytest.mark.parametrize(("name", "path"), JSON_ROUTES)
def test_no_example_warns_and_each_shows_what_its_title_says(name, path):
    for title, request in examples(name, path):
        answer = ask(name, path, **request)
        assert codes(answer) == set(), title
        if title.startswith("When did it change?"):
            assert [segment["first"] for segment in answer["segments"]] == [0, 4], title
        if title == "Old evidence fades":
            kept = ask(name, path, **request | {"forget": None})["posterior"]["interval"]
            faded = answer["posterior"]["interval"]
            assert faded["upper"][-1] / faded["lower"][-1] > kept["upper"][-1] / kept["lower"][-1], title


@pytest.mark.parametrize("name", WITH_A_DEFAULT)
def test_an_example_has_the_default_prior_unless_its_title_says_otherwise(name):
    default = FAMILIES[name].prior_form.default_fields()
    # Under `jeffreys`, a reliability test with no failure would pass however short it was.
    paths = [path for family, path in ROUTES if family == name and not (name == "gamma-exponential" and "plan" in path)]
    titles = [title for path in paths for title, request in examples(name, path) if request["prior"] != default]
    assert [title for title in titles if not ABOUT_ITS_PRIOR.search(title)] == []


@pytest.mark.parametrize(("name", "path"), [route for route in JSON_ROUTES if route[0] in WITH_A_DEFAULT])
def test_the_refusal_of_a_missing_prior_shows_the_default(name, path):
    _, request = next(iter(examples(name, path)))
    pointer, detail = refused(name, path, **{field: value for field, value in request.items() if field != "prior"})
    shown = re.search(r'send "prior": (\{.*\})', detail)[1]
    assert (pointer, json.loads(shown)) == ("#/prior", FAMILIES[name].prior_form.default_fields())
    assert re.fullmatch(r'[^0-9]*"(jeffreys|reference)"\}+', shown)


def test_only_the_multivariate_families_lack_a_default():
    assert {name.partition("-")[0] for name in FAMILIES.keys() - WITH_A_DEFAULT} == {"multivariate"}


def test_a_lifetime_with_a_plus_is_pointed_to_observed():
    pointer, detail = refused("weibull", prior={"name": "reference"}, data={"values": [9, "12+", 20]})
    assert (pointer, "a 0 in `observed`" in detail) == ("#/data/values/1", True)


def test_an_answer_pasted_as_a_prior_gets_one_error_that_says_how_to_chain():
    answer = ask("beta-binomial", prior={"name": "uniform"}, data={"successes": 3, "trials": 9})
    params = answer["posterior"]["params"]
    for pasted, part in [({"params": params}, "params"), (answer["posterior"], "params"), (answer, "posterior.params")]:
        assert f"send only what `{part}` holds" in refused("beta-binomial", prior=pasted)[1]
    groups = {"A": {"prior": {"params": params}}, "B": {"prior": params}}
    pointer, detail = refused("beta-binomial", "compare", groups=groups)
    assert (pointer, "`params` holds" in detail) == ("#/groups/A/prior/params", True)
