"""One prior for many rows, by maximum marginal likelihood."""

from collections.abc import Callable
from dataclasses import fields
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special
from scipy.optimize import minimize

from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.errors import require
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.numerics.elementwise import Array, Real

SAMPLE = 4000  # rows for the rough fit
CHUNK = 16_384  # rows at a time, so that the temporaries stay in the processor's cache
STEP = 1e-3  # of the finite differences: large enough that rounding does not swamp the curvature
_STENCIL = STEP * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1)])

# Priors by two free numbers: a shift from the pooled estimate, and the log of their worth as a share of all the rows.
Priors = Callable[[Real, Real], Any]


def beta_priors(rows: Binomial) -> Priors:
    total = np.sum(rows.size)
    pooled = np.log(max(np.sum(rows.successes), 0.5) / max(np.sum(rows.failures), 0.5))
    return lambda shift, worth: rows.prior_worth(special.expit(pooled + shift), total * np.exp(worth))


def gamma_priors(rows: Poisson) -> Priors:
    total, events = np.sum(rows.total), np.sum(rows.n)
    return lambda shift, worth: rows.prior_worth(max(events, 0.5) / total * np.exp(shift), total * np.exp(worth))


def normal_priors(rows: Gaussian) -> Priors:
    precisions = rows.standard_error**-2
    pooled, unit = np.average(rows.mean, weights=precisions), np.hypot(np.std(rows.mean), np.min(rows.standard_error))
    return lambda shift, worth: Normal(pooled + shift * unit, (np.sum(precisions) * np.exp(worth)) ** -0.5)


def fit_prior(likelihood: Any, priors_for: Callable[[Any], Priors]) -> tuple[Any, bool]:
    """The prior, and whether the rows show any spread. If they show none, it is worth all the rows together."""
    columns = np.broadcast_arrays(*(np.atleast_1d(getattr(likelihood, field.name)) for field in fields(likelihood)))
    rows = type(likelihood)(*columns)
    rows = rows[rows.has_data]
    count = len(rows.size)
    require(count > 1, "needs at least two rows with data to fit", "prior", "name")
    priors = priors_for(rows)

    def score(some: Any, point: Array) -> Real:
        prior, size = priors(*point), len(some.size)
        total = sum(some[start : start + CHUNK].log_evidence(prior).sum() for start in range(0, size, CHUNK))
        return total / size if prior.in_range and total == total else -np.inf

    # The score can have several peaks in the worth, so start from the best point of a grid.
    sample = rows[:: -(-count // SAMPLE)]
    starts = [np.array([0, worth]) for worth in np.arange(8.0, -50, -2) if priors(0, worth).in_range]
    require(bool(starts), "cannot be fitted to numbers this extreme", "prior", "name")
    for some in (sample, rows):
        scores = np.array([score(some, point) for point in starts[: None if some is sample else 14]])
        if (scores.max() - scores[0]) * len(some.size) > 1e-6 and np.ptp(some.best_fit) > 0:
            break
    else:
        return priors(0, min(starts[0][1], 0)), False
    rough = _maximise(lambda point: score(some, point), starts[int(scores.argmax())])
    best = rough if len(some.size) == count else _maximise(lambda point: score(rows, point), rough)
    return priors(*best), True


def _maximise(score: Callable[[Array], Real], start: Array) -> Array:
    """Newton's method in a trust region, with slopes and curvature from seven scores."""

    @lru_cache(maxsize=2)
    def local(x: float, y: float) -> tuple[Real, Real, Real]:
        here, east, west, north, south, rising, falling = values = -np.array(
            [score(point) for point in np.array([x, y]) + _STENCIL]
        )
        if not np.isfinite(values).all():
            return np.inf, np.zeros(2), np.eye(2)
        across, up = east + west - 2 * here, north + south - 2 * here
        twist = (rising + falling - 2 * here - across - up) / 2
        return (
            here,
            np.array([east - west, north - south]) / (2 * STEP),
            np.array([[across, twist], [twist, up]]) / STEP**2,
        )

    options: Any = {"gtol": 1e-8, "maxiter": 30, "max_trust_radius": 3}
    parts: Any = [lambda point, part=part: local(*point)[part] for part in range(3)]
    return np.asarray(minimize(parts[0], start, method="trust-exact", jac=parts[1], hess=parts[2], options=options).x)
