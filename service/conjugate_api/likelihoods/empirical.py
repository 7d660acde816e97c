"""One prior for many rows, by maximum marginal likelihood."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special
from scipy.optimize import minimize

from conjugate_api.distributions.normal import Normal
from conjugate_api.errors import require
from conjugate_api.likelihoods.binomial import Binomial
from conjugate_api.likelihoods.gamma import Poisson
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.numerics.elementwise import Real

SAMPLE = 4000  # rows for the rough fit
CHUNK = 16_384
STEP = 1e-3
_STENCIL = STEP * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1)])

# Priors by two free numbers: a shift from the pooled estimate, and the log of their worth as a share of all the rows.
Priors = Callable[[Real, Real], Any]


def beta_priors(rows: Binomial) -> Priors:
    total = rows.size.sum()
    pooled = np.log(max(rows.successes.sum(), 0.5) / max(rows.failures.sum(), 0.5))
    return lambda shift, worth: rows.prior_worth(special.expit(pooled + shift), total * np.exp(worth))


def gamma_priors(rows: Poisson) -> Priors:
    total, events = rows.total.sum(), rows.n.sum()
    return lambda shift, worth: rows.prior_worth(max(events, 0.5) / total * np.exp(shift), total * np.exp(worth))


def normal_priors(rows: Gaussian) -> Priors:
    precisions = rows.standard_error**-2
    pooled, unit = np.average(rows.mean, weights=precisions), np.hypot(rows.mean.std(), rows.standard_error.min())
    return lambda shift, worth: Normal(pooled + shift * unit, (precisions.sum() * np.exp(worth)) ** -0.5)


def fit_prior(likelihood: Any, priors_for: Callable[[Any], Priors]) -> tuple[Any, bool]:
    """The prior, and whether the rows show any spread. If they show none, it is worth all the rows together."""
    columns = np.broadcast_arrays(*(np.atleast_1d(getattr(likelihood, field.name)) for field in fields(likelihood)))
    rows = type(likelihood)(*columns)
    rows = _take(rows, rows.has_data)
    count = len(rows.size)
    require(count > 1, "needs at least two rows with data to fit", "prior", "name")
    priors = priors_for(rows)

    def score(some: Any, point: Real) -> Real:
        prior, size = priors(*point), len(some.size)
        total = sum(
            _take(some, slice(start, start + CHUNK)).log_evidence(prior).sum() for start in range(0, size, CHUNK)
        )
        return total / size if prior.in_range and total == total else -np.inf

    # The score can have several peaks in the worth, so climb from the best rung of a ladder.
    sample = _take(rows, slice(None, None, -(-count // SAMPLE)))
    ladder = [np.array([0, worth]) for worth in np.arange(8.0, -50, -2) if priors(0, worth).in_range]
    require(bool(ladder), "cannot be fitted to numbers this extreme", "prior", "name")
    for some in (sample, rows):
        scores = np.array([score(some, point) for point in ladder[: None if some is sample else 14]])
        if (scores.max() - scores[0]) * len(some.size) > 1e-6 and np.ptp(some.best_fit) > 0:
            break
    else:
        return priors(0, min(ladder[0][1], 0)), False
    rough = _climb(lambda point: score(some, point), ladder[int(scores.argmax())])
    best = rough if len(some.size) == count else _climb(lambda point: score(rows, point), rough)
    return priors(*best), True


def _take(rows: Any, index: Any) -> Any:
    return replace(rows, **{field.name: getattr(rows, field.name)[index] for field in fields(rows)})


def _climb(score: Callable[[Real], Real], start: Real) -> Real:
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

    options = {"gtol": 1e-8, "maxiter": 30, "max_trust_radius": 3}
    parts = [lambda point, part=part: local(*point)[part] for part in range(3)]
    return minimize(parts[0], start, method="trust-exact", jac=parts[1], hess=parts[2], options=options).x
