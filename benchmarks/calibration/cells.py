"""The settings in which each family's default is tried: rare and common events, few and many units, unequal sizes, one
outlier, heavy censoring, and units of measure.

Each function here takes a generator, the truth and a size, and gives a request's `data` with the data's own estimate.
"""

from functools import partial

import numpy as np
from scipy import special

from benchmarks.calibration import arms
from benchmarks.calibration.sweep import Cell

JEFFREYS, REFERENCE = {"prior": {"name": "jeffreys"}}, {"prior": {"name": "reference"}}
B10 = {"quantity": "quantile", "at": 0.1}


def cells(family, draw, fields, settings):
    """`settings` maps a description to a truth, the two groups' sizes, and any keywords for `draw`."""
    return [
        Cell(family, setting, partial(draw, **(options[0] if options else {})), truth, sizes, fields)
        for setting, (truth, sizes, *options) in settings.items()
    ]


def of_values(family, values, estimate, fields, scales=True, **constants):
    """The usual settings, for a family of independent values."""

    def draw(rng, truth, n, outlier=False):
        drawn = values(rng, truth, n)
        drawn[0] *= 30 if outlier else 1
        return {"values": drawn, **constants}, estimate(drawn)

    settings = {"3 values": (1, (3, 3)), "300 values": (1, (300, 300)), "5 against 500": (1, (5, 500))}
    settings["one outlier in 30"] = 1, (30, 30), {"outlier": True}
    if scales:
        settings["in units of 1e-9"] = 1e9, (10, 10)
    return cells(family, draw, fields, settings)


def successes(rng, p, trials):
    return {"successes": (count := rng.binomial(trials, p)), "trials": trials}, count / trials


def runs_of_failures(rng, p, n):
    return {"values": (failures := rng.geometric(p, n) - 1)}, n / (n + failures.sum())


def labels(rng, p, n):
    counts = rng.multinomial(n, [p, (1 - p) / 2, (1 - p) / 2])
    return {"counts": dict(zip("abc", counts, strict=True))}, counts[0] / n


def events(rng, rate, exposure):
    return {"events": (count := rng.poisson(rate * exposure)), "exposure": exposure}, count / exposure


def censored(times, end):
    return {"values": np.minimum(times, end), "observed": times < end}


def exponential(rng, mean, n, failing=0.999):
    data = censored(rng.exponential(mean, n), -mean * np.log1p(-failing))
    return data, data["values"].sum() / data["observed"].sum()


def weibull(rng, b10, n, failing=0.999, shape=2.0, known=False):
    life = b10 / (-np.log(0.9)) ** (1 / shape)
    data = censored(life * rng.weibull(shape, n), life * (-np.log1p(-failing)) ** (1 / shape))
    # The data's own estimate takes the true shape, since a few failures give no steady estimate of that.
    own = (-np.log(0.9) * (data["values"] ** shape).sum() / data["observed"].sum()) ** (1 / shape)
    return data | ({"known_shape": shape} if known else {}), own


def lognormal(rng, b10, n, failing=0.999):
    """The logs have an sd of 1. The data's own estimate takes that as known, and goes by the middle failure."""
    median = b10 * np.exp(-special.ndtri(0.1))
    data = censored(median * rng.lognormal(0, 1, n), median * np.exp(special.ndtri(failing)))
    failed = data["values"][data["observed"]]
    if not failed.size:
        return data, np.nan
    return data, np.median(failed) * np.exp(special.ndtri(0.1) - special.ndtri(failed.size / n / 2))


def inspected(rng, b10, n, lifetimes, visits=None):
    """The visits are at these multiples of B10. With none, each unit has one, at an age of its own."""
    times = lifetimes(rng, b10, n, failing=1 - 1e-12)[0]["values"]
    ages = b10 * (np.tile(visits, (n, 1)) if visits else rng.lognormal(1, 0.8, (n, 1)))
    passed = ages < times[:, None]
    lower, upper = np.where(passed, ages, 0).max(axis=1), np.where(passed, np.inf, ages).min(axis=1)
    return {"lower": lower, "upper": [end if end < np.inf else None for end in upper.tolist()]}, np.quantile(times, 0.1)


