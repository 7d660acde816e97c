"""Hierarchical models over HTTP, beside PyMC with nutpie: `make bench-mcmc`.

The peer is compiled once, and timed in its own process, with its four chains on every core. Both get the same data and
the same prior, and their medians must agree.
"""

import json
import subprocess
import sys
from statistics import median

import numpy as np
from scipy.special import expit, logit

import conjugate_api
from benchmarks.load import duration, encode, seconds_each, table
from tests.servers import ROOT, serve

ROUNDS, FITS = 5, 10
REFERENCE = {"name": "reference"}
AGREEMENT = 0.02  # The medians typically differ by less than this share of the interval's width.
rng = np.random.default_rng(0)


def arms():
    trials = rng.integers(20, 140, 8)
    return {"successes": rng.binomial(trials, rng.beta(10, 30, 8)), "trials": trials}


def vaccine_trials():
    """Thirteen trials, with 100 to 90,000 people and a handful to hundreds of cases in each arm."""
    trials = np.exp(rng.uniform(np.log(100), np.log(90_000), 13)).astype(int)
    risks = np.minimum(rng.lognormal(0, 0.7, 13) * 0.8 / np.sqrt(trials), 0.3)
    treated = expit(logit(risks) + rng.normal(-0.7, 0.6, 13))
    return {
        "successes": rng.binomial(trials, treated),
        "trials": trials,
        "control_successes": rng.binomial(trials, risks),
        "control_trials": trials,
    }


def vaccine_trials_as_rates():
    return dict(
        zip(("events", "exposure", "control_events", "control_exposure"), vaccine_trials().values(), strict=True)
    )


def race(server, family, draw):
    """The seconds that a fit takes us, and the peer."""
    command = [sys.argv[1], str(ROOT / "benchmarks/mcmc_peer.py"), family]
    ours, theirs, gaps = [], [], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        for _ in range(1 + ROUNDS):  # The first round warms both up.
            data = [{name: column.tolist() for name, column in draw().items()} for _ in range(FITS)]
            for each in data:
                print(json.dumps(each), file=peer.stdin, flush=True)
            seconds, medians = zip(*(map(float, peer.stdout.readline().split()) for _ in data), strict=True)
            theirs.append(median(seconds))
            requests = iter([encode(f"/v1/{family}/update", {"prior": REFERENCE, "data": each}) for each in data])
            ours.append(median(seconds_each(server, requests, 0) for _ in data))
            gaps += [gap(family, each, sampled) for each, sampled in zip(data, medians, strict=True)]
    assert median(gaps) < AGREEMENT, f"the two sides fit different models for {family}"
    return median(ours[1:]), median(theirs[1:])


def gap(family, data, sampled):
    posterior = conjugate_api.update(family, prior=REFERENCE, data=data)["posterior"]
    return abs(posterior["median"] - sampled) / (posterior["interval"]["upper"] - posterior["interval"]["lower"])


MODELS = {
    "Eight arms": ("hierarchical-binomial", arms),
    "Thirteen trials, odds ratio": ("hierarchical-odds-ratio", vaccine_trials),
    "Thirteen trials, rate ratio": ("hierarchical-rate-ratio", vaccine_trials_as_rates),
}

if __name__ == "__main__":
    with serve() as server:
        times = {title: race(server, *model) for title, model in MODELS.items()}
    rows = (
        [title, duration(ours), duration(theirs), f"{theirs / ours:.1f}"] for title, (ours, theirs) in times.items()
    )
    table(["Model", "conjugate-api", "PyMC with nutpie", "Ratio"], rows)
