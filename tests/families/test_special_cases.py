"""What is particular to single families."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from tests.calls import ask, mixture, refused
from tests.reference import exact

REFERENCE = {"name": "reference"}


def exact_regression(columns, y, prior_precision):
    """The posterior mean, each term's variance factor and the residual sum of squares, from the normal equations."""
    with mp.workdps(90):
        x, y = mp.matrix([[1, *row] for row in zip(*columns, strict=True)]), mp.matrix(y)
        inverse = (x.T * x + prior_precision * mp.eye(x.cols)) ** -1
        mu = inverse * x.T * y
        return (
            [float(value) for value in mu],
            [float(inverse[i, i]) for i in range(x.cols)],
            float((y.T * y - mu.T * x.T * y)[0]),
        )


@pytest.mark.parametrize(("x_offset", "y_offset"), [(0, 0), (2000, 0), (1e9, 0), (1e9, 1e9)])
@pytest.mark.parametrize("precision", [0, 1e-6, 1])
def test_regression_keeps_its_digits_when_chained(x_offset, y_offset, precision):
    rng = np.random.default_rng(0)
    a, b = x_offset + rng.integers(0, 30, (2, 14)).astype(float)
    y = y_offset + 0.5 * (a - x_offset) - 2 * (b - x_offset) + rng.normal(size=14)
    proper = {
        "terms": ["b", "intercept", "a"],
        "mu": [0, 0, 0],
        "precision": (precision * np.eye(3)).tolist(),
        "shape": 1,
        "scale": 1,
    }
    params = proper if precision else REFERENCE
    for rows in (slice(6), slice(6, 7), slice(7, None)):
        data = {"x": {"b": b[rows].tolist(), "a": a[rows].tolist()}, "y": y[rows].tolist()}
        posterior = ask("linear-regression", prior=params, data=data)["posterior"]
        params = posterior["params"]
    mu, factors, squares = exact_regression([a.tolist(), b.tolist()], y.tolist(), precision)
    shape, scale = (8, 1 + squares / 2) if precision else (5.5, squares / 2)
    # A prior centred 1e9 from the data ties the answer to the last digit of each x.
    rel = 1e-9 + np.finfo(float).eps * x_offset * (precision > 0)
    assert (params["shape"], params["scale"]) == pytest.approx((shape, scale), rel=rel)
    for term, mean, factor in zip(["intercept", "a", "b"], mu, factors, strict=True):
        marginal = posterior["marginals"][term]
        assert marginal["variance"] == pytest.approx(factor * scale / (shape - 1), rel=rel)
        assert marginal["mean"] == pytest.approx(mean, abs=rel * max(abs(mean), marginal["sd"]))


def test_regression_predicts_as_least_squares():
    x, y = np.arange(2015.0, 2023), np.array([3.1, 2.2, 4.0, 4.4, 3.9, 5.6, 5.1, 6.3])
    fit = stats.linregress(x, y)
    spread = fit.stderr * np.sqrt(x.var() * 8 * (1 + 1 / 8) + (2030 - x.mean()) ** 2)
    answer = ask(
        "linear-regression",
        prior=REFERENCE,
        data={"x": {"year": x.tolist()}, "y": y.tolist()},
        predict={"x": {"year": 2030}},
    )
    assert answer["predictive"]["interval"]["upper"] == pytest.approx(
        stats.t(6, fit.intercept + 2030 * fit.slope, spread).ppf(0.975)
    )


def test_edited_regression_params_are_not_overruled_in_silence():
    data = {"x": {"year": [2020, 2021, 2022, 2023]}, "y": [1, 3, 2, 5]}
    params = ask("linear-regression", prior=REFERENCE, data=data)["posterior"]["params"]
    assert refused("linear-regression", prior=params | {"mu": [0, 1]})[0] == "#/prior/centred"


@pytest.mark.parametrize(
    ("data", "pointer", "cause"),
    [
        (
            {"x": {"a": [1, 2, 3, 4, 5], "b": [0.1, 0.2, 0.3, 0.4, 0.5]}, "y": [1, 3, 2, 5, 4]},
            "#/data/x/b",
            "collinear",
        ),
        ({"x": {"a": [7, 7, 7, 7]}, "y": [1, 3, 2, 5]}, "#/data/x/a", "constant"),
        ({"x": {"a": [1, 2]}, "y": [1, 3]}, "#/data/y", "more rows"),
        ({"x": {"a": [1, 2, 3]}, "y": [0.1, 0.2, 0.3]}, "#/data/y", "exactly"),
        ({"x": {"a": [1, 2, 3]}, "y": [1, 3]}, "#/data/x/a", "3 values"),
        ({"x": {"intercept": [1, 2, 3]}, "y": [1, 3, 2]}, "#/data/x/intercept", "reserved"),
    ],
)
def test_regressions_with_no_answer_name_the_cause(data, pointer, cause):
    found, detail = refused("linear-regression", prior=REFERENCE, data=data)
    assert (found, cause in detail) == (pointer, True)


@pytest.mark.parametrize(
    ("scale", "cause"),
    [
        ([[1, 2], [2, 1]], "positive definite"),
        ([[0.1, 0.3], [0.3, 0.9]], "positive definite"),
        ([[1, 0], [0.5, 1]], "symmetric"),
        ([[1, 0]], "2 rows"),
    ],
)
def test_bad_matrices_name_the_cause(scale, cause):
    pointer, detail = refused(
        "multivariate-normal-known-mean", prior={"variables": ["a", "b"], "df": 3, "scale": scale}
    )
    assert (pointer, cause in detail) == ("#/prior/scale", True)


