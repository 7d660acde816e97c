"""Which stretch of a density is worth drawing, and at which points."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from conjugate_api.distributions.base import Continuous
from conjugate_api.errors import NumericalError
from conjugate_api.numerics.elementwise import INFINITY, Array, Real
from conjugate_api.numerics.integration.quadrature import subdivided
from conjugate_api.plots.chart import Line

Span: TypeAlias = tuple[Real, Real]


# How much longer an axis may grow: to show where something lies, and to show its tails.
FAR, NEAR = 16, 4
CENTRAL = 0.0005, 0.2, 0.5, 0.8, 0.9995


def central(quantiles: Iterable[Real]) -> Array:
    """From the `CENTRAL` quantiles: the ends and the middle of the mass, less a tail that would squash the rest."""
    first, lower, middle, upper, last = quantiles
    reach = 3 * (upper - lower)
    return np.array([np.fmax(first, lower - reach), middle, np.fmin(last, upper + reach)])


def bulk(distribution: Continuous) -> tuple[float, float]:
    low, middle, high = central(map(distribution.quantile, CENTRAL))
    if not 1e-280 < high - low < 1e280 or min(middle - low, high - middle) < 1e-3 * (high - low):
        # The mass is spread over many orders of magnitude. Show the peak, or else all that a double can.
        low, high = distribution.interval(0.999)
        if not high < 1e280 and 1e-280 < middle < 1e280 and distribution.turning_points() is None:
            low, high = distribution.quantile(0.0005), middle  # it has no known peak, so show its lower half
        elif not high < 1e280 or distribution.support[0] < distribution.mode < distribution.support[1]:
            points = distribution.linked.breakpoints[0]
            turn = (distribution.turning_points() or [points[len(points) // 2]])[0]
            low, high = np.asarray(distribution.link.inverse(turn + min(np.diff(points)) * np.array([-6, 6])))
    if not abs(low) + abs(high) < 1e300:
        raise NumericalError("the density is beyond what a picture can show")
    least = 1e-13 * abs(low) + 1e-290
    return (low, high) if high - low > least else (low - least, high + least)


def view(main: Sequence[Continuous], extras: Iterable[tuple[Span, float]]) -> tuple[float, float]:
    """The main densities, and each extra span that makes the axis no more than so many times as long."""
    spans = [bulk(distribution) for distribution in main]
    widths = sorted(high - low for low, high in spans)
    # One far wider density, such as a group with no data, must not squash the others.
    readable = [span for span in spans if span[1] - span[0] <= 12 * widths[(len(widths) - 1) // 2]]
    low, high = min(span[0] for span in readable), max(span[1] for span in readable)
    width = high - low
    for span, room in extras:
        start, end = map(float, span)
        if max(high, end) - min(low, start) <= room * width:
            low, high = min(low, start), max(high, end)
    floor, ceiling = (float(main[0].link.inverse(end)) for end in (-INFINITY, INFINITY))
    margin = 0.05 * (high - low)
    return (floor if low - floor < 3 * margin else low - margin), (
        ceiling if ceiling - high < 3 * margin else high + margin
    )


def grid(span: tuple[float, float], distributions: Iterable[Continuous], points: Iterable[Real] = ()) -> Array:
    """Even steps across the span, and finer ones wherever a density is narrow."""
    low, high = span
    step = (high - low) / 240
    parts = [np.linspace(low, high, 241), np.fromiter(points, float)]
    for distribution in distributions:
        for marks in distribution.linked.breakpoints:
            x = np.asarray(distribution.link.inverse(subdivided(marks, 12)))
            gaps = np.gradient(x)
            parts.append(x[(gaps < step) & ((gaps > step / 50) | (x - low > step) & (high - x > step))])
        edge = distribution.support[0]
        parts.append(np.array([edge, np.nextafter(edge, -np.inf)]))
    x = np.unique(np.concatenate(parts))
    return x[(x >= low) & (x <= high)]


def density(distribution: Continuous, x: Array) -> Array:
    y = np.exp(distribution.log_density(x))
    # A pole with no mass to see, such as a lognormal median's, would only paint the axis.
    for side, (places, heights) in enumerate([(x, y), (x[::-1], y[::-1])]):
        if heights[0] == np.inf:
            trough = np.argmax(heights[1:] > heights[:-1])
            if (
                abs(places[trough] - places[0]) < 0.05 * (x[-1] - x[0])
                and distribution.tails(places[trough])[side] < 1e-3
            ):
                heights[:trough] = np.nan
    return y


def peak(x: Array, y: Array) -> float:
    """The greatest height, leaving out the last stretch before a pole."""
    margin = 0.015 * (x[-1] - x[0])
    poles = x[y == np.inf]
    usable = np.isfinite(y) & (abs(x[:, None] - poles) > margin).all(axis=1)
    return float(y[usable].max(initial=0))


def axis_top(lines: Sequence[Line]) -> float:
    """Room for every posterior, and for the prior unless it would flatten them."""
    main = max((peak(line.x, line.y) for line in lines if line.style != "prior"), default=0)
    prior = max((peak(line.x, line.y) for line in lines if line.style == "prior"), default=0)
    highest = prior if main == 0 or main < prior < 3 * main else main
    return 1.08 * highest if 1e-290 < highest < 1e300 else 1.0
