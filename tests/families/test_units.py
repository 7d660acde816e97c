"""Each unit's own posterior, against product quadrature."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjugate_api
from conjugate_api import limits
from tests.calls import ask, mixture, refused, upload
from tests.families.populations import BinomialGrid, PoissonGrid, gauss
from tests.families.test_hierarchical import DEER, NEAR_TRAYS, REFERENCE, TAUS, TRAYS, WIDE, half_normal

SCHOOLS = {"values": [28, 8, -3, 7, -1, 1, 18, 12], "standard_errors": [15, 10, 16, 11, 9, 11, 10, 18]}
LEVEL, PROBABILITIES = 0.9, (0.05, 0.5, 0.95)


def units_of(kind, data, prior=REFERENCE, **fields):
    return ask(f"hierarchical-{kind}", prior=prior, data=data, include=["units"], level=LEVEL, **fields)["units"]


def figures(units):
    """One row for each unit: its lower end, median, upper end and mean."""
    return np.array([units["interval"]["lower"], units["median"], units["interval"]["upper"], units["mean"]], float).T


def assert_matches(found, below, mean):
    """The true quantiles and mean are within 1e-3 of the interval's width, as the manual promises."""
    slack = 1e-3 * (found[2] - found[0])
    for x, p in zip(found[:3], PROBABILITIES, strict=True):
        assert (below(x - slack) if x > slack or x < 0 else 0) <= p <= below(x + slack)
    assert found[3] == pytest.approx(mean, abs=slack)


DEER_EDGES = [-3, 0, 1, 1.6, 2.2, 2.8, 4, 7, 14, 30], [-9, -4, -2, -1, -0.4, 0.2, 1, 2.5]
RARE = {"successes": [2, 0, 1, 0], "trials": [2000, 900, 1500, 400]}
COUNTS = {
    "trays": ("binomial", BinomialGrid, TRAYS, (NEAR_TRAYS, TAUS), [None]),
    "rare events": ("binomial", BinomialGrid, RARE, (WIDE, TAUS), [None]),
    "deer": ("poisson", PoissonGrid, DEER, DEER_EDGES, [None]),
    "trays, with a mixture": (
        "binomial",
        BinomialGrid,
        TRAYS,
        (NEAR_TRAYS, TAUS),
        [{"alpha": 10, "beta": 30}, {"alpha": 22, "beta": 18}],
    ),
    "deer, with a mixture": (
        "poisson",
        PoissonGrid,
        DEER,
        DEER_EDGES,
        [{"shape": 9, "rate": 2}, {"shape": 8, "rate": 0.5}],
    ),
}


@pytest.mark.parametrize(("kind", "grid_of", "data", "edges", "means"), COUNTS.values(), ids=COUNTS)
def test_counted_units_match_a_grid(kind, grid_of, data, edges, means):
    shares = [0.7, 0.3][: len(means)]
    prior = {"mean": mixture(*zip(shares, means, strict=True))} if means[0] else REFERENCE
    grids = [grid_of(data, *edges, {"mean": mean}) for mean in means]
    for grid in grids:
        grid.nodes()
    weights = shares * np.exp([grid.log_total for grid in grids])
    weights /= weights.sum()
    assert weights.min() > 0.05
    row = grids[0].values.argmin()  # The unit with the fewest events has the most skewed posterior.
    unit = grids[0].values[row], grids[0].sizes[row]
    mean = weights @ [grid.unit_moments(*unit)[0] for grid in grids]
    found = figures(units_of(kind, data, prior))[row]
    assert_matches(found, lambda x: weights @ [grid.unit_below(x, *unit) for grid in grids], mean)


