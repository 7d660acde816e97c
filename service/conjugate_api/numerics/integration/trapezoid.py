"""The trapezoid rule for a column of smooth peaks. On the whole line its error falls exponentially with the step."""

from typing import NamedTuple

import numpy as np

from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.numerics.peaks import LogDensities, Peaks
from conjugate_api.numerics.time_limit import check_time

# The rule's error is a peak's Fourier transform at the nodes' frequency. That at 0.45 of it can be measured, and is
# about its square root. At exactly a half, only the real part could be, and that may vanish by chance.
_WAVE = np.exp(0.9j * np.pi * np.arange(20))
_TOLERANCE = 2e-4  # of that measure, so about 4e-8 of the integral
_LONG = 60.0  # a row that reaches further may drop steeply between two nodes, and then the error is not squared


class Nodes(NamedTuple):
    """Each row's nodes, one row after another."""

    row: Indices
    point: Array
    log_mass: Array


def reach(log_density: LogDensities, peaks: Peaks, depth: Real) -> Array:
    """How far to the left and to the right of each peak it has surely fallen by the depth."""
    floor, sides = peaks.height - depth, np.array([-1.0, 1.0])
    distances = (1.1 * np.sqrt(2 * depth) * peaks.width)[:, None] * np.ones(2)
    rows = np.arange(floor.size)
    for attempt in range(40):
        logs = log_density(rows, peaks.place[rows, None] + sides * distances[rows])
        short = logs > floor[rows, None]
        # A tail that has fallen by some share of the depth is taken to go on as a straight line. It may instead be
        # level for many orders of magnitude, so the least growth rises.
        growth = (peaks.height - floor)[rows, None] / np.fmax(peaks.height[rows, None] - logs, 0)
        distances[rows] *= np.where(short, growth.clip(1.2 ** (1 + attempt**2 // 4), 4.0 ** (1 + attempt)), 1)
        if not (rows := rows[short.any(axis=1)]).size:
            return distances
    raise NumericalError("a density's tail is too long")


def trapezoid_nodes(log_density: LogDensities, place: Array, distances: Array, spacing: Array, bend: Array) -> Nodes:
    """At place + bend · sinh(k · step): this far apart near the place, and geometric beyond the bend.

    A row's step is halved until its nodes resolve it.
    """
    rows, steps, ends = np.arange(place.size), spacing / bend, np.arcsinh(distances / bend[:, None])
    tolerances, found = np.where(distances.max(axis=1) > _LONG, _TOLERANCE**2, _TOLERANCE), []
    for halvings in range(7):
        check_time()
        left, right = (ends[rows] / steps[rows, None]).astype(np.intp).T
        counts = left + right + 1
        starts = counts.cumsum() - counts
        row, k = rows.repeat(counts), np.arange(counts.sum()) - (starts + left).repeat(counts)
        points = place[row] + bend[row] * np.sinh(k * steps[row])
        logs = log_density(row, points[:, None])[:, 0] + np.log((bend * steps)[row] * np.cosh(k * steps[row]))
        masses = np.exp(logs - np.maximum.reduceat(logs, starts).repeat(counts))
        imbalance = np.add.reduceat(masses * _WAVE[k % _WAVE.size], starts) / np.add.reduceat(masses, starts)
        cut_off = masses[starts] + masses[starts + counts - 1]  # no finer step can make up for that
        rough = (abs(imbalance) > tolerances[rows] + cut_off) & (halvings < 6)  # what is left then is rounding
        kept = ~rough.repeat(counts)
        found.append((row[kept], points[kept], logs[kept]))
        if not (rows := rows[rough]).size:
            break
        steps = steps / 2
    row, points, logs = map(np.concatenate, zip(*found, strict=True))
    order = row.argsort(kind="stable")
    return Nodes(row[order], points[order], logs[order])
