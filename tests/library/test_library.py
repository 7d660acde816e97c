import copy
import doctest
import inspect
import io
import re
import subprocess
import sys
from typing import get_args

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

import conjugate_api
from conjugate_api import library
from conjugate_api.families import FAMILIES
from conjugate_api.library.names import KnownFamily
from conjugate_api.operations.catalogue import OPERATIONS
from tests.calls import ROUTES, send, upload
from tests.servers import ROOT

FLAT = {"name": "uniform"}


def function_for(path):
    return getattr(conjugate_api, path.replace("/", "_"))


def as_lists(value):
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), None, value).tolist()
    if isinstance(value, dict):
        return {key: as_lists(item) for key, item in value.items()}
    assert not isinstance(value, np.generic)
    return list(map(as_lists, value)) if isinstance(value, list) else value


@pytest.mark.parametrize(("name", "path"), ROUTES)
def test_every_example_gives_the_http_answer_and_is_left_as_it_was(name, path):
    output_format = next(iter(OPERATIONS[path].formats))
    for example in OPERATIONS[path].examples(FAMILIES[name]).values():
        fields = copy.deepcopy(example)
        answer = function_for(path)(name, **fields)
        assert fields == example
        response = upload(name, "", **example) if path == "table" else send(name, path, example, output_format)
        assert as_lists(answer) == (response.json() if output_format == "json" else response.content)


@pytest.mark.parametrize("path", OPERATIONS)
def test_each_signature_names_the_fields_of_its_request(path):
    (fields,) = function_for(path).__annotations__["fields"].__args__
    typed, accepted = fields.__annotations__.keys(), OPERATIONS[path].request.model_fields.keys()
    assert not accepted - typed, f"add {sorted(accepted - typed)} to {fields.__name__} in library/fields.py"
    assert not typed - accepted, f"remove {sorted(typed - accepted)} from {fields.__name__} in library/fields.py"


def test_an_editor_knows_every_familys_name():
    known = set(get_args(KnownFamily))
    assert not FAMILIES.keys() - known, f"add {sorted(FAMILIES.keys() - known)} to library/names.py"
    assert not known - FAMILIES.keys(), f"remove {sorted(known - FAMILIES.keys())} from library/names.py"


@pytest.mark.parametrize("path", OPERATIONS)
def test_help_lists_every_field_and_its_example_runs(path):
    function = function_for(path)
    for name in OPERATIONS[path].request.model_fields:
        assert name in inspect.signature(function).parameters
        assert f"\n    {name}: " in function.__doc__
    example = doctest.DocTestParser().get_doctest(function.__doc__, dict(vars(conjugate_api)), path, None, None)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert (failed, tried > 0) == (0, True)


def test_a_seed_is_any_whole_number():
    def draws(seed):
        return tuple(
            conjugate_api.update("beta-binomial", prior=FLAT, draws={"n": 2, "seed": seed})["draws"]["probability"]
        )

    seeds = [0, 7, -7, 2**53, 2**53 + 1, np.uint64(2**64 - 1), 2**128 + 1]
    assert len(set(map(draws, seeds))) == len(seeds)
    assert draws(7) == draws(7.0) == tuple(np.random.default_rng(7).beta(1, 1, 2))
    with pytest.raises(conjugate_api.Refusal, match=r"draws\.seed must be a whole number"):
        draws(0.5)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_validated_request_runs_twice_and_its_params_are_the_next_prior(name):
    family, operation = FAMILIES[name], OPERATIONS["update"]
    request = operation.validate(family, family.first_example)
    before = repr(request)
    first, second = (as_lists(library.answers.with_nulls(operation.run(family, request, "json"))) for _ in range(2))
    assert (first, repr(request)) == (second, before)
    params = conjugate_api.update(name, **family.first_example)["posterior"]["params"]
    assert as_lists(conjugate_api.update(name, prior=params)["posterior"]["params"]) == as_lists(params)


@pytest.mark.parametrize(
    "values",
    [(1, 0, 1), np.array([1, 0, 1], np.int8), np.array([True, False, True]), pd.Series([1, 0, 1], dtype="Int64")],
)
def test_values_of_any_kind(values):
    answer = conjugate_api.update("beta-binomial", prior={"alpha": np.float32(2), "beta": 1}, data={"values": values})
    assert answer["posterior"]["params"] == {"alpha": 4, "beta": 2}


def test_data_frames_and_counts_by_category():
    frame = pd.DataFrame({"successes": [1, 2], "trials": [4, 9]}, index=pd.to_datetime(["2026-05-01", "2026-05-02"]))
    answer = conjugate_api.batch("beta-binomial", prior=FLAT, data=frame, ids=frame.index.date)
    assert (answer["posterior"]["params"]["beta"].tolist(), answer["ids"]) == ([4, 8], ["2026-05-01", "2026-05-02"])
    counts = pd.Series(["a", "b", "a"]).value_counts()
    answer = conjugate_api.update("dirichlet-multinomial", prior=FLAT, data={"counts": counts})
    assert answer["posterior"]["params"] == {"alpha": {"a": 3, "b": 2}}


def test_a_table_from_a_path_or_an_open_file(tmp_path):
    (path := tmp_path / "clicks.csv").write_text("clicked\n1\n0\n1\n")
    for file in (path, io.BytesIO(path.read_bytes())):
        answer = conjugate_api.table("beta-binomial", file=file, prior=FLAT, columns={"values": "clicked"})
        assert answer["posterior"]["mean"] == pytest.approx([0.6])


@pytest.mark.parametrize(
    ("call", "path", "words"),
    [
        (lambda: conjugate_api.update("normol", prior=FLAT), ("family",), "normal"),
        (lambda: conjugate_api.plan("normal", prior=FLAT), ("family",), "no plan"),
        (lambda: conjugate_api.plot("normal", prior=FLAT, format="gif"), ("format",), "png or svg"),
        (lambda: conjugate_api.update("beta-binomial", prior=FLAT, levle=0.9), ("levle",), "did you mean level"),
        (
            lambda: conjugate_api.update("beta-binomial", prior=FLAT, data={"values": pd.array([1, None])}),
            ("data", "values", 1),
            "data.values.1 must be",
        ),
    ],
)
def test_bad_input_is_a_refusal(call, path, words):
    with pytest.raises(conjugate_api.Refusal, match=words) as caught:
        call()
    assert caught.value.path == path


def test_a_picture_neither_follows_nor_changes_matplotlibs_settings():
    plain = conjugate_api.plot("beta-binomial", prior=FLAT, format="svg")
    with mpl.rc_context({"svg.fonttype": "path", "font.family": "serif", "path.simplify": False}):
        before = dict(mpl.rcParams)
        assert conjugate_api.plot("beta-binomial", prior=FLAT, format="svg") == plain
        assert dict(mpl.rcParams) == before


def test_importing_it_loads_no_web_framework_and_no_matplotlib():
    heavy = {"fastapi", "starlette", "matplotlib", "pandas", "polars"}
    code = f"import sys, conjugate_api; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_manuals_code_prints_what_it_shows(capsys):
    blocks = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL))
    exec(blocks, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", blocks)