def amounts(rng, median, n, detected):
    """This share of the amounts lies above the detection limit."""
    values, limit = median * rng.lognormal(0, 1, n), median * np.exp(-special.ndtri(detected))
    return {"lower": np.where(values > limit, values, 0), "upper": np.maximum(values, limit)}, np.median(values)


def visitors(rng, revenue, n, conversion=0.1):
    values = (rng.random(n) < conversion) * rng.gamma(2, revenue / conversion / 2, n)
    return {"values": values}, values.mean()


def experiment(rng, log_ratio, users, metric=arms.conversions, control=1, **options):
    """`control` is the control's size over the treatment's."""
    data = arms.experiments(rng, metric, np.exp(log_ratio), users, control * users, 1, **options)
    data = {name: column[0] for name, column in data.items()}
    return data, arms.plain_log_ratio(data)


def line(rng, slope, n, unit=1.0, outlier=False):
    x, noise = unit * rng.random(n), unit * slope * rng.normal(size=n)
    noise[0] *= 30 if outlier else 1
    return {"x": {"dose": x}, "y": slope * x + noise}, np.polyfit(x, slope * x + noise, 1)[0]


def unit_sizes(rng, n, size, unequal):
    return size * (rng.lognormal(-1, 1.4, n) if unequal else np.ones(n))


def binomial_units(rng, mean, n, trials=100, tau=0.5, unequal=False, outlier=False):
    rates = rng.beta(1 / (tau**2 * (1 - mean)), 1 / (tau**2 * mean), n)
    rates[0] = 0.6 if outlier else rates[0]
    sizes = np.ceil(unit_sizes(rng, n, trials, unequal))
    counts = rng.binomial(sizes.astype(int), rates)
    return {"successes": counts, "trials": sizes}, np.mean(counts / sizes)


def poisson_units(rng, mean, n, exposure=1.0, tau=0.5, unequal=False, outlier=False):
    rates, sizes = rng.gamma(tau**-2, mean * tau**2, n), unit_sizes(rng, n, exposure, unequal)
    rates[0] *= 10 if outlier else 1
    counts = rng.poisson(rates * sizes)
    return {"values": counts, "exposures": sizes}, np.mean(counts / sizes)


def studies(rng, mean, n, tau=1.0, unequal=False, outlier=False):
    errors = mean * unit_sizes(rng, n, 1.0, unequal)
    values = rng.normal(mean, np.hypot(tau * mean, errors))
    values[0] += 12 * mean if outlier else 0
    return {"values": values, "standard_errors": errors}, np.average(
        values, weights=1 / (errors**2 + (tau * mean) ** 2)
    )


def two_arms(rng, ratio, n, odds, events=30.0, tau=0.5, control_share=1.0):
    """A typical control arm of 200 expects this many events. The data's own estimate pools the arms."""
    baselines, sizes = events / 200 * rng.lognormal(0, 0.5, n), np.full((2, n), [[200], [int(200 * control_share)]])
    rates = baselines * [ratio * rng.lognormal(0, tau, n), np.ones(n)]
    counts = rng.binomial(sizes, rates / (1 + rates)) if odds else rng.poisson(sizes * rates)
    names = ("successes", "trials") if odds else ("events", "exposure")
    data = dict(
        zip((*names, *(f"control_{name}" for name in names)), (counts[0], sizes[0], counts[1], sizes[1]), strict=True)
    )
    treated, control = counts.sum(axis=1) / (sizes - odds * counts).sum(axis=1)
    return data, treated / control if treated and control else np.nan


