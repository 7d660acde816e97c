"""Series, change points and draws beside their yardsticks, over HTTP: `python -m benchmarks.series [WORD]`."""

import itertools
import sys
from statistics import median

import numpy as np

from benchmarks.headline import ROUNDS, counts, peer_server, rng
from benchmarks.load import duration, encode, seconds_each, table
from tests.calls import mixture
from tests.servers import serve

BETA, GAMMA = {"alpha": 2, "beta": 20}, {"shape": 2, "rate": 0.2}
NORMAL = {"mu": 0, "kappa": 0.1, "shape": 2, "scale": 2}
STEADY, JUMPS = np.ones(2000), np.repeat([1, 1.6, 0.8, 1.3, 0.6], 400)
FAMILIES = {
    "beta-binomial": (BETA, lambda levels: {"successes": rng.binomial(1000, 0.1 * levels).tolist(), "trials": 1000}),
    "gamma-poisson": (GAMMA, lambda levels: {"events": rng.poisson(10 * levels).tolist(), "exposure": 1}),
    "normal": (NORMAL, lambda levels: {"n": 1, "mean": rng.normal(3 * levels).round(4).tolist()}),
}


def contests():
    """Each is a name, and then our route and request, and the yardstick's. A route outside /v1 is the peer's."""
    for name, (prior, data) in FAMILIES.items():
        request, route = {"prior": prior, "data": data(np.ones(100_000))}, f"/v1/{name}/series"
        fading = request | {"forget": {"keep": 0.95, "toward": prior}}
        yield f"100,000 steps that forget, {name} / a batch", (route, fading), (f"/v1/{name}/batch", request)
        for kind, levels in (("no change", STEADY), ("4 changes", JUMPS)):
            request = {"prior": prior, "data": data(levels), "changes": {"probability": 0.01}}
            yield f"2,000 steps with {kind}, {name} / fast-bocpd", (route, request), (f"/changes/{name}", request)
    for trials in (50, 100_000):  # the surprise has other methods for few and for many successes
        request = {"prior": BETA, "data": {"successes": rng.binomial(trials, 0.1, 100_000).tolist(), "trials": trials}}
        fading = "/v1/beta-binomial/series", request | {"forget": {"keep": 0.95, "toward": BETA}}
        yield f"100,000 steps that forget, {trials:,} trials / a batch", fading, ("/v1/beta-binomial/batch", request)
    route, request = "/v1/beta-binomial/batch", {"prior": BETA, "data": counts(10_000)}
    drawn = request | {"draws": {"n": 1, "seed": 1}}
    yield "10,000 draws alone / a batch", (route, drawn | {"summaries": False}), (route, request)
    yield "10,000 draws with summaries / a batch", (route, drawn), (route, request)
    request = {"prior": BETA, "data": counts(100_000)}
    robust = request | {"prior": mixture((0.8, BETA), (0.2, {"name": "uniform"}))}
    yield "100,000 mixtures of two / a batch", (route, robust), (route, request)


def contest(ours, peer, name, *sides):
    sides = [
        (ours if route.startswith("/v1") else peer, itertools.repeat(encode(route, body))) for route, body in sides
    ]
    _warm_up, *rounds = ([seconds_each(*side, 0.2) for side in sides] for _ in range(ROUNDS + 1))
    mine, yardstick = map(median, zip(*rounds, strict=True))
    return name, duration(mine), duration(yardstick), f"{mine / yardstick:.2f}"


def main(wanted=""):
    with serve(job_processes=1) as ours, peer_server() as peer:
        table(
            ["Request / yardstick", "Time", "Yardstick", "Time / yardstick"],
            (contest(ours, peer, *each) for each in contests() if wanted in each[0]),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