def test_variables_are_matched_by_name():
    prior = {"variables": ["b", "a"], "df": 3, "scale": [[1, 0], [0, 2]]}
    swapped = {"variables": ["a", "b"], "df": 3, "scale": [[2, 0], [0, 1]]}
    for known in ([10, 0], {"a": 0, "b": 10}):
        data = {"known_mean": known, "values": {"a": [1, 2], "b": [13, 10]}}
        answer = ask("multivariate-normal-known-mean", prior=prior, data=data, alternative_priors={"swapped": swapped})
        assert np.array(answer["posterior"]["params"]["scale"]) == pytest.approx(np.array([[10, 3], [3, 7]]))
        assert answer["sensitivity"]["swapped"]["log_bayes_factor"] == pytest.approx(0, abs=1e-12)
    assert (
        refused(
            "multivariate-normal-known-mean",
            prior=prior,
            data={"known_mean": [0, 0], "values": {"a": [1], "b": [1], "c": [1]}},
        )[0]
        == "#/data/values/c"
    )


def test_values_far_from_zero_keep_their_spread():
    answer = ask("normal", prior=REFERENCE, data={"values": [1e9 + 1, 1e9 + 2, 1e9 + 7]})
    assert answer["sample"]["variance"] == pytest.approx(31 / 3, rel=1e-14)
    assert answer["posterior"]["params"]["scale"] == pytest.approx(31 / 3, rel=1e-14)


def test_a_weibull_posterior_is_refused_under_another_shape():
    params = ask(
        "weibull-known-shape", prior=mixture((1, {"shape": 3, "scale": 2})), data={"known_shape": 2, "values": [1]}
    )["posterior"]["params"]
    assert refused("weibull-known-shape", prior=params, data={"known_shape": 1.5, "values": [1]})[0] == "#/prior"


def test_what_needs_a_missing_constant_is_null():
    assert ask("gamma-known-shape", prior={"shape": 3, "rate": 2}, quantity="mean")["posterior"]["median"] is None
    assert ask("normal-known-variance", prior={"mean": 0, "sd": 1}, predict={})["predictive"]["sd"] is None


def test_whole_numbers_serve_as_categories():
    answer = ask("dirichlet-multinomial", prior={"name": "uniform"}, data={"values": [6, 1, "6"]})
    assert answer["posterior"]["params"] == {"alpha": {"1": 2, "6": 3}}


def test_the_largest_share_of_two_is_a_beta_tail():
    answer = ask(
        "dirichlet-multinomial", prior={"name": "uniform"}, data={"counts": {"yes": 52, "no": 48}}, include=["evidence"]
    )
    assert answer["posterior"]["marginals"]["yes"]["probability_largest"] == pytest.approx(
        float(exact.beta(53, 49, 0.5)[1]), abs=1e-10
    )
    assert answer["log_marginal_likelihood"] == pytest.approx(-np.log(101))
    assert (
        refused("dirichlet-multinomial", prior={"alpha": {"a": 1, "b": 1}}, data={"values": ["c"]})[0]
        == "#/data/values"
    )


@pytest.mark.parametrize(
    ("a", "b", "shape"),
    [(130, 4000, 260), (1, 500, 2), (0.5, 0.5, 0.5), (3, 2, 1e6), (0.001, 10, 0.001), (3e7, 1e9, 6e7), (2, 0.011, 621)],
)
def test_revenue_per_visitor_against_mpmath(a, b, shape):
    def below(x):
        """P(p · shape / G ≤ x), over whichever of the two is the narrower."""
        if shape >= 1e6 > a:
            grid = shape + np.sqrt(shape) * np.linspace(-9, 9, 4001)
            return np.average(stats.beta(a, b).cdf(x * grid / shape), weights=stats.gamma(shape).pdf(grid))
        if a >= 1e6:
            grid = stats.beta(a, b).mean() + stats.beta(a, b).std() * np.linspace(-9, 9, 401)
            return np.average(stats.gamma(shape).sf(grid * shape / x), weights=stats.beta(a, b).pdf(grid))
        with mp.workdps(20):

            def integrand(t):
                log_p = -mp.log1p(mp.exp(-t))
                if log_p + np.log(shape / x) > np.log(10 * shape + 100):
                    return 0
                return (
                    mp.exp((a + b) * log_p - b * t)
                    / mp.beta(a, b)
                    * (1 - mp.gammainc(shape, 0, mp.exp(log_p) * shape / x, regularized=True))
                )

            centre = np.log(max(a, 1) / max(b, 1))
            edges = centre + np.sinh(np.linspace(-11 if a < 0.1 else -5, 9 if b < 0.1 else 5, 25)) / max(a, 1) ** 0.5
            return float(
                mp.quad(integrand, sorted([*edges, *(np.log(x / shape) + np.array([-9, -3, 0, 2, 4]))]), maxdegree=4)
            )

    prior = {"conversion": {"alpha": a, "beta": b}, "spend": {"shape": shape, "rate": shape}}
    posterior = ask("revenue", prior=prior, data={"known_shape": 1}, quantiles=[0.49, 0.6], include=["hdi"])[
        "posterior"
    ]
    for quantile in posterior["quantiles"]:
        assert below(quantile["value"]) == pytest.approx(quantile["p"], rel=1e-7)
    assert posterior["hdi"] is None
    assert (posterior["mean"] is None) == (shape <= 1)
