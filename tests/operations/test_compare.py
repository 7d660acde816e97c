import mpmath as mp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from tests.calls import ask, mixture, refused
from tests.reference import exact

shapes = st.floats(-3, 10).map(lambda exponent: 10**exponent)
scales = st.floats(-4, 4).map(lambda exponent: 10**exponent)


def compare(family, *priors, **options):
    groups = {str(index): {"prior": prior} for index, prior in enumerate(priors)}
    return list(ask(family, "compare", groups=groups, **options)["groups"].values())


@given(st.lists(st.tuples(shapes, shapes), min_size=2, max_size=5), st.randoms())
@settings(max_examples=30)
def test_order_does_not_matter(parameters, random):
    priors = [{"alpha": a, "beta": b} for a, b in parameters]
    order = random.sample(range(len(priors)), len(priors))
    first, second = compare("beta-binomial", *priors), compare("beta-binomial", *(priors[index] for index in order))
    for index, group in zip(order, second, strict=True):
        assert group["probability_best"] == pytest.approx(first[index]["probability_best"], abs=1e-9)
        assert group["expected_loss"] == pytest.approx(first[index]["expected_loss"], rel=1e-9, abs=1e-20)


@given(st.sampled_from([0, 1e9]), st.floats(-5, 5), scales, scales, st.sampled_from([0.5, 0.95, 1 - 1e-9]))
@settings(max_examples=40)
def test_normal_differences(offset, z, sd_a, sd_b, level):
    sd = np.hypot(sd_a, sd_b)
    gap = (offset + z * sd) - offset
    _, b = compare(
        "normal-known-variance",
        {"mean": offset, "sd": sd_a},
        {"mean": offset + gap, "sd": sd_b},
        control="0",
        level=level,
    )
    assert b["probability_best"] == pytest.approx(stats.norm.cdf(gap / sd), abs=1e-9)
    assert b["expected_loss"] == pytest.approx(
        sd * stats.norm.pdf(gap / sd) - gap * stats.norm.sf(gap / sd), abs=1e-9 * sd
    )
    assert b["versus_control"]["difference"]["interval"]["lower"] == pytest.approx(
        stats.norm(gap, sd).ppf((1 - level) / 2), abs=1e-8 * sd
    )
    assert ("ratio" in b["versus_control"]) == (offset > 0)


@given(shapes, shapes, st.floats(0.2, 5))
@example(0.18, 0.0058, 1.5)
@settings(max_examples=40)
def test_gamma_ratios(a, b, factor):
    scale = 1 + (factor - 1) / (1 + min(a, b) ** 0.5)
    priors = {"shape": a, "rate": a}, {"shape": b, "rate": b / scale}
    _, group = compare("gamma-poisson", *priors, control="0")
    assert group["probability_best"] == pytest.approx(float(exact.gamma_ratio(b, a, scale * a / b, 1)[1]), abs=1e-8)
    upper = group["versus_control"]["ratio"]["interval"]["upper"]
    if upper is not None and upper > 1e-300:
        _, above, log_density = exact.gamma_ratio(b, a, scale * a / b, upper)
        assert abs(above - 0.025) / mp.exp(log_density) / upper < 1e-8
    assert group["versus_control"]["ratio"]["mean"] == (pytest.approx(scale * a / (a - 1)) if a > 1 else None)


@given(*[st.integers(1, 400)] * 4)
@settings(max_examples=30)
def test_whole_number_beta_sums(a, b, c, d):
    beats = mp.fsum(mp.beta(a + i, b + d) / ((d + i) * mp.beta(1 + i, d) * mp.beta(a, b)) for i in range(c))
    _, group = compare("beta-binomial", {"alpha": a, "beta": b}, {"alpha": c, "beta": d}, control="0", best="lowest")
    assert group["probability_best"] == pytest.approx(float(1 - beats), abs=1e-10)
    assert group["versus_control"]["probability_better"] == pytest.approx(float(1 - beats), abs=1e-10)


