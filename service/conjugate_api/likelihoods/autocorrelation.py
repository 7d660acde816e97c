"""Whether a regression's residuals run together over time, which makes a chance trend look sure.

The statistic is Durbin and Watson's (1950), d = Σ (eᵢ - eᵢ₋₁)² / Σ eᵢ². Its tail is that of the beta distribution on
(0, 4) with d's exact mean and variance for these predictors (Durbin and Watson 1971).
"""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import special

from conjugate_api.likelihoods.checks import Check, worst_of
from conjugate_api.numerics.elementwise import Array, Indices

MOST_ORDERS = 3  # each is a further test, which costs the others some power
WANDERING = 0.95  # a correlation that may be this high cannot be told from a random walk's


def autocorrelation(residuals: Array, basis: Array, x: Mapping[str, Array], y: Array) -> Iterator[Check]:
    """`basis` has orthonormal columns that span the model's terms. There is no check if nothing orders the rows."""
    orders = list(_time_orders(x, y))[:MOST_ORDERS]
    if orders:
        yield worst_of([_durbin_watson(residuals[order], basis[order], name) for name, order in orders])


def _time_orders(x: Mapping[str, Array], y: Array) -> Iterator[tuple[str, Indices | slice]]:
    """The order of the rows, and that of each other predictor that moves in even steps, as years do."""
    in_order = {name for name, column in x.items() if _is_sorted(column)}
    # Rows that were sorted by y have residuals that run together for that reason alone.
    if in_order or not _is_sorted(y):
        yield "the order sent", slice(None)
    for name in sorted(x.keys() - in_order):
        steps = np.diff(np.sort(x[name]))
        if steps.min() > 0 and 2 * np.count_nonzero(steps < 1.2 * steps.min()) > steps.size:
            yield f"order of {name}", x[name].argsort()


def _is_sorted(column: Array) -> bool:
    steps = column[1:] - column[:-1]
    return bool(steps.min() >= 0 or steps.max() <= 0)


def _durbin_watson(residuals: Array, basis: Array, order: str) -> Check:
    (n, terms), steps = basis.shape, residuals[1:] - residuals[:-1]
    d, df = steps @ steps / (residuals @ residuals), n - terms
    # With D the matrix that takes differences, A = DᵀD and M = I - basis · basisᵀ, these are tr MA and tr (MA)².
    first = basis[1:] - basis[:-1]
    second, inner = first[1:] - first[:-1], first.T @ first
    trace = 2 * (n - 1) - inner.trace()
    bends = np.vdot(second, second) + first[0] @ first[0] + first[-1] @ first[-1]
    trace_of_square = 6 * n - 8 - 2 * bends + np.vdot(inner, inner)
    mean, variance = trace / df, 2 * (trace_of_square - trace**2 / df) / (df * (df + 2))
    size = mean * (4 - mean) / variance - 1
    p = special.betainc(size * mean / 4, size * (1 - mean / 4), d / 4)
    message = (
        f"With the rows in {order}, each residual follows the one before, so the coefficients' intervals are too "
        "narrow, and a trend may be chance. If a straight line misses a curve or a season, add a predictor for that. "
        f"Otherwise, in that order, {_remedy(float(1 - d / 2), df)}"
    )
    return Check("autocorrelation", "Durbin-Watson d", np.array([d]), np.array([p]), message)


def _remedy(correlation: float, df: int) -> str:
    """Cochrane and Orcutt's (1949) transformation. The estimate is biased low and uncertain, so it is raised."""
    correlation += (2 + 4 * correlation) / df + np.sqrt((1 - correlation**2) / df)
    if correlation >= WANDERING:
        return (
            "subtract the row before from each row of `y` and `x`, drop the first row, and set `intercept` to false. "
            "The slopes keep their meaning."
        )
    return (
        f"subtract {correlation:.2f} times the row before from each row of `y` and `x`, and drop the first row. "
        "The slopes keep their meaning."
    )
