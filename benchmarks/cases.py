"""Requests of every kind, small and large. Each case is a route, and a function that makes a new request."""

import io

import numpy as np
import xlsxwriter

from benchmarks.headline import compare, counts, rng, update
from tests.calls import mixture

MIXTURE = mixture((0.5, {"alpha": 4, "beta": 16}), (0.3, {"alpha": 20, "beta": 50}), (0.2, {"alpha": 1, "beta": 1}))
RULE = {"direction": "above", "threshold": 0.25, "probability": 0.99}
SITES = {"prior": {"name": "jeffreys"}, "columns": {"values": "count", "exposures": "area"}, "group_by": "site"}
REFERENCE = {"name": "reference"}
EMPIRICAL = {"name": "empirical"}
SPENDING = {"conversion": {"name": "uniform"}, "spend": {"name": "jeffreys"}}
GAMMA, VAGUE = {"shape": 2, "rate": 3}, {"shape": 0.001, "rate": 0.001}


def site_rows(rows, sites=200):
    area = rng.uniform(1, 9, rows).round(2)
    return [
        ("site", "count", "area"),
        *zip(
            (f"site {row % sites}" for row in range(rows)), rng.poisson(2 * area).tolist(), area.tolist(), strict=True
        ),
    ]


def csv_file(rows, sites=200):
    return "\n".join(",".join(map(str, row)) for row in site_rows(rows, sites)).encode()


def xlsx_file(rows):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(site_rows(rows)):
            sheet.write_row(index, 0, row)
    return file.getvalue()


def arms(count):
    groups = {
        str(arm): {"data": {"successes": int(rng.binomial(9000, rng.uniform(0.04, 0.06))), "trials": 9000}}
        for arm in range(count)
    }
    return {"prior": {"name": "uniform"}, "groups": groups}


def regression(terms, rows):
    x = rng.normal(size=(terms, rows)).round(3)
    return {
        "prior": REFERENCE,
        "data": {
            "x": {f"x{i}": column.tolist() for i, column in enumerate(x)},
            "y": rng.normal(x.sum(axis=0)).tolist(),
        },
    }


def web_scale(rows=None):
    trials = np.round(10 ** rng.uniform(7, 11, rows))
    return {"successes": np.round(trials * rng.uniform(0.001, 0.1, rows)).tolist(), "trials": trials.tolist()}


def random_mixture(*names):
    """Two parts of any strength, and a vague one."""
    parts = [dict(zip(names, 10 ** rng.uniform(0.2, 2, 2), strict=True)) for _ in range(2)] + [dict.fromkeys(names, 1)]
    return mixture(*zip(rng.random(3), parts, strict=True))


def events():
    return {"events": int(rng.integers(99)), "exposure": 9}


def lifetimes(count):
    times = (1000 * rng.weibull(1.7, count)).round(2)
    data = {"values": np.minimum(times, 1500).tolist(), "observed": (times < 1500).astype(int).tolist()}
    return {"prior": REFERENCE, "data": data}


def inspected(count):
    """Each unit has its own schedule, so no two rows are alike."""
    times, gaps = 1000 * rng.weibull(1.7, count), rng.uniform(50, 300, count)
    lower = times // gaps * gaps
    return {"prior": REFERENCE, "data": {"lower": lower.tolist(), "upper": (lower + gaps).tolist()}}


def two_failures():
    return {"values": (1000 * rng.weibull(1.7, 2)).round(2).tolist()}


def alike(rows):
    """Units with no spread, which leave the population's shape most in doubt."""
    trials = rng.integers(20, 2000, rows)
    return {"successes": rng.binomial(trials, 0.2).tolist(), "trials": trials.tolist()}


def few_orders():
    return {"visitors": 100, "orders": int(rng.integers(1, 4)), "revenue": rng.uniform(50, 150), "known_shape": 1.5}


def sample(size):
    values = rng.lognormal(3, rng.uniform(0.3, 1.2), size).round(2).tolist()
    return {"prior": REFERENCE, "data": {"values": values}}


def orders():
    visitors = int(10 ** rng.uniform(3, 6))
    values = rng.gamma(rng.uniform(1, 3), 30, rng.binomial(visitors, 0.04))
    data = {"visitors": visitors, "orders": values.size, "revenue": values.sum(), "sum_squares": values @ values}
    return {"prior": SPENDING, "data": data}


