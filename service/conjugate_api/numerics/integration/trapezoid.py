"""The trapezoid rule for a column of smooth peaks.

    ∫ f(u) du ≈ Σ f(u_k) · du/dk,    u_k = place + bend · sinh(k · step)

On the whole line its error is the Fourier transform of f at the frequency of the nodes, and falls exponentially with
the step (Trefethen and Weideman 2014, "The exponentially convergent trapezoidal rule").
"""

from typing import NamedTuple

import numpy as np

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.numerics.peaks import LogDensities, Peaks

# The nodes can measure the transform at 0.45 of their frequency, where it is about the square root of the error. At
# exactly a half they could measure only its real part, which may vanish by chance.
PHASE_STEP = 0.9 * np.pi
_WAVE = np.exp(1j * PHASE_STEP * np.arange(20))
_TOLERANCE = 2e-4  # With a measure under this, the error is about 4e-8 of the integral.
_LONG = 60.0  # A peak that reaches further may drop steeply between two nodes, and then its error is not squared.
_MOST_HALVINGS = 6  # Whatever the check still finds after this many is rounding.
_TWO_BENDS_STEP = 0.17
_BLOCK = 6  # Nodes are evaluated this many to a row, so that work which depends on the row alone is shared.


class Nodes(NamedTuple):
    """The nodes of each row, one row after another."""

    row: Indices
    point: Array
    log_mass: Array


def reach(log_density: LogDensities, peaks: Peaks, depth: Real) -> Array:
    """Two columns: how far to the left and to the right of each peak the log density has surely fallen by the depth."""
    floor, sides = peaks.height - depth, np.array([-1.0, 1.0])
    distances = (1.1 * np.sqrt(2 * depth) * peaks.width)[:, None] * np.ones(2)
    rows = np.arange(floor.size)
    for attempt in range(40):
        logs = log_density(rows, peaks.place[rows, None] + sides * distances[rows])
        short = logs > floor[rows, None]
        # A tail that has fallen by some share of the depth is taken to go on as a straight line. It may instead be
        # level for many orders of magnitude, so the least growth rises with each attempt.
        growth = (peaks.height - floor)[rows, None] / np.fmax(peaks.height[rows, None] - logs, 0)
        distances[rows] *= np.where(short, growth.clip(1.2 ** (1 + attempt**2 // 4), 4.0 ** (1 + attempt)), 1)
        if not (rows := rows[short.any(axis=1)]).size:
            return distances
    raise NumericalError("a density's tail is too long")


def trapezoid_nodes(log_density: LogDensities, place: Array, distances: Array, spacing: Array, bend: Array) -> Nodes:
    """Nodes that lie `spacing` apart near the place, spread out geometrically beyond the bend, and reach the distances.

    A row's step is halved until its nodes pass the check.
    """
    rows, steps, ends = np.arange(place.size), spacing / bend, np.arcsinh(distances / bend[:, None])
    if not np.isfinite(ends / steps[:, None]).all():
        raise NumericalError("a density's tail is too long")
    tolerances, found = np.where(distances.max(axis=1) > _LONG, _TOLERANCE**2, _TOLERANCE), []
    for halvings in range(_MOST_HALVINGS + 1):
        left, right = (ends[rows] / steps[rows, None]).astype(np.intp).T
        counts = (left + right + _BLOCK) // _BLOCK * _BLOCK
        starts = counts.cumsum() - counts
        row, k = rows.repeat(counts), np.arange(counts.sum()) - (starts + left).repeat(counts)
        points = place[row] + bend[row] * np.sinh(k * steps[row])
        logs = log_density(row[::_BLOCK], points.reshape(-1, _BLOCK)).ravel()
        logs += np.log((bend * steps)[row] * np.cosh(k * steps[row]))
        masses = np.exp(logs - np.maximum.reduceat(logs, starts).repeat(counts))
        measure = abs(np.add.reduceat(masses * _WAVE[k % _WAVE.size], starts)) / np.add.reduceat(masses, starts)
        cut_off = masses[starts] + masses[starts + counts - 1]  # No finer step can make up for mass beyond the ends.
        rough = (measure > tolerances[rows] + cut_off) & (halvings < _MOST_HALVINGS)
        kept = ~rough.repeat(counts)
        found.append((row[kept], points[kept], logs[kept]))
        if not (rows := rows[rough]).size:
            break
        steps = steps / 2
    row, points, logs = map(np.concatenate, zip(*found, strict=True))
    order = row.argsort(kind="stable")
    return Nodes(row[order], points[order], logs[order])


class Bend(NamedTuple):
    """A place about which nodes crowd. They are about a sixth of `width` apart there, and spread out geometrically."""

    place: Real
    width: Real


def nodes_about_two_bends(low: float, high: float, first: Bend, second: Bend) -> tuple[Array, Array]:
    """A row of nodes from low to high for each of a column of second bends, and the logs of their weights.

    The nodes are even in t = asinh((u - place₁) / width₁) + asinh((u - place₂) / width₂). With p for the first of these
    terms, e^p solves a quadratic.
    """
    (place, width), (other_place, other_width) = first, (np.asarray(each)[:, None] for each in second)
    start, end = (np.arcsinh((u - place) / width) + np.arcsinh((u - other_place) / other_width) for u in (low, high))
    count = int(np.max(end - start) / _TWO_BENDS_STEP) + 2
    growth = np.exp(start + (end - start) * np.linspace(0, 1, count))
    gap, a, b = other_place - place, width + other_width / growth, width + other_width * growth
    root = np.sqrt(gap * gap + a * b) + abs(gap)
    own = np.where(gap > 0, root / a, b / root)  # This is e^p, and growth / own is the same for the second term.
    other = growth / own
    steps = (end - start) / (count - 1) / (2 / (width * (own + 1 / own)) + 2 / (other_width * (other + 1 / other)))
    return place + width * (own - 1 / own) / 2, np.log(steps)
