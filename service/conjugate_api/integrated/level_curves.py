"""The marginal of x = u + shift(v), where the shift grows so fast that a large x nearly fixes v.

    p(x) = ∫ p(x - shift(v), v) dv

No one rule in v resolves all these integrals. So each is taken about its own peak, as a slice of a density in x and v.
That needs a single peak. Where the likeliest x falls with v before it rises, an x can be reached from two far-apart
values of v, and it gets adaptive panels over the whole of v instead.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.errors import NumericalError
from conjugate_api.integrated.slices import Model, Slices
from conjugate_api.integrated.two_parameters import JointPosterior
from conjugate_api.numerics.elementwise import Array, Real

# For some x and t, this gives the u and v that have that x. t is v, less a start that is near the peak for that x.
LevelCurve: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]


class _AlongCurves(Model):
    """t takes the place of the location, and x that of the scale."""

    scan = np.empty(0)

    def __init__(self, posterior: JointPosterior, curve: LevelCurve) -> None:
        self.posterior, self.curve, self.terms = posterior, curve, posterior.model.terms

    def log_density(self, u: Array, v: Array) -> Array:
        return self.posterior.model.log_density(*self.curve(v, u))

    def guess(self, v: Array) -> tuple[Real, Real]:
        """The peak in t is no wider than that of v, nor than the step that moves u by its own sd."""
        start, scale = self.curve(v, 0 * v)
        slope = (self.curve(v, 0 * v + 1e-6)[0] - start) / 1e-6
        return 0.0, 1 / np.hypot(1 / self.posterior.scale_peak.width, slope / self.posterior.rough_peaks(scale)[1])

    def longest_spacing(self, v: Array) -> Real:
        return 0.15


def _highest_reached_twice(posterior: JointPosterior, shift: Callable[[Array], Array]) -> float:
    """It is -inf if the likeliest x never falls by more than a few of its sds, which leaves only a shallow dip."""
    v = posterior.scale.table.points
    place, width = posterior.rough_peaks(v)
    likeliest = place + shift(v)
    if not (np.maximum.accumulate(likeliest) - likeliest > 2 * width).any():
        return -np.inf
    return float((likeliest + 7 * width)[: likeliest.argmin() + 1].max())


def marginal_along_curves(
    posterior: JointPosterior, shift: Callable[[Array], Array], curve: LevelCurve, *, has_cusp: bool
) -> Interpolated:
    """The posterior has a cusp if its slices narrow to a point as v falls. An x near that point has a second peak."""
    model, typical = _AlongCurves(posterior, curve), posterior.scale.typical
    places, widths, _ = posterior.slices(typical).peaks
    low, centre, high = places + shift(typical)

    one_peak_above = max(_highest_reached_twice(posterior, shift), high if has_cusp else -np.inf)

    def about_peaks(x: Array) -> Real:
        """The log density, or NaN if a faint second peak, far out in a tail, misleads the search."""
        try:
            return Slices.found_from(model, x, *model.guess(x)).log_totals() - posterior.log_evidence
        except NumericalError:
            return np.nan

    def log_density(x: Array) -> Array:
        logs, single = np.full(x.size, np.nan), x > one_peak_above
        if single.any():
            logs[single] = about_peaks(x[single])
        if (rest := np.isnan(logs)).any():
            logs[rest] = posterior.adaptive_linear_log_density(lambda v: (shift(v), 1.0), x[rest])
        return logs

    return Interpolated(log_density, centre, np.hypot(widths[1], (high - low) / 2), noise=posterior.scale.noise)
