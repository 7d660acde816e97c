"""Writes values.json: `python -m tests.reference.generate [POINTS SEED FILE]`.

A row is [parameters, x, P(X ≤ x), P(X > x), log density]. The service only suggests where x is worth testing.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from tests.reference import exact
from tests.reference.errors import DISTRIBUTIONS, VALUES


def shape(rng):
    """Whole and round numbers take other paths through SciPy than random ones do."""
    value = 10 ** rng.uniform(-3, rng.choice([2, 6, 12]))
    return float(
        rng.choice(
            [value, value, np.ceil(value), float(f"{value:.0e}"), rng.choice([0.001, 0.5, 1, 2, 10, 39, 1000, 1e9])]
        )
    )


def scale(rng):
    return 2.0 ** int(rng.integers(-30, 30))


def shapes(rng):
    first = shape(rng)
    return [first, first if rng.random() < 0.1 else shape(rng)]


PARAMETERS = {
    "beta": shapes,
    "gamma": lambda rng: [shape(rng), scale(rng)],
    "inverse_gamma": lambda rng: [shape(rng), scale(rng)],
    "normal": lambda rng: [rng.normal(), scale(rng) ** 0.25],
    "student_t": lambda rng: [2 * shape(rng), 0.0, scale(rng)],
    "pareto": lambda rng: [scale(rng), shape(rng)],
    "gamma_ratio": lambda rng: [min(shape(rng), 1e6), shape(rng), scale(rng)],
    "negative_binomial": lambda rng: [shape(rng), scale(rng), scale(rng) ** 0.3],
    "beta_binomial": lambda rng: [float(int(10 ** rng.uniform(0, 3.7))), *shapes(rng)],
    "beta_negative_binomial": lambda rng: [float(int(10 ** rng.uniform(0, 2.5))), *shapes(rng)],
}


def row(name, seed):
    rng = np.random.default_rng(seed)
    while True:
        parameters = PARAMETERS[name](rng)
        distribution = DISTRIBUTIONS[name](*np.array(parameters))
        tail = np.float64(
            rng.choice([0.025, rng.uniform(0.01, 0.49), 10 ** rng.uniform(-12, -2), 10 ** rng.uniform(-100, -12)])
        )
        with np.errstate(all="ignore"):
            x = float(distribution.inverse(*[tail, 1 - tail][:: rng.choice([1, -1])]))
        low, high = distribution.support
        if (low <= x < min(high, 1e15)) if distribution.discrete else (low < x < high and 1e-300 < abs(x) < 1e300):
            below, above, log_density = map(float, getattr(exact, name)(*parameters, x))
            if min(below, above) > 1e-100:
                return [parameters, x, below, above, log_density]


def main(points="150", seed="1", file=VALUES):
    with ProcessPoolExecutor() as pool:
        seeds = [[int(seed), index] for index in range(int(points))]
        rows = {name: list(pool.map(row, [name] * len(seeds), seeds)) for name in PARAMETERS}
    Path(file).write_text(json.dumps(rows).replace("], [[", "],\n[[") + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