@pytest.mark.parametrize(
    ("x", "y"), [((0.5, 0.5), (0.5, 3.5)), ((1, 1), (50, 950)), ((0.5, 900), (0.5, 40)), ((30, 0.5), (2, 1))]
)
def test_beta_differences_and_ratios_with_poles(x, y):
    _, group = compare("beta-binomial", {"alpha": y[0], "beta": y[1]}, {"alpha": x[0], "beta": x[1]}, control="0")
    x, y = stats.beta(*x), stats.beta(*y)
    for kind, apply, undo in (("difference", np.add, np.subtract), ("ratio", np.multiply, np.divide)):
        gap = group["versus_control"][kind]
        for p, value in ((0.025, gap["interval"]["lower"]), (0.5, gap["median"]), (0.975, gap["interval"]["upper"])):
            edges = np.unique([0, 1, *y.cdf(undo([0, 1], value))])
            below = integrate.tanhsinh(
                lambda q, f=apply, v=value: x.cdf(f(y.ppf(q), v)), edges[:-1], edges[1:], minlevel=6
            ).integral.sum()
            assert below == pytest.approx(p, abs=1e-9)


@pytest.mark.parametrize("shape", [1.001, 1.3, 2, 9])
def test_heavy_tailed_losses(shape):
    """For two alike, the loss is half the mean gap, which the Gini coefficient gives."""
    pair = compare("uniform", *[{"minimum": 3, "shape": shape}] * 2)
    assert pair[0]["expected_loss"] == pytest.approx(3 * shape / (shape - 1) / (2 * shape - 1), rel=1e-8)
    pair = compare("normal-known-mean", *[{"shape": shape, "scale": 3}] * 2, best="lowest")
    gini = mp.gamma(shape - 0.5) / mp.gamma(shape) / mp.sqrt(mp.pi)
    assert pair[0]["expected_loss"] == pytest.approx(float(gini * 3 / (shape - 1)), rel=1e-8)


@pytest.mark.parametrize("df", [1.002, 1.5, 3, 30])
def test_a_student_t_against_a_constant(df):
    known, wide = compare(
        "normal",
        {"mu": 0, "kappa": 1e24, "shape": 1e6, "scale": 1e6},
        {"mu": 0, "kappa": 1, "shape": df / 2, "scale": df / 2},
        control="0",
    )
    half_mean = float(mp.sqrt(df / mp.pi) * mp.gamma((df + 1) / 2) / mp.gamma(df / 2) / (df - 1))
    assert [known["expected_loss"], wide["expected_loss"]] == pytest.approx([half_mean] * 2, rel=1e-8)
    assert wide["versus_control"]["difference"]["interval"]["upper"] == pytest.approx(stats.t(df).ppf(0.975), rel=1e-8)


def test_mass_beyond_the_largest_double_still_counts():
    priors = [{"mu": 0, "kappa": 1, "shape": 0.001, "scale": 0.001}] * 3
    assert [
        group["probability_best"] for group in compare("lognormal", *priors, control="0", quantity="median")
    ] == pytest.approx([1 / 3] * 3, abs=1e-9)


@pytest.mark.parametrize("df", [0.002, 0.02, 0.1])
def test_a_difference_from_an_arm_with_no_data_on_a_vague_prior(df):
    informed = {"mu": 3, "kappa": 9, "shape": 5, "scale": 5}
    vague = {"mu": 0, "kappa": 1, "shape": df / 2, "scale": df / 2}
    upper = compare("normal", informed, vague, control="0")[1]["versus_control"]["difference"]["interval"]["upper"]
    assert (
        upper is None
        if df < 0.01
        else float(exact.student_t(df, -3, 1, upper)[1]) == pytest.approx(0.025, rel=1e-8 * df)
    )


def test_two_cauchys_differ_by_a_cauchy_however_far_out():
    cauchy = {"mu": 0, "kappa": 1, "shape": 0.5, "scale": 0.5}
    gaps = [1e3, 1e5, 1e6, 1e12]
    tails = compare("normal", cauchy, cauchy, control="0", difference_thresholds=gaps)[1]["versus_control"][
        "difference"
    ]["exceedance"]
    assert [tail["above"] for tail in tails] == pytest.approx(stats.cauchy(0, 2).sf(gaps), rel=1e-7, abs=0)


def test_only_losses_that_diverge_are_null():
    endless, finite = compare(
        "gamma-exponential", {"shape": 0.5, "rate": 2}, {"shape": 3, "rate": 5}, quantity="mean_time"
    )
    expected = integrate.quad(
        lambda x: stats.invgamma(0.5, scale=2).cdf(x) * stats.invgamma(3, scale=5).sf(x), 0, np.inf
    )[0]
    assert (endless["expected_loss"], finite["expected_loss"]) == (pytest.approx(expected, rel=1e-8), None)


