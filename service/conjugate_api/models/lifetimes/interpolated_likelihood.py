"""An accelerator: the log likelihood of many different lifetimes, interpolated once where the posterior lies.

Write z = slope · log t + height, so that the slope is 1 / σ. The log likelihood, less log(slope) for each bracketed
failure, is analytic in the height and the slope, even at a slope of 0. About a thousand values therefore fix it on a
box about its peak, where the integrals would need tens of thousands. `Law.log_likelihood` is the reference method.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from conjugate_api.models.lifetimes.probability_line import ProbabilityLine
from conjugate_api.numerics.chebyshev_surface import fit_surface, surface_at
from conjugate_api.numerics.elementwise import Array, Real

LogLikelihood: TypeAlias = Callable[[Array, Array], Array]  # It takes a table of μ, and a column of σ.

_MARGIN = 10.0  # At the box's edge, the log posterior lies this much further below its peak than any table reaches.
_GROWTH, _MOST_GROWTHS = 1.25, 8
_TOLERANCE = 2e-9
_ORDERS = (14, 32, 48, 72)
_MANY = 2000  # Only with this many failures is the peak normal enough for the first order to be worth trying.
_INSIDE = 0.999  # Probes stay this far inside the box, since a slope of 0 has no σ.
_EVEN_PROBES, _FINE = (np.linspace(-_INSIDE, _INSIDE, count) for count in (9, 1001))
_FALL = 100.0  # Outside the box, the log likelihood falls this much for each half of the box's width.


class _Box:
    """x measures the height from the likeliest at each slope, and y the slope. Both run from -1 to 1."""

    def __init__(self, height: float, slope: float, hessian: Array, depth: float) -> None:
        self.height, self.slope, self.tilt = height, slope, -hessian[0, 1] / hessian[0, 0]
        sds = np.array([-hessian[0, 0], -hessian[1, 1] - self.tilt * hessian[0, 1]]) ** -0.5
        self.reaches = 1.05 * np.sqrt(2 * depth) * np.outer(sds, [1, 1])  # They are to each side, in x and in y.
        self.grow(np.zeros((2, 2), bool))

    def grow(self, sides: Array) -> None:
        self.reaches *= _GROWTH**sides
        self.reaches[1, 0] = min(self.reaches[1, 0], self.slope)
        self.halves, self.middles = self.reaches.mean(axis=1), np.diff(self.reaches)[:, 0] / 2

    @property
    def reaches_zero_slope(self) -> bool:
        return bool(self.reaches[1, 0] == self.slope)

    def parameters(self, x: Array, y: Array) -> tuple[Array, Array]:
        """μ and σ."""
        rise = self.middles[1] + self.halves[1] * y
        height = self.height + self.tilt * rise + self.middles[0] + self.halves[0] * x
        return -height / (self.slope + rise), 1 / (self.slope + rise)

    def place(self, location: Array, scale: Array) -> tuple[Array, Array]:
        rise = 1 / scale - self.slope
        offset = -location / scale - (self.height + self.tilt * rise + self.middles[0])
        return offset / self.halves[0], (rise - self.middles[1]) / self.halves[1]


def interpolated_likelihood(
    exact: LogLikelihood, line: ProbabilityLine, log_prior: Callable[[Array], Real], depth: float
) -> LogLikelihood | None:
    """It is right to about 1e-8 until the posterior has fallen by the depth. `log_prior` takes σ, and is per log σ."""
    peak, theta = line.fitted()
    hessian, depth = line.expansion(theta)[2] * np.outer(line.units, line.units), depth + _MARGIN
    if not (theta[1] > 0 and np.linalg.det(hessian) > 0):
        return None
    height, slope = theta / line.units
    box, logs = _Box(height, slope, hessian, depth), line.logs
    bracketed = logs.exact.repeats.sum() + logs.starts.repeats.sum()

    def log_posterior(x: Array, y: Array) -> Array:
        """This is the density of the height and log σ."""
        location, scale = box.parameters(x[:, None], y[:, None])
        return np.asarray(exact(location, scale) + log_prior(scale) + np.log(scale))

    floor = peak + log_prior(np.array(1 / box.slope)) - np.log(box.slope) - depth
    for _ in range(_MOST_GROWTHS):
        # A narrow prior could lie between the even probes, so the edges are also probed at its peak.
        along = np.append(_EVEN_PROBES, _FINE[np.argmax(log_prior(box.parameters(0 * _FINE, _FINE)[1]))])
        ends, along = np.repeat([-1, 1], along.size), np.tile(along, 2)
        sides = log_posterior(np.append(ends, along), np.append(along, _INSIDE * ends)).reshape(2, 2, -1)
        too_high = ~(sides.max(axis=2) < floor)
        too_high[1, 0] &= not box.reaches_zero_slope
        if not too_high.any():
            break
        box.grow(too_high)
    else:
        return None

    def smooth_part(x: Array, y: Array) -> Array:
        location, scale = box.parameters(x, y)
        return np.asarray(exact(location, scale) + bracketed * np.log(scale * box.slope) - peak)

    series = fit_surface(smooth_part, _ORDERS[logs.failures < _MANY :], _TOLERANCE + 1e-15 * abs(peak))
    if series is None:
        return None

    def log_likelihood(location: Array, scale: Array) -> Array:
        x, y = box.place(location, scale)
        inner_x, inner_y = x.clip(-1, 1), y.clip(-1, 1)
        # The factor for the bracketed failures stops growing at the edge too, or it could outweigh the fall.
        slope = 1 / scale if box.reaches_zero_slope else np.fmax(1 / scale, box.slope - box.reaches[1, 0])
        factor = bracketed * np.log(np.fmin(slope / box.slope, 1 + box.reaches[1, 1] / box.slope))
        fall = _FALL * (abs(x - inner_x) + abs(y - inner_y) + np.log(slope * scale))
        return np.asarray(surface_at(series, inner_x, inner_y) + (peak + factor) - fall)

    return log_likelihood
