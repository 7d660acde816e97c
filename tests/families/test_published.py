"""Studies with printed answers. Each figure must agree to its last printed digit."""

import pytest

from tests.calls import ask, leaves, mixture

INSECTS = [3, 2, 5, 1, 2] + [0] * 15
STUDIES = {
    "Bayes Rules! 4.17, ad clicks": (
        "beta-binomial",
        {"prior": {"alpha": 4, "beta": 3}, "data": {"successes": 20, "trials": 100}},
        {
            "posterior/mean": "0.2242991",
            "posterior/mode": "0.2190476",
            "posterior/sd": "0.04013738",
            "prior/variance": "0.03061224",
        },
    ),
    "Bayes Rules! 5.18, insects": (
        "gamma-poisson",
        {"prior": {"mean": 0.5, "sd": 0.25}, "data": {"values": INSECTS}},
        {"posterior/mean": "0.6071429", "posterior/sd": "0.1472538", "sample/variance": "1.818421"},
    ),
    "Bayesian Models for Ecologists, the first poll": (
        "beta-binomial",
        {"prior": {"name": "uniform"}, "data": {"successes": 3, "trials": 10}, "thresholds": [0.5]},
        {"posterior/interval/lower": "0.1092634", "posterior/interval/upper": "0.6097426"},
    ),
    "Bayesian Models for Ecologists, the second poll": (
        "beta-binomial",
        {"prior": {"alpha": 4, "beta": 8}, "data": {"values": [1] * 38 + [0] * 62}, "thresholds": [0.5]},
        {"posterior/interval/lower": "0.2880426", "posterior/exceedance/0/above": "0.003792406"},
    ),
    "Bayesian Models for Ecologists, lobsters": (
        "gamma-poisson",
        {"prior": {"mean": 3, "sd": 1.5}, "data": {"values": [15, 8, 6, 11, 4]}},
        {"posterior/interval/lower": "5.588117", "posterior/interval/upper": "9.868427"},
    ),
    "Bayesian Models for Ecologists, solstice temperatures": (
        "normal-known-variance",
        {"prior": {"mean": 30, "sd": 12}, "data": {"known_sd": 15, "n": 50, "sum": 1538.549}},
        {"posterior/mean": "30.74762", "posterior/variance": "4.363636", "posterior/interval/upper": "34.84185"},
    ),
    "Bayesian Models for Ecologists, chromium": (
        "normal-known-mean",
        {
            "prior": {"shape": 0.001, "scale": 0.001},
            "data": {"known_mean": 225, "n": 100, "sum_squared_deviations": 220821.598},
        },
        {"posterior/interval/lower": "1704.351", "posterior/interval/upper": "2975.084"},
    ),
    "RBesT, the effective sample size of a mixture": (
        "beta-binomial",
        {"prior": mixture((0.2, {"alpha": 1, "beta": 1}), (0.8, {"alpha": 10, "beta": 2}))},
        {"influence/prior_sample_size": "7.65152"},
    ),
    "Kruschke, an HDI": (
        "beta-binomial",
        {"prior": {"alpha": 59, "beta": 43}, "include": ["hdi"]},
        {"posterior/hdi/0/lower": "0.4828696", "posterior/hdi/0/upper": "0.6731385"},
    ),
    "NIST handbook, mean time between failures": (
        "gamma-exponential",
        {
            "prior": {"shape": 2, "rate": 1400},
            "data": {"events": 2, "total_time": 1909},
            "quantity": "mean_time",
            "quantiles": [0.1, 0.9],
        },
        {"posterior/quantiles/0/value": "495", "posterior/quantiles/1/value": "1897", "posterior/median": "901"},
    ),
}


@pytest.mark.parametrize(("family", "body", "printed"), STUDIES.values(), ids=STUDIES)
def test_printed_figures(family, body, printed):
    answer = leaves(ask(family, **body))
    for path, figure in printed.items():
        assert answer[f"/{path}"] == pytest.approx(float(figure), abs=0.51 * 10 ** -len(figure.partition(".")[2]))
