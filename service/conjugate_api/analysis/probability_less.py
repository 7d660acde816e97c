"""The probability that one variable lies below another, independent one.

    P(X ≤ Y) = ∫ p_Y(t) · P(X ≤ t) dt

Both densities are evaluated on shared adaptive Gauss-Legendre panels, and the cdf of X is a running integral on them.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from conjugate_api.numerics.elementwise import ONE, ZERO, Flags, Real
from conjugate_api.numerics.integration.quadrature import TOLERANCE, Panels, place_panels, refine, span, verify_total
from conjugate_api.numerics.integration.warps import Integrand, SinhWarp, sinh_warps


class IntegrandPair(NamedTuple):
    x: Integrand
    y: Integrand
    log_jacobian: Callable[[Real], Real] = lambda _: 0.0  # This is the log of the contrast's slope along the axis.


class TailsAndDensity(NamedTuple):
    below: Real
    above: Real
    density: Real


def _warped_jacobian(integrand: SinhWarp, log_jacobian: Callable[[Real], Real], t: Real) -> Real:
    u, log_slope = integrand.to_base(t)
    return log_jacobian(u) + log_slope


def probability_less(pair: IntegrandPair, power_tails: bool) -> TailsAndDensity:
    """P(X ≤ Y), its complement, and the contrast's density. Outside the range that both share, exact tails serve."""
    x, y, log_jacobian = pair
    if power_tails:
        x, y = warps = sinh_warps([x, y])
        log_jacobian = partial(_warped_jacobian, warps[0], log_jacobian)

    x_marks, y_marks = x.breakpoints, y.breakpoints
    (x_low, x_high), (y_low, y_high) = span(x_marks), span(y_marks)
    low, high = np.float64(max(x_low, y_low)), np.float64(min(x_high, y_high))
    if not low < high:
        return TailsAndDensity(ONE, ZERO, ZERO) if x_high <= y_low else TailsAndDensity(ZERO, ONE, ZERO)
    x_start, y_start = (
        integrand.tails(low) if own < low else (ZERO, ONE) for integrand, own in ((x, x_low), (y, y_low))
    )
    x_end, y_end = (
        integrand.tails(high) if own > high else (ONE, ZERO) for integrand, own in ((x, x_high), (y, y_high))
    )

    def attempt(panels: Panels) -> tuple[TailsAndDensity, Flags]:
        logs = np.array([x.log_density(panels.nodes), y.log_density(panels.nodes)])
        masses = np.exp(logs) * panels.half
        before, after = panels.up_to(masses[0]), panels.on_from(masses[0])
        parts = np.array(
            [
                masses[1] * (x_start[0] + before),
                masses[1] * (x_end[1] + after),
                np.exp(logs[0] + logs[1] - log_jacobian(panels.nodes)) * panels.half,
            ]
        )
        below, above, density = panels.total(parts)
        below, above = max(below, ZERO) + y_end[1] * x_end[0], max(above, ZERO) + y_start[0] * x_start[1]
        error = panels.error(masses)
        if 1e-15 < min(below, above) < 1e-3:  # An interval's end far out needs its tail to relative accuracy.
            error = np.maximum(error, panels.error(parts[int(above < below)]) / min(below, above) / 100)
        return TailsAndDensity(below, above, density), error > TOLERANCE

    below, above, density = refine(place_panels(x_marks + y_marks, low, high, x.jumps + y.jumps), attempt)
    verify_total(total := below + above)
    return TailsAndDensity(below / total, above / total, density)