RARE_AND_COMMON = {
    "rare: 1 expected": (1e-3, (1000, 1000)),
    "rare: 5 expected": (1e-3, (5000, 5000)),
    "common": (0.3, (500, 500)),
    "10 trials": (0.3, (10, 10)),
    "1,000 against 99,000, rare": (1e-4, (1000, 99_000)),
}
CENSORING = {
    "3 failures": (1, (3, 3)),
    "300 failures": (1, (300, 300)),
    "5 against 500": (1, (5, 500)),
    "10 failures in 50": (1, (50, 50), {"failing": 0.2}),
    "6 failures in 1,700": (1, (1700, 1700), {"failing": 6 / 1700}),
    "in units of 1e-9": (1e9, (10, 10)),
}
INSPECTIONS = {
    "30 units, inspected 4 times": (1, (30, 30), {"visits": (1, 2, 3, 4)}),
    "about 6 failures in 60, inspected 3 times": (1, (60, 60), {"visits": (0.5, 0.75, 1)}),
    "40 units, each inspected once": (1, (40, 40)),
}
UNITS = {
    "3 units": ((3, 3), {}),
    "8 units": ((8, 8), {}),
    "100 units": ((100, 100), {}),
    "no spread": ((8, 8), {"tau": 1e-3}),
    "patchy": ((20, 20), {"tau": 3.0}),
    "unequal units": ((12, 12), {"unequal": True}),
    "4 against 80 units": ((4, 80), {}),
    "one outlier in 20": ((20, 20), {"outlier": True}),
}

TWO_ARMS = {
    "3 units": (0.5, (3, 3), {"tau": 1.0}),
    "4 against 30 units": (0.5, (4, 30)),
    "rare: most cells empty": (0.5, (8, 8), {"events": 0.5}),
    "rare: often no treated event": (0.05, (5, 5), {"events": 2}),
    "rare, with controls 5 times as large": (1.0, (10, 10), {"events": 0.2, "control_share": 5}),
}


def of_units(truth, further):
    return {setting: (truth, *rest) for setting, rest in UNITS.items()} | further


