"""Which requests the event loop keeps. The clocks are made up, so nothing depends on this machine's speed."""

import itertools
import json

import pytest

from conjugate_api.api.jobs import Job
from conjugate_api.api.scheduling import attempt_on_loop
from conjugate_api.numerics import time_limit

VAGUE = {"prior": {"alpha": 0.01, "beta": 0.01}, "groups": {"A": {}, "B": {}}, "control": "A"}


def attempt(monkeypatch, wall_step, processor_step):
    """A comparison that takes many steps, each of which seems to last this long."""
    monkeypatch.setattr(time_limit, "perf_counter", itertools.count(step=wall_step).__next__)
    monkeypatch.setattr(time_limit, "thread_time", itertools.count(step=processor_step).__next__)
    return attempt_on_loop(Job("beta-binomial", "compare", "json"), json.dumps(VAGUE).encode())


@pytest.mark.parametrize("wall_step", [0, 1])
def test_little_work_stays_on_the_loop_however_busy_the_machine(monkeypatch, wall_step):
    assert attempt(monkeypatch, wall_step, 0).status == 200


def test_long_work_leaves_the_loop_and_its_limit_ends_with_it(monkeypatch):
    assert attempt(monkeypatch, 0.002, 0.002) is None
    time_limit.check_time()
    assert attempt(monkeypatch, 1, 0).status == 200
