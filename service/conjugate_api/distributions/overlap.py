"""The probability that one track lies below another."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from conjugate_api.distributions.quadrature import TOLERANCE, Panels, place_panels, refine, span, verify_total
from conjugate_api.distributions.tracks import Stretched, Track, stretch_all
from conjugate_api.numerics.elementwise import ONE, ZERO, Real


class Pairing(NamedTuple):
    x: Track
    y: Track
    log_pace: Callable[[Real], Real] = lambda _: 0.0  # of the contrast's own scale along the axis


class Point(NamedTuple):
    below: Real
    above: Real
    density: Real


def _stretched_pace(track: Stretched, log_pace: Callable[[Real], Real], t: Real) -> Real:
    u, log_slope = track.to_base(t)
    return log_pace(u) + log_slope


def overlap(pairing: Pairing, power_tails: bool) -> Point:
    """Integrates only where both have mass. Their exact tails account for the rest."""
    x, y, log_pace = pairing
    if power_tails:
        x, y = stretched = stretch_all([x, y])
        log_pace = partial(_stretched_pace, stretched[0], log_pace)

    x_marks, y_marks = x.landmarks, y.landmarks
    (x_low, x_high), (y_low, y_high) = span(x_marks), span(y_marks)
    low, high = np.float64(max(x_low, y_low)), np.float64(min(x_high, y_high))
    if not low < high:
        return Point(ONE, ZERO, ZERO) if x_high <= y_low else Point(ZERO, ONE, ZERO)
    x_start, y_start = (track.tails(low) if own < low else (ZERO, ONE) for track, own in ((x, x_low), (y, y_low)))
    x_end, y_end = (track.tails(high) if own > high else (ONE, ZERO) for track, own in ((x, x_high), (y, y_high)))

    def attempt(panels: Panels) -> tuple[Point, Real]:
        logs = np.array([x.log_density(panels.nodes), y.log_density(panels.nodes)])
        masses = np.exp(logs) * panels.half
        before, after = panels.up_to(masses[0]), panels.on_from(masses[0])
        parts = np.array(
            [
                masses[1] * (x_start[0] + before),
                masses[1] * (x_end[1] + after),
                np.exp(logs[0] + logs[1] - log_pace(panels.nodes)) * panels.half,
            ]
        )
        below, above, density = panels.total(parts)
        below, above = max(below, ZERO) + y_end[1] * x_end[0], max(above, ZERO) + y_start[0] * x_start[1]
        error = panels.error(masses)
        if 1e-15 < min(below, above) < 1e-3:  # an interval's end far out needs its tail to relative accuracy
            error = np.maximum(error, panels.error(parts[int(above < below)]) / min(below, above) / 100)
        return Point(below, above, density), error > TOLERANCE

    below, above, density = refine(place_panels(x_marks + y_marks, low, high, x.jumps + y.jumps), attempt)
    verify_total(total := below + above)
    return Point(below / total, above / total, density)