CELLS = [
    *cells("beta-binomial", successes, JEFFREYS, RARE_AND_COMMON),
    *cells("dirichlet-multinomial", labels, JEFFREYS | {"quantity": "a"}, RARE_AND_COMMON),
    *cells("gamma-poisson", events, JEFFREYS, RARE_AND_COMMON | {"in units of 1e-9": (1e-9, (1e10, 1e10))}),
    *cells(
        "beta-negative-binomial",
        runs_of_failures,
        JEFFREYS,
        {"rare: 2 runs": (1e-3, (2, 2)), "common: 3 runs": (0.4, (3, 3)), "5 against 500": (0.1, (5, 500))},
    ),
    *of_values("normal", lambda rng, mean, n: rng.normal(mean, mean, n), np.mean, REFERENCE),
    *of_values("normal-known-variance", lambda rng, mean, n: rng.normal(mean, 1, n), np.mean, JEFFREYS, known_sd=1),
    *of_values(
        "normal-known-mean",
        lambda rng, variance, n: rng.normal(0, variance**0.5, n),
        lambda values: np.mean(values**2),
        JEFFREYS,
        known_mean=0,
    ),
    *of_values(
        "lognormal",
        lambda rng, median, n: median * rng.lognormal(0, 1, n),
        lambda values: np.exp(np.log(values).mean()),
        REFERENCE | {"quantity": "median"},
    ),
    *of_values(
        "gamma-known-shape",
        lambda rng, mean, n: rng.gamma(2, mean / 2, n),
        np.mean,
        JEFFREYS | {"quantity": "mean"},
        known_shape=2,
    ),
    *of_values(
        "inverse-gamma-known-shape",
        lambda rng, scale, n: scale / rng.gamma(2, 1, n),
        lambda values: 2 / np.mean(1 / values),
        JEFFREYS,
        known_shape=2,
    ),
    *of_values(
        "pareto-known-minimum",
        lambda rng, index, n: 1 + rng.pareto(index, n),
        lambda values: 1 / np.log(values).mean(),
        JEFFREYS,
        scales=False,
        known_minimum=1,
    ),
    *of_values("uniform", lambda rng, bound, n: rng.uniform(0, bound, n), np.max, JEFFREYS),
    *cells("gamma-exponential", exponential, JEFFREYS | {"quantity": "mean_time"}, CENSORING),
    *cells("weibull-known-shape", partial(weibull, known=True), JEFFREYS | B10, CENSORING),
    *cells("weibull", weibull, REFERENCE | B10, CENSORING),
    *cells("weibull", partial(inspected, lifetimes=weibull), REFERENCE | B10, INSPECTIONS),
    *cells("lognormal-censored", lognormal, REFERENCE | B10, CENSORING),
    *cells("lognormal-censored", partial(inspected, lifetimes=lognormal), REFERENCE | B10, INSPECTIONS),
    *cells(
        "lognormal-censored",
        amounts,
        REFERENCE | {"quantity": "median"},
        {
            "half of 12 detected": (1, (12, 12), {"detected": 0.5}),
            "a fifth of 30 detected": (1, (30, 30), {"detected": 0.2}),
        },
    ),
    *cells(
        "revenue",
        visitors,
        {"prior": {"conversion": {"name": "jeffreys"}, "spend": {"name": "jeffreys"}}},
        {
            "5 orders": (1, (50, 50)),
            "15 orders": (1, (1500, 1500), {"conversion": 0.01}),
            "15 against 500 orders": (1, (150, 5000)),
            "in units of 1e-9": (1e9, (500, 500)),
        },
    ),
    *cells(
        "lift",
        experiment,
        JEFFREYS | {"quantity": "log_ratio"},
        {
            "25 conversions an arm": (0.1, (500, 500)),
            "25 against 225 conversions": (0.1, (500, 500), {"control": 9}),
            "skewed revenue, 150 orders an arm": (0.1, (1500, 1500), {"metric": arms.revenue}),
            "skewed revenue, 9 to 1": (0.1, (2000, 2000), {"metric": arms.revenue, "control": 9}),
            "in units of 1e-9": (0.1, (1500, 1500), {"metric": arms.revenue, "unit": 1e9}),
            "CUPED": (0.1, (300, 300), {"metric": arms.with_covariate}),
            "clicks per view": (0.1, (500, 500), {"metric": arms.clicks_per_view}),
        },
    ),
    *cells(
        "linear-regression",
        line,
        REFERENCE | {"quantity": "dose"},
        {
            "4 rows": (1, (4, 4)),
            "6 against 500": (1, (6, 500)),
            "one outlier in 30": (1, (30, 30), {"outlier": True}),
            "in units of 1e-9": (1, (10, 10), {"unit": 1e9}),
        },
    ),
    *cells(
        "hierarchical-binomial",
        binomial_units,
        REFERENCE,
        of_units(
            0.1,
            {
                "rare: 3 events in 20 units": (1e-3, (20, 20), {"trials": 150}),
                "rare and patchy": (5e-3, (20, 20), {"trials": 150, "tau": 3.0}),
                "2 trials a unit": (0.3, (60, 60), {"trials": 2, "tau": 1.0}),
            },
        ),
    ),
    *cells(
        "hierarchical-poisson",
        poisson_units,
        REFERENCE,
        of_units(
            5.0,
            {
                "rare: 2 events in 20 units": (0.1, (20, 20)),
                "rare and patchy": (0.6, (20, 20), {"tau": 3.0}),
                "counts of thousands, in units of 1e-9": (1e-6, (8, 8), {"exposure": 3e9, "tau": 0.1}),
            },
        ),
    ),
    *cells("hierarchical-normal", studies, REFERENCE, of_units(1.0, {"in units of 1e-9": (1e9, (8, 8))})),
    *cells("hierarchical-odds-ratio", partial(two_arms, odds=True), REFERENCE, TWO_ARMS),
    *cells("hierarchical-rate-ratio", partial(two_arms, odds=False), REFERENCE, TWO_ARMS),
]