def test_a_mixture_averages_its_components():
    parts, rival = [{"alpha": 2, "beta": 30}, {"alpha": 4000, "beta": 6000}], {"alpha": 9, "beta": 15}
    mixed = compare("beta-binomial", mixture((1, parts[0]), (3, parts[1])), rival)[0]
    each = [compare("beta-binomial", part, rival)[0] for part in parts]
    for key in ("probability_best", "expected_loss"):
        assert mixed[key] == pytest.approx(0.25 * each[0][key] + 0.75 * each[1][key], abs=1e-10)


def test_a_hundred_exponential_rates():
    rates = np.linspace(1, 30, 100)
    groups = compare("gamma-poisson", *({"shape": 1, "rate": rate} for rate in rates), best="lowest")
    assert [group["probability_best"] for group in groups] == pytest.approx(rates / rates.sum(), abs=1e-10)
    assert [group["expected_loss"] for group in groups] == pytest.approx(1 / rates - 1 / rates.sum(), rel=1e-9)


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"control": "Z"}, "/control"),
        ({"groups": {"A": {}}}, "/groups"),
        ({"groups": {str(index): {} for index in range(101)}}, "/groups"),
        ({"groups": {"A": {}, "B": {"data": {"successes": 2, "trials": 1}}}}, "/groups/B/data/successes"),
        ({"prior": None}, "/prior"),
        ({"ratio_thresholds": [1.1]}, "/ratio_thresholds"),
        (
            {"groups": {str(index): {} for index in range(100)}, "control": "0", "difference_thresholds": [0] * 1000},
            "/groups",
        ),
    ],
)
def test_bad_comparisons(change, pointer):
    assert (
        refused("beta-binomial", "compare", **{"prior": {"name": "uniform"}, "groups": {"A": {}, "B": {}}} | change)[0]
        == f"#{pointer}"
    )


def test_a_difference_between_sharp_bounds_of_very_different_size():
    _, large = compare("uniform", {"minimum": 4, "shape": 1e7}, {"minimum": 1.3e8, "shape": 1e7}, control="0")
    interval = large["versus_control"]["difference"]["interval"]
    # Beside the large bound's spread of 13, the small one is a constant.
    ends = stats.pareto(1e7, scale=1.3e8).ppf([0.025, 0.975]) - stats.pareto(1e7, scale=4).mean()
    assert [interval["lower"], interval["upper"]] == pytest.approx(ends.tolist(), rel=1e-11)


def test_probabilities_that_round_to_one_differ_as_their_complements_do():
    def difference(*shapes):
        groups = compare("beta-binomial", *({"alpha": a, "beta": b} for a, b in shapes), control="0")
        gap = groups[1]["versus_control"]["difference"]
        return [gap["interval"]["lower"], gap["median"], gap["interval"]["upper"]]

    near_one, near_zero = difference((38, 0.001), (62, 0.0028)), difference((0.001, 38), (0.0028, 62))
    assert near_one == pytest.approx([-gap for gap in reversed(near_zero)], rel=1e-6, abs=0)


def test_revenue_where_all_visitors_order_compares_as_order_value_does():
    spends = {"A": {"shape": 3.5, "rate": 5}, "B": {"shape": 3.5, "rate": 9}}
    conversion = {"alpha": 12986753.25, "beta": 1}
    arms = {k: {"prior": {"conversion": conversion, "spend": v}, "data": {"known_shape": 1}} for k, v in spends.items()}
    best = ask("revenue", "compare", groups=arms)["groups"]["B"]["probability_best"]
    assert best == pytest.approx(stats.f(7, 7).cdf(9 / 5), abs=1e-8)


def test_a_small_gap_between_slow_tails():
    prior = mixture((0.77, {"minimum": 0.002255, "shape": 3331}), (0.23, {"minimum": 0.0313, "shape": 0.0015}))
    _, group = compare("uniform", prior, prior, control="0", difference_thresholds=[2.2e-6])
    # Two draws from the sharp part differ by a Laplace variable, nearly. Any other pair is far apart.
    sharp = 0.77**2 * stats.laplace(0, 0.002255 / 3331).sf(2.2e-6)
    above = group["versus_control"]["difference"]["exceedance"][0]["above"]
    assert above == pytest.approx(sharp + (1 - 0.77**2) / 2, abs=1e-4)
