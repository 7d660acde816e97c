"""Simulated experiments, as the sums that `lift` takes.

A metric takes a generator, the factor by which the arm multiplies it, and a shape of (experiments, users).
"""

import numpy as np


def sums(y, **second):
    """`second` is the `covariate` or the `denominator`."""
    found = {"n": np.full(len(y), y.shape[1]), "sum": y.sum(axis=1), "sum_squares": (y * y).sum(axis=1)}
    for name, x in second.items():
        found |= {f"{name}_sum": x.sum(axis=1), f"{name}_sum_squares": (x * x).sum(axis=1)}
        found["sum_products"] = (x * y).sum(axis=1)
    return found


def conversions(rng, factor, shape, rate=0.05):
    return {"successes": rng.binomial(shape[1], rate * factor, shape[0]), "trials": np.full(*shape)}


def revenue(rng, factor, shape, log_sd=1.0, unit=1.0):
    """One user in ten orders, and order values are lognormal."""
    spend, ordered = np.zeros(shape), rng.random(shape, np.float32) < 0.1
    spend[ordered] = unit * factor * rng.lognormal(3, log_sd, ordered.sum())
    return sums(spend)


def with_covariate(rng, factor, shape):
    """Each user's habit sets both their earlier and their present value, which correlate at about 0.8."""
    habit = rng.exponential(10, shape)
    return sums(factor * habit * rng.uniform(0.1, 1.9, shape), covariate=habit * rng.uniform(0.8, 1.2, shape))


def clicks_per_view(rng, factor, shape):
    """Users differ both in how much they view and in how readily they click."""
    views = rng.geometric(0.1, shape)
    return sums(rng.binomial(views, factor * rng.uniform(0, 0.5, shape) ** 2), denominator=views)


def experiments(rng, metric, ratio, users, control_users, count, **options):
    treatment = metric(rng, ratio, (count, users), **options)
    control = metric(rng, 1.0, (count, control_users), **options)
    return treatment | {f"control_{name}": column for name, column in control.items()}


def plain_log_ratio(data):
    """What the totals say, with no adjustment."""
    top = next(name for name in ("successes", "sum") if name in data)
    bottom = next(name for name in ("trials", "denominator_sum", "n") if name in data)
    return np.log(data[top] / data[bottom] * data[f"control_{bottom}"] / data[f"control_{top}"])