@pytest.mark.parametrize("means", [None, [(0.7, 0, 2), (0.3, 15, 3)]])
def test_estimates_match_a_grid(means):
    y, se = (np.array(column, float)[:, None, None] for column in SCHOOLS.values())
    (mu, down), (tau, across) = gauss([-150, -60, *range(-30, 46, 5), 80, 160]), gauss([0, 1, 3, 6, 12, 24, 50, 120])
    mu = mu[:, None]
    masses = np.outer(down, across) * stats.norm.pdf(y, mu, np.hypot(se, tau)).prod(axis=0)
    prior = REFERENCE
    if means:
        prior = {"mean": mixture(*((w, {"mean": m, "sd": sd}) for w, m, sd in means))} | half_normal(8)
        masses *= sum(w * stats.norm.pdf(mu, m, sd) for w, m, sd in means) * stats.halfnorm.pdf(tau, scale=8)
    masses /= masses.sum()
    own_share = tau**2 / (tau**2 + se**2)
    for found, centre, sd in zip(
        figures(units_of("normal", SCHOOLS, prior)), mu + own_share * (y - mu), se * np.sqrt(own_share), strict=True
    ):
        unit = stats.norm(centre, sd)
        assert_matches(found, lambda x, unit=unit: (masses * unit.cdf(x)).sum(), (masses * centre).sum())


def test_units_keep_their_order_and_one_with_no_trials_is_a_new_unit():
    data, ids = {"successes": [30, 0, 2, 30], "failures": [20, 0, 8, 20]}, ["z", 7, "a", "z"]
    answer = ask("hierarchical-binomial", prior=REFERENCE, data=data, ids=ids, include=["units"], quantity="new_unit")
    medians = answer["units"]["median"]
    assert answer["units"]["ids"] == ids
    assert medians[0] == medians[3] > medians[1] > medians[2]
    assert medians[1] == pytest.approx(answer["posterior"]["median"])


def test_earlier_and_repeated_units_count_toward_the_population():
    earlier = ask("hierarchical-poisson", prior=REFERENCE, data={"values": [9, 9, 1]})["posterior"]["params"]
    chained = units_of("poisson", {"values": [14, 0], "repeats": [1, 2]}, earlier)
    assert chained["ids"] is None
    assert figures(chained) == pytest.approx(figures(units_of("poisson", {"values": [14, 0, 0, 9, 9, 1]}))[:2])
    assert units_of("poisson", None, earlier)["median"] == []


def test_ids_must_pair_with_units():
    assert refused("hierarchical-poisson", prior=REFERENCE, data=DEER, ids=["a"])[0] == "#/ids"
    assert refused("gamma-poisson", prior={"name": "jeffreys"}, data={"values": [3]}, ids=["a"])[0] == "#/ids"
    assert refused("gamma-poisson", prior={"name": "jeffreys"}, data=DEER, include=["units"])[0] == "#/include/0"


def test_too_much_work_is_refused_with_a_way_out(monkeypatch):
    monkeypatch.setattr(limits, "EMPIRICAL_WORK", 10)
    pointer, detail = refused("hierarchical-poisson", prior=REFERENCE, data=DEER, include=["units"])
    assert (pointer, "`posterior.params` of the others" in detail) == ("#/include", True)


def test_a_files_units_are_summed_and_named():
    text = "site,k,n\nMoor,3,10\nFen,11,20\nMoor,2,15\nHeath,0,9\n"
    form = {"prior": REFERENCE, "columns": {"successes": "k", "trials": "n"}, "unit": "site", "level": LEVEL}
    typed = units_of("binomial", {"successes": [5, 11, 0], "trials": [25, 20, 9]}, ids=["Moor", "Fen", "Heath"])
    assert upload("hierarchical-binomial", text, include=["units"], **form).json()["units"] == typed
    frame = conjugate_api.table("hierarchical-binomial", text=text, include=["units"], **form).to_frame()
    assert (frame["id"].tolist(), frame["median"].tolist()) == (typed["ids"], typed["median"])


def test_a_frames_index_names_the_units_and_comes_back():
    schools = pd.DataFrame(SCHOOLS, index=list("HGFEDCBA"))
    answer = conjugate_api.update("hierarchical-normal", prior=REFERENCE, data=schools, include=["units"], level=LEVEL)
    assert answer["units"]["ids"] == list("HGFEDCBA")
    joined = schools.join(answer.to_frame())
    assert joined[["lower", "median", "upper", "mean"]].to_numpy() == pytest.approx(
        figures(units_of("normal", SCHOOLS))
    )
