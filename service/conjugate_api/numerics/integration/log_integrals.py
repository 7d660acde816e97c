"""Many integrals at once, each on its own adaptive Gauss-Legendre panels, and all in logs so that none underflows.

A panel is quartered while the last terms of the Legendre series through its values, or that series' misses at the
panel's two ends, are more than a small share of the whole integral.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.numerics.integration.quadrature import NODES, ORDER, TO_SERIES, WEIGHTS

# Both ends are evaluated too, or a narrow peak could hide between two panels.
_PLACES = (1 + np.concatenate([NODES, [-1, 1]])) / 2
_AT_ENDS = TO_SERIES @ legendre.legvander([-1, 1], ORDER - 1).T
# This matrix turns a panel's values into its mean height, its series' last two terms, and how far the series misses
# each end.
_SUMS = np.block([[WEIGHTS[:, None] / 2, TO_SERIES[:, -2:], _AT_ENDS / 4], [np.zeros((2, 3)), -np.eye(2) / 4]])
_TOLERANCE = 3e-5  # Those terms and misses must be under this share. Gauss's rule errs by about its square.
_NOISE = 1e-10  # A huge log that varies by less than this share of itself shows only its rounding.
_ROUNDS = 22  # After this many quarterings a panel is 1e-13 of what it was, and its nodes are rounded.
_MOST_PANELS = 200_000  # An integrand that needs more panels in one round is rounding noise.
_CHUNK = 600  # This many panels are evaluated at a time, so that the temporaries stay in the processor's cache.
_LOG_ZERO = -1e300

LogIntegrand = Callable[[Indices, Array], Real]


def _on_panels(log_integrand: LogIntegrand, rows: Indices, starts: Array, widths: Array) -> Array:
    """The integrand's greatest and least log on each panel, and then its `_SUMS` over the greatest.

    The panels are one list for all rows, or one for each.
    """
    found, step = np.empty((rows.size, starts.shape[-1], 2 + _SUMS.shape[1])), 1 + _CHUNK // starts.shape[-1]
    for first in range(0, rows.size, step):
        run = slice(first, first + step)
        own = run if starts.ndim > 1 else slice(None)
        points = starts[own, ..., None] + widths[own, ..., None] * _PLACES
        logs = np.fmax(log_integrand(rows[run, None, None], points), _LOG_ZERO)
        found[run, :, 0] = tops = logs.max(axis=-1)
        found[run, :, 1], found[run, :, 2:] = logs.min(axis=-1), np.exp(logs - tops[..., None]) @ _SUMS
    return found.reshape(-1, found.shape[-1])


def log_integrals(log_integrand: LogIntegrand, count: int, edges: Array) -> Array:
    """log ∫ exp(log_integrand(row, t)) dt, for each of `count` rows, from the first edge to the last.

    `edges` is one ascending list, or one for each row. The rows and the points that the integrand gets broadcast
    against each other. It may be far narrower than a panel, since its highest node leads to its peak.
    """
    rows, starts, widths = np.arange(count), edges[..., :-1], np.diff(edges)
    totals = np.full(count, _LOG_ZERO)
    for _ in range(_ROUNDS):
        found = _on_panels(log_integrand, rows, starts, widths)
        tops, bottoms, sums, blank = found[:, 0], found[:, 1], found[:, 2:], np.zeros((rows.size, starts.shape[-1]))
        rows, starts, widths = rows.repeat(blank.shape[1]), (starts + blank).ravel(), (widths + blank).ravel()
        scales = tops + np.log(widths)
        unit = totals.copy()
        np.maximum.at(unit, rows, scales)
        factors, settled = np.exp(scales - unit[rows]), np.exp(totals - unit)
        masses, errors = factors * sums[:, 0], factors * abs(sums[:, 1:]).max(axis=1)
        whole = settled + np.bincount(rows, masses, count)
        rough = (errors > _TOLERANCE * whole[rows]) & (tops - bottoms > _NOISE * abs(tops))
        if not rough.any():
            break
        totals = np.fmax(unit + np.log(settled + np.bincount(rows, masses * ~rough, count)), _LOG_ZERO)
        rows, widths = rows[rough], widths[rough, None] / 4
        starts = starts[rough, None] + widths * np.arange(4)
        if starts.size > _MOST_PANELS:
            raise NumericalError("an integral did not converge")
    return np.asarray(unit + np.log(whole))
