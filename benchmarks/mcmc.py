"""Eight arms over HTTP, beside PyMC with nutpie: `python -m benchmarks.mcmc PEER_PYTHON`.

The peer has an environment of its own, from requirements/mcmc.txt. It is timed in its process, already compiled.
"""

import subprocess
import sys
from statistics import median

import numpy as np

from benchmarks.load import duration, encode, seconds_each
from tests.servers import ROOT, serve

ROUNDS = 5
rng = np.random.default_rng(0)


def arms():
    trials = rng.integers(20, 140, 8)
    return {"successes": rng.binomial(trials, rng.beta(10, 30, 8)).tolist(), "trials": trials.tolist()}


if __name__ == "__main__":
    command = [sys.argv[1], str(ROOT / "benchmarks/mcmc_peer.py")]
    ours, theirs = [], []
    with serve() as server, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        for _ in range(1 + ROUNDS):  # the first round warms both up
            data = [arms() for _ in range(200)]
            for each in data[:5]:
                print(*each["successes"], *each["trials"], file=peer.stdin, flush=True)
            theirs.append(np.mean([float(peer.stdout.readline()) for _ in range(5)]))
            bodies = [{"prior": {"name": "reference"}, "data": each} for each in data]
            requests = [encode("/v1/hierarchical-binomial/update", each) for each in bodies]
            ours.append(seconds_each(server, iter(requests), 1))
    ours, theirs = median(ours[1:]), median(theirs[1:])
    print(f"conjugate-api {duration(ours)}; PyMC with nutpie {duration(theirs)}; ratio {theirs / ours:.1f}")
