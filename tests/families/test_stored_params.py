"""`posterior.params` as commit 4ed1f9f wrote them, each with the interval that it gave after one more update."""

import json
from pathlib import Path

import pytest

from tests.calls import ask, close_to, leaves

STORED = json.loads(Path(__file__).with_name("params_version_1.json").read_text())


def test_every_family_of_that_release_is_held():
    assert len({case["family"] for case in STORED}) == 19


@pytest.mark.parametrize("case", STORED, ids=lambda case: case["family"])
def test_stored_params_open_whole_and_update_as_they_did(case):
    reopened = ask(case["family"], prior=case["params"])["posterior"]["params"]
    assert leaves(reopened) == close_to(leaves(case["params"]), rel=1e-14)
    interval = ask(case["family"], prior=case["params"], data=case["data"])["posterior"]["interval"]
    assert [interval["lower"], interval["upper"]] == pytest.approx(case["next_interval"], rel=1e-9)
