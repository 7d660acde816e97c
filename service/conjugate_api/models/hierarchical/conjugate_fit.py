"""A new unit's distribution as one conjugate prior, or as a mixture of a few.

The fit is least squares on the cdf, at 71 quantiles. Parts are added one at a time until the greatest gap is small.
"""

from operator import itemgetter
from typing import Literal

import numpy as np
from scipy import special
from scipy.optimize import least_squares

from conjugate_api.distributions.base import Conjugate, Continuous
from conjugate_api.distributions.mixtures.mixture import MixtureBelief
from conjugate_api.errors import Refusal
from conjugate_api.models.hierarchical.units import Units
from conjugate_api.numerics.elementwise import Array

MOST_PARTS = 6  # Each part costs two more fits, and slows every update that takes the mixture as its prior.
CLOSE = 0.002  # The two cdfs are promised to be this close.
_AIM = 0.001  # The fit aims at this gap at its own points, which leaves room for the points in between.
_POOR = 0.1  # With a gap this large, a fit of one part has more likely strayed than converged.
_STEP = 1e-3  # Slopes are differences over this step. A smaller one would be lost in rounding for a mean far from zero.
_SCORES = np.linspace(-3.5, 3.5, 71)


class ConjugateFit:
    """A part is three numbers: its log weight, its linked mean (in units of `scale` from `centre`), and its log τ."""

    def __init__(self, new_unit: Continuous, units: Units) -> None:
        self.new_unit, self.units, self.levels = new_unit, units, special.ndtr(_SCORES)
        self.points = np.asarray(new_unit.linked.quantile(self.levels))
        lower, self.centre, upper = np.interp([-1, 0, 1], _SCORES, self.points)
        self.scale = (upper - lower) / 2

    def _parts(self, parts: Array) -> Conjugate:
        return self.units.population(self.centre + self.scale * parts[..., 1], np.exp(parts[..., 2]))

    def _cdfs(self, parts: Array) -> Array:
        """Each part's cdf at each of the points, which lie along a new first axis."""
        points = self.points.reshape(-1, *[1] * (parts.ndim - 1))
        return np.asarray(self._parts(parts).linked.tails(points)[0])

    def _gaps(self, flat: Array) -> Array:
        parts = flat.reshape(-1, 3)
        return np.nan_to_num(self._cdfs(parts) @ special.softmax(parts[:, 0]) - self.levels, nan=1.0)

    def _slopes(self, flat: Array) -> Array:
        """Each part's cdf moves with its own mean and τ alone, so one step in each serves all parts."""
        parts = flat.reshape(-1, 3)
        weights, cdfs = special.softmax(parts[:, 0]), self._cdfs(parts[:, None] + np.diag([0, _STEP, _STEP]))
        slopes = (cdfs - cdfs[..., :1]) / _STEP
        slopes[..., 0] = cdfs[..., 0] - (cdfs[..., 0] @ weights)[:, None]
        return np.nan_to_num(slopes * weights[:, None]).reshape(self.points.size, -1)

    def _fitted(self, start: Array) -> tuple[float, Array]:
        """The greatest gap, and the parts. Levenberg-Marquardt is the quicker method, but strays with several parts."""
        method: Literal["lm", "trf"] = "lm" if len(start) == 1 else "trf"
        fit = least_squares(
            self._gaps, start.ravel(), self._slopes, method=method, x_scale=1.0, ftol=1e-3, gtol=1e-12, max_nfev=60
        )
        return abs(fit.fun).max(), fit.x.reshape(-1, 3)

    def _one_part(self) -> tuple[float, Array]:
        """The fit starts from the quantiles or, where mass piles up at an end, from the moments."""
        new_unit, link = self.new_unit, self.new_unit.link
        fits = [self._fitted(np.array([[0, 0, np.log(self.scale)]]))]
        if fits[0][0] > _POOR and new_unit.sd < np.inf:
            u = link.forward(new_unit.mean)
            log_tau = np.log(new_unit.sd) - link.log_jacobian(u)
            fits.append(self._fitted(np.array([[0, (u - self.centre) / self.scale, log_tau]])))
        return min(fits, key=itemgetter(0))

    def nearest(self) -> Conjugate:
        return self._parts(self._one_part()[1][0])

    def _one_more(self, parts: Array) -> tuple[float, Array]:
        """Tries adding a wider part, and then splitting the heaviest in two. For the last part, any may be split."""
        starts = [np.vstack([parts, parts[parts[:, 2].argmax()] + [-1, 0, 0.8]])]
        for split in np.argsort(-parts[:, 0])[: None if len(parts) + 1 == MOST_PARTS else 1]:
            halves = parts[split] + [[-0.7, -0.4, -0.2], [-0.7, 0.4, -0.2]]
            starts.append(np.vstack([np.delete(parts, split, axis=0), halves]))
        fits = []
        for start in starts:
            fits.append(self._fitted(start))
            if fits[-1][0] <= _AIM:
                break
        return min(fits, key=itemgetter(0))

    def mixture(self) -> MixtureBelief[Conjugate]:
        gap, parts = self._one_part()
        while gap > _AIM and len(parts) < MOST_PARTS:
            gap, parts = self._one_more(parts)
        parts = parts[np.argsort(-parts[:, 0])]
        mixture = MixtureBelief(list(special.softmax(parts[:, 0])), [self._parts(part) for part in parts])
        if not (gap < 0.9 * CLOSE and mixture.in_range):
            detail = f"asks for a prior within {CLOSE} of new_unit, which is too vague for {MOST_PARTS} parts to match"
            raise Refusal(f"{detail}. Send more units, or a prior on the mean and the spread", "include")
        return mixture
