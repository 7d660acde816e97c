"""Every operation of every family, small and large: `python -m benchmarks.wide [WORD]`."""

import io
import itertools
import json
import sys
from statistics import median

import httpx
import numpy as np
import xlsxwriter

from benchmarks.headline import compare, counts, rng, update
from benchmarks.load import duration, encode, seconds_each, table
from conjugate_api.families import FAMILIES
from conjugate_api.operations.catalogue import OPERATIONS
from tests.calls import ROUTES, mixture
from tests.servers import serve

MIXTURE = mixture((0.5, {"alpha": 4, "beta": 16}), (0.3, {"alpha": 20, "beta": 50}), (0.2, {"alpha": 1, "beta": 1}))
RULE = {"direction": "above", "threshold": 0.25, "probability": 0.99}
SITES = {"prior": {"name": "jeffreys"}, "columns": {"values": "count", "exposures": "area"}, "group_by": "site"}
GAMMA, VAGUE = {"shape": 2, "rate": 3}, {"shape": 0.001, "rate": 0.001}


def request_to(route, body):
    if "/table" not in route:
        return encode(f"/v1/{route}", body)
    fields = {
        name: ("f" if name == "file" else None, value if isinstance(value, str | bytes) else json.dumps(value))
        for name, value in body.items()
    }
    form = httpx.Request("POST", "http://localhost", files=fields)
    return encode(f"/v1/{route}", form.read(), form.headers["content-type"])


def site_rows(rows, sites=200):
    area = rng.uniform(1, 9, rows).round(2)
    return [
        ("site", "count", "area"),
        *zip(
            (f"site {row % sites}" for row in range(rows)), rng.poisson(2 * area).tolist(), area.tolist(), strict=True
        ),
    ]


def csv_file(rows, sites=200):
    return "\n".join(",".join(map(str, row)) for row in site_rows(rows, sites))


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
        "prior": {"name": "reference"},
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
    return {"prior": {"name": "reference"}, "data": data}


def column(make):
    return make(size=100_000).round(3).tolist()


BETA = "beta-binomial"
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
    "update with web-scale counts": (f"{BETA}/update", lambda: update() | {"data": web_scale()}),
    "update on a vague prior": ("gamma-poisson/update", lambda: {"prior": VAGUE, "data": events()}),
    "update with 1,000,000 raw counts": (
        "gamma-poisson/update",
        lambda: {"prior": GAMMA, "data": {"values": rng.poisson(4, 10**6).tolist()}},
    ),
    "update with 200 terms, 2,000 rows": ("linear-regression/update", lambda: regression(200, 2000)),
    "weibull, 1,000 lifetimes": ("weibull/update", lambda: lifetimes(1000)),
    "weibull, 10,000 lifetimes": ("weibull/update", lambda: lifetimes(10_000)),
    "weibull, B10 life from 20": ("weibull/update", lambda: lifetimes(20) | {"quantity": "quantile", "at": 0.1}),
    **{
        f"hierarchical, {units:,} units": (
            "hierarchical-binomial/update",
            lambda units=units: {"prior": {"name": "reference"}, "data": counts(units)},
        )
        for units in (8, 10**4, 10**5)
    },
    "compare 3 groups": (f"{BETA}/compare", compare),
    "compare 20 groups": (f"{BETA}/compare", lambda: arms(20)),
    "compare 100 groups": (f"{BETA}/compare", lambda: arms(100)),
    "compare 20 groups with a control": (f"{BETA}/compare", lambda: arms(20) | {"control": "0"}),
    "compare 100 groups with a control": (f"{BETA}/compare", lambda: arms(100) | {"control": "0"}),
    "compare 3 mixtures with a control": (f"{BETA}/compare", lambda: compare() | {"prior": MIXTURE, "control": "A"}),
    "compare/plot of 100 groups": (f"{BETA}/compare/plot", lambda: arms(100)),
    "plot as SVG": (f"{BETA}/plot?format=svg", update),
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
    "batch of 100,000, fitted prior": (
        f"{BETA}/batch",
        lambda: {"prior": {"name": "empirical"}, "data": counts(10**5)},
    ),
    "batch of 100,000, mixture": (f"{BETA}/batch", lambda: {"prior": MIXTURE, "data": counts(10**5)}),
    "batch of 10,000, predicted": (
        f"{BETA}/batch",
        lambda: update() | {"data": counts(10**4), "predict": {"trials": 100}},
    ),
    "series of 100,000, forgetting": (
        f"{BETA}/series",
        lambda: update() | {"data": counts(10**5), "forget": {"keep": 0.9, "toward": {"name": "uniform"}}},
    ),
    "series of 5,000, changes": (
        "gamma-poisson/series",
        lambda: {
            "prior": GAMMA,
            "data": {"events": rng.poisson(5, 5000).tolist(), "exposure": 7},
            "changes": {"probability": 0.01},
        },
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
        lambda: {
            "prior": {"name": "reference"},
            "data": {"n": counts(10**5)["trials"], "mean": column(rng.normal), "sd": 2},
        },
    ),
    "table of 1,000,000 CSV rows": ("gamma-poisson/table", lambda: SITES | {"file": csv_file(10**6)}),
    "table of 100,000 rows, semicolons": (
        "gamma-poisson/table",
        lambda: SITES | {"file": csv_file(10**5).replace(",", ";").replace(".", ",")},
    ),
    "table of 100,000 xlsx rows": ("gamma-poisson/table", lambda: SITES | {"file": xlsx_file(10**5)}),
    "table of 100,000 groups, to CSV": (
        "gamma-poisson/table?format=csv",
        lambda: SITES | {"file": csv_file(10**5, 10**5)},
    ),
    "table of 200 groups, to PNG": ("gamma-poisson/table?format=png", lambda: SITES | {"file": csv_file(2000)}),
}


def timed(server, route, make, seconds=0.1):
    first = request_to(route, make())
    requests = itertools.cycle([first, *(request_to(route, make()) for _ in range(min(200, 200_000 // len(first))))])
    seconds_each(server, requests, 0)
    return median(seconds_each(server, requests, seconds) for _ in range(3))


def by_family(server, name):
    """Each operation's first example. An update gets plain summary data and one threshold."""
    family, times = FAMILIES[name], []
    for path, operation in OPERATIONS.items():
        if (name, path) in ROUTES:
            body = next(iter(operation.examples(family).values()))
            if path == "update":
                body = {"prior": body["prior"], "data": next(iter(family.example_groups.values())), "thresholds": [0.1]}
            seconds = timed(server, f"{name}/{path}", body.copy, 0.15 if path == "update" else 0.02)
            times.append(f"{1e3 * seconds:.3g}")
        else:
            times.append("")
    return name, *times


def main(wanted=""):
    with serve(job_processes=1) as server:
        if wanted in "families":
            table(["Family (ms)", *OPERATIONS], (by_family(server, name) for name in FAMILIES))
        table(
            ["Request", "Time"],
            ((name, duration(timed(server, *case))) for name, case in CASES.items() if wanted in name),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
