import numpy as np
import pytest

from tests.calls import ask, refused

FLAT, EMPIRICAL = {"alpha": 1, "beta": 1}, {"name": "empirical"}


def test_skipped_rows_keep_every_other_row_in_place():
    successes = np.arange(40_000) % 11
    answer = ask(
        "beta-binomial", "batch", prior=FLAT, data={"successes": successes.tolist(), "trials": 9}, on_error="skip"
    )
    assert answer["posterior"]["params"]["alpha"] == [1 if count > 9 else count + 1 for count in successes]
    assert [error["row"] for error in answer["row_errors"]] == list(range(10, 1100, 11))
    assert answer["row_errors_omitted"] == (successes > 9).sum() - 100


@pytest.mark.parametrize("bad", [None, "3", True, -1, 1.5, float("nan"), 10**400, [1]])
def test_a_bad_cell_is_named_or_skipped(bad):
    request = {"prior": FLAT, "data": {"successes": [1, bad, 2], "trials": [4, 5, 6]}}
    assert refused("beta-binomial", "batch", **request)[0] == "#/data/successes/1"
    answer = ask("beta-binomial", "batch", on_error="skip", **request)
    assert answer["posterior"]["mean"] == [1 / 3, None, 3 / 8]
    again = ask("beta-binomial", "batch", prior=answer["posterior"]["params"], on_error="skip")
    assert again["posterior"]["mean"] == [1 / 3, 1 / 2, 3 / 8]


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"data": {"successes": [1, 2], "trials": [4, 5, 6]}}, "/data/trials"),
        ({"ids": ["a"]}, "/ids"),
        ({"prior": {"alpha": [1, 0], "beta": 1}}, "/prior/alpha/1"),
        ({"prior": {"alpha": [1, 2, 3], "beta": 1}}, "/prior/alpha"),
        ({"data": {"values": [1, 0]}}, "/data/values"),
        ({"data": {"successes": [1] * 20_000, "trials": 2}, "thresholds": [0.5] * 1000}, ""),
    ],
)
def test_bad_batches(change, pointer):
    assert (
        refused("beta-binomial", "batch", **{"prior": FLAT, "data": {"successes": [1, 2], "trials": 4}} | change)[0]
        == f"#{pointer}"
    )


def test_no_rows_and_no_good_rows():
    assert ask("beta-binomial", "batch", prior=FLAT, data={"successes": [], "trials": []})["posterior"]["mean"] == []
    assert ask("beta-binomial", "batch", prior=FLAT, data={"successes": [5], "trials": [1]}, on_error="skip")[
        "posterior"
    ]["mean"] == [None]


def test_conflicts_are_summed_up_in_one_warning():
    answer = ask(
        "beta-binomial",
        "batch",
        prior={"alpha": 20, "beta": 80},
        data={"successes": [20, 90, 95], "trials": 100},
        ids=["a", "b", "c"],
    )
    (warning,) = answer["warnings"]
    assert "2 of 3 rows (b, c)" in warning["message"]


@pytest.mark.parametrize("successes", [[10, 10, 11, 9], [0, 0, 0, 0], [100] * 4])
def test_rows_with_no_spread_keep_some_doubt(successes):
    answer = ask("beta-binomial", "batch", prior=EMPIRICAL, data={"successes": successes, "trials": 100})
    interval = answer["posterior"]["interval"]
    assert not answer["warnings"]
    assert answer["posterior"]["mean"] == pytest.approx([np.mean(successes) / 100] * 4, abs=0.01)
    assert min(np.subtract(interval["upper"], interval["lower"])) > 0.001
