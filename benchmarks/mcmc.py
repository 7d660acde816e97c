"""Eight arms over HTTP, beside PyMC with nutpie: `make bench-mcmc`.

The peer is compiled once, and timed in its own process, with its four chains on every core. Both get the same data.
"""

import subprocess
import sys
from statistics import median

import numpy as np

from benchmarks.load import duration, encode, seconds_each
from tests.servers import ROOT, serve

ROUNDS, FITS = 5, 10
rng = np.random.default_rng(0)


def arms():
    trials = rng.integers(20, 140, 8)
    return {"successes": rng.binomial(trials, rng.beta(10, 30, 8)).tolist(), "trials": trials.tolist()}


if __name__ == "__main__":
    command = [sys.argv[1], str(ROOT / "benchmarks/mcmc_peer.py")]
    ours, theirs = [], []
    with serve() as server, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        for _ in range(1 + ROUNDS):  # the first round warms both up
            data = [arms() for _ in range(FITS)]
            for each in data:
                print(*each["successes"], *each["trials"], file=peer.stdin, flush=True)
            theirs.append(median(float(peer.stdout.readline()) for _ in data))
            bodies = ({"prior": {"name": "reference"}, "data": each} for each in data)
            requests = iter([encode("/v1/hierarchical-binomial/update", each) for each in bodies])
            ours.append(median(seconds_each(server, requests, 0) for _ in data))
    ours, theirs = median(ours[1:]), median(theirs[1:])
    print(f"conjugate-api {duration(ours)}; PyMC with nutpie {duration(theirs)}; ratio {theirs / ours:.1f}")
