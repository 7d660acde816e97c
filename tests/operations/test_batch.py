import numpy as np
import pytest
from scipy import optimize, stats

from tests.calls import ask, codes, refused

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


@pytest.mark.parametrize("rows", [30, 9000])
def test_fitted_priors_maximise_the_marginal_likelihood(rows):
    rng = np.random.default_rng(rows)
    n = rng.integers(5, 400, rows)
    k = rng.binomial(n, rng.beta(4, 20, rows))
    events = rng.poisson(n * rng.gamma(3, 0.02, rows))
    means = rng.normal(50, np.hypot(3, 20 / n**0.5))
    for family, data, log_evidence, start in [
        ("beta-binomial", {"successes": k, "trials": n}, lambda a, b: stats.betabinom.logpmf(k, n, a, b), [4, 20]),
        (
            "gamma-poisson",
            {"events": events, "exposure": n},
            lambda a, r: stats.nbinom.logpmf(events, a, r / (r + n)),
            [3, 50],
        ),
        (
            "normal-known-variance",
            {"mean": means, "n": n, "known_sd": np.array(20)},
            lambda m, s: stats.norm.logpdf(means, m, np.hypot(s, 20 / n**0.5)),
            [50, 3],
        ),
    ]:
        best = optimize.minimize(
            lambda x, f=log_evidence: -f(*np.exp(x)).mean(), np.log(start), method="Nelder-Mead", tol=1e-9
        )
        answer = ask(family, "batch", prior=EMPIRICAL, data={name: column.tolist() for name, column in data.items()})
        assert list(answer["prior"]["params"].values()) == pytest.approx(np.exp(best.x), rel=2e-5)
        assert "fitted-prior" in codes(answer)
        assert "no spread" not in answer["warnings"][0]["message"]


@pytest.mark.parametrize("successes", [[10, 10, 11, 9], [0, 0, 0, 0], [100] * 4])
def test_rows_with_no_spread_say_so(successes):
    answer = ask("beta-binomial", "batch", prior=EMPIRICAL, data={"successes": successes, "trials": 100})
    assert "no spread" in answer["warnings"][0]["message"]
    assert answer["posterior"]["mean"] == pytest.approx([np.mean(successes) / 100] * 4, abs=0.003)