def clustered_counts(units):
    exposures = rng.uniform(1, 9, units).round(2)
    return {"values": rng.poisson(exposures * rng.gamma(3, 1, units)).tolist(), "exposures": exposures.tolist()}


def estimates(units):
    errors = rng.uniform(0.1, 1, units).round(3)
    return {"values": rng.normal(0.3, np.hypot(errors, 0.4)).round(3).tolist(), "standard_errors": errors.tolist()}


def variables(count, rows):
    values = rng.normal(size=(count, rows)) + rng.normal(size=rows)
    names = [f"v{index}" for index in range(count)]
    prior = {"variables": names, "mu": [0] * count, "kappa": 1, "df": count + 2, "scale": np.eye(count).tolist()}
    return {"prior": prior, "data": {"values": dict(zip(names, values.round(3).tolist(), strict=True))}}


def categories(count):
    seen = {f"c{index}": int(rng.integers(500)) for index in range(count)}
    return {"prior": {"name": "uniform"}, "data": {"counts": seen}}


def two_groups(make, **options):
    return {"prior": REFERENCE, "groups": {name: {"data": make()} for name in "AB"}, "control": "A"} | options


def view(name):
    return {"figure": {"view": name}}


def column(make):
    return make(size=100_000).round(3).tolist()


BETA = "beta-binomial"
UNITS = {"hierarchical-binomial": counts, "hierarchical-poisson": clustered_counts, "hierarchical-normal": estimates}
FADING = {"forget": {"keep": 0.9, "toward": {"name": "uniform"}}}
CHANGES = {"changes": {"probability": 0.01}}
B10 = {"quantity": "quantile", "at": 0.1}
CASES = {
    "update": (f"{BETA}/update", update),
    "update with hdi": (f"{BETA}/update", lambda: update() | {"include": ["hdi"]}),
    "update with predict": (f"{BETA}/update", lambda: update() | {"predict": {"trials": 100}}),
    "update with a three-part mixture": (f"{BETA}/update", lambda: update() | {"prior": MIXTURE}),
    "update with random three-part mixtures": (
        f"{BETA}/update",
        lambda: update() | {"prior": random_mixture("alpha", "beta")},
    ),
    "update with random three-part mixtures, gamma": (
        "gamma-poisson/update",
        lambda: {"prior": random_mixture("shape", "rate"), "data": events(), "thresholds": [5]},
    ),
    "update with evidence, checks and explanation": (
        f"{BETA}/update",
        lambda: update() | {"include": ["evidence", "checks", "explanation"]},
    ),
    "update with curves": (f"{BETA}/update", lambda: update() | {"include": ["curves"]}),
    "update with 1,000 draws": (f"{BETA}/update", lambda: update() | {"draws": {"n": 1000, "seed": 1}}),
    "update from two quantiles": (
        f"{BETA}/update",
        lambda: update() | {"prior": {"quantiles": [{"p": 0.5, "value": 0.2}, {"p": 0.9, "value": 0.4}]}},
    ),
    "update from two quantiles, gamma": (
        "gamma-poisson/update",
        lambda: {"prior": {"quantiles": [{"p": 0.5, "value": 2}, {"p": 0.9, "value": 5}]}, "data": events()},
    ),
    "update with web-scale counts": (f"{BETA}/update", lambda: update() | {"data": web_scale()}),
    "update on a vague prior": ("gamma-poisson/update", lambda: {"prior": VAGUE, "data": events()}),
    "update with 1,000,000 raw counts": (
        "gamma-poisson/update",
        lambda: {"prior": GAMMA, "data": {"values": rng.poisson(4, 10**6).tolist()}},
    ),
    "update with 200 terms, 2,000 rows": ("linear-regression/update", lambda: regression(200, 2000)),
    "update that forgets": (f"{BETA}/update", lambda: update() | FADING),
    "update with 1,000 categories": ("dirichlet-multinomial/update", lambda: categories(1000)),
    "update with 50 variables, 2,000 rows": ("multivariate-normal/update", lambda: variables(50, 2000)),
    "update of revenue": ("revenue/update", orders),
    "weibull, 2 lifetimes": ("weibull/update", lambda: {"prior": REFERENCE, "data": two_failures()}),
    "weibull, 20 lifetimes": ("weibull/update", lambda: lifetimes(20)),
    "weibull, 1,000 lifetimes": ("weibull/update", lambda: lifetimes(1000)),
    "weibull, 10,000 lifetimes": ("weibull/update", lambda: lifetimes(10_000)),
    "weibull, 100 inspected": ("weibull/update", lambda: inspected(100)),
    "weibull, 1,000 inspected": ("weibull/update", lambda: inspected(1000)),
    "lognormal-censored, 100 lifetimes": ("lognormal-censored/update", lambda: lifetimes(100)),
    "lognormal-censored, 100 inspected": ("lognormal-censored/update", lambda: inspected(100)),
    "lognormal-censored, 1,000 inspected": ("lognormal-censored/update", lambda: inspected(1000)),
    "weibull, B10 life from 20": ("weibull/update", lambda: lifetimes(20) | B10),
    "weibull, reliability from 1,000": (
        "weibull/update",
        lambda: lifetimes(1000) | {"quantity": "share_above", "at": 500},
    ),
    "normal, a tolerance limit from 30": ("normal/update", lambda: sample(30) | {"quantity": "quantile", "at": 0.99}),
    "normal, the share over a limit from 10,000": (
        "normal/update",
        lambda: sample(10_000) | {"quantity": "share_above", "at": 60},
    ),
    "lognormal, the mean from 30": ("lognormal/update", lambda: sample(30) | {"quantity": "mean"}),
    **{
        f"{family}, {units:,} units": (
            f"{family}/update",
            lambda make=make, units=units: {"prior": REFERENCE, "data": make(units)},
        )
        for family, make in UNITS.items()
        for units in (8, 10**4, 10**5)
    },
    "hierarchical-binomial, a new unit's prior from 8": (
        "hierarchical-binomial/update",
        lambda: {"prior": REFERENCE, "data": counts(8), "quantity": "new_unit", "include": ["new_unit_prior"]},
    ),
    "hierarchical-poisson, no events under a vague prior": (
        "hierarchical-poisson/update",
        lambda: {"prior": {"mean": VAGUE}, "data": {"values": [0, 0, 0]}},
    ),
    "compare 3 groups": (f"{BETA}/compare", compare),
    "compare 20 groups": (f"{BETA}/compare", lambda: arms(20)),
    "compare 100 groups": (f"{BETA}/compare", lambda: arms(100)),
    "compare 20 groups with a control": (f"{BETA}/compare", lambda: arms(20) | {"control": "0"}),
    "compare 100 groups with a control": (f"{BETA}/compare", lambda: arms(100) | {"control": "0"}),
    "compare 3 mixtures with a control": (f"{BETA}/compare", lambda: compare() | {"prior": MIXTURE, "control": "A"}),
    "compare 2 lognormal means": (
        "lognormal/compare",
        lambda: two_groups(lambda: sample(400)["data"], quantity="mean"),
    ),
    "compare 2 B10 lives": ("weibull/compare", lambda: two_groups(lambda: lifetimes(50)["data"], **B10)),
    "compare 2 lives of two failures": (
        "weibull/compare",
        lambda: two_groups(two_failures, quantity="characteristic_life"),
    ),
    "compare 2 revenues of few orders": ("revenue/compare", lambda: two_groups(few_orders, prior=SPENDING)),
    "compare 2 groups of 200 units": (
        "hierarchical-poisson/compare",
        lambda: two_groups(lambda: clustered_counts(200)),
    ),
    "compare/plot of 100 groups": (f"{BETA}/compare/plot", lambda: arms(100)),
    "plot as SVG": (f"{BETA}/plot?format=svg", update),
    "plot of the predictive, 10,000 values": ("lognormal/plot", lambda: sample(10_000) | view("predictive")),
    "plot of survival, 1,000 lifetimes": ("weibull/plot", lambda: lifetimes(1000) | view("survival")),
    "plot of a regression, 2,000 rows": (
        "linear-regression/plot",
        lambda: regression(3, 2000) | {"quantity": "x0"} | view("regression"),
    ),
    "plot of 30 categories side by side": ("dirichlet-multinomial/plot", lambda: categories(30) | view("side_by_side")),
    "plot of shrinkage, 30 units": (
        "hierarchical-binomial/plot",
        lambda: {"prior": REFERENCE, "data": counts(30)} | view("shrinkage"),
    ),
    "plan up to 10,000": (
        f"{BETA}/plan",
        lambda: {"prior": update()["prior"], "rule": RULE, "target": 0.5, "max_size": 10_000},
    ),
    "plan up to 10,000 with a mixture": (
        f"{BETA}/plan",
        lambda: {"prior": MIXTURE, "rule": RULE, "target": 0.5, "max_size": 10_000},
    ),
    "batch of 100,000": (f"{BETA}/batch", lambda: update() | {"data": counts(10**5)}),
    "batch of 1,000,000": (f"{BETA}/batch", lambda: update() | {"data": counts(10**6)}),
    "batch of 100,000, web-scale": (f"{BETA}/batch", lambda: update() | {"data": web_scale(10**5)}),
    **{
        f"batch of {rows:,}, empirical{kind}": (
            f"{BETA}/batch",
            lambda make=make, rows=rows: {"prior": EMPIRICAL, "data": make(rows)},
        )
        for kind, make in (("", counts), (" with no spread", alike))
        for rows in (30, 1000, 10**5)
    },
    "batch of 100,000, mixture": (f"{BETA}/batch", lambda: {"prior": MIXTURE, "data": counts(10**5)}),
    "batch of 10,000, predicted": (
        f"{BETA}/batch",
        lambda: update() | {"data": counts(10**4), "predict": {"trials": 100}},
    ),
    "batch of 100,000, gamma": (
        "gamma-poisson/batch",
        lambda: {"prior": GAMMA, "data": {"events": counts(10**5)["successes"], "exposure": 7}},
    ),
    "batch of 100,000, known variance": (
        "normal-known-variance/batch",
        lambda: {"prior": {"mean": 0, "sd": 1}, "data": {"known_sd": 2, "n": 9, "mean": column(rng.normal)}},
    ),
    "batch of 100,000, normal": (
        "normal/batch",
        lambda: {"prior": REFERENCE, "data": {"n": counts(10**5)["trials"], "mean": column(rng.normal), "sd": 2}},
    ),
    "batch of 100 tolerance limits": (
        "normal/batch",
        lambda: {"prior": REFERENCE, "data": {"n": counts(100)["trials"], "mean": 48, "sd": 2}} | B10,
    ),
    "series of 30, forgetting": (f"{BETA}/series", lambda: update() | {"data": counts(30)} | FADING),
    "series of 30, changes": (f"{BETA}/series", lambda: update() | {"data": counts(30)} | CHANGES),
    "series of 5,000, changes": (
        "gamma-poisson/series",
        lambda: {"prior": GAMMA, "data": {"events": rng.poisson(5, 5000).tolist(), "exposure": 7}} | CHANGES,
    ),
    "series/plot of 10,000, forgetting": (f"{BETA}/series/plot", lambda: update() | {"data": counts(10**4)} | FADING),
    "table of 1,000,000 CSV rows": ("gamma-poisson/table", lambda: SITES | {"file": csv_file(10**6)}),
    "table of 100,000 rows, semicolons": (
        "gamma-poisson/table",
        lambda: SITES | {"file": csv_file(10**5).replace(b",", b";").replace(b".", b",")},
    ),
    "table of 100,000 xlsx rows": ("gamma-poisson/table", lambda: SITES | {"file": xlsx_file(10**5)}),
    "table of 100,000 groups, to CSV": (
        "gamma-poisson/table?format=csv",
        lambda: SITES | {"file": csv_file(10**5, 10**5)},
    ),
    "table of 200 groups, to PNG": ("gamma-poisson/table?format=png", lambda: SITES | {"file": csv_file(2000)}),
    "table of 10,000 rows, 5 groups compared": (
        "gamma-poisson/table",
        lambda: SITES | {"file": csv_file(10**4, 5), "compare": {"control": "site 0"}},
    ),
    "table of 400 units, 2 groups compared": (
        "hierarchical-poisson/table",
        lambda: SITES | {"file": csv_file(400, 2), "prior": REFERENCE, "compare": {"control": "site 0"}},
    ),
    "table of 200 steps, changes": (
        "gamma-poisson/table",
        lambda: SITES | {"file": csv_file(2000), "prior": GAMMA, "series": CHANGES},
    ),
}
