"""A new unit's distribution as a conjugate prior, or a mixture of a few."""

import numpy as np
from scipy import special
from scipy.optimize import approx_fprime, least_squares

from conjugate_api.distributions.base import Conjugate, Distribution
from conjugate_api.distributions.mixtures.mixture import MixtureBelief
from conjugate_api.errors import Refusal
from conjugate_api.likelihoods.hierarchical.units import Units
from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.time_limit import check_time

MOST_PARTS = 6
CLOSE = 0.002  # the promised gap between the two cdfs
_AIM = 0.001  # at the points fitted, which leaves room for those between
_SCORES = np.linspace(-3.5, 3.5, 71)


class ConjugateFit:
    """Least squares on the cdf. A part is its log weight, its linked mean in scales, and its log dispersion."""

    def __init__(self, new_unit: Distribution, units: Units) -> None:
        self.units, self.levels = units, special.ndtr(_SCORES)
        self.points = np.asarray(new_unit.linked.quantile(self.levels))
        lower, self.centre, upper = np.interp([-1, 0, 1], _SCORES, self.points)
        self.scale = (upper - lower) / 2
        self.first = np.array([[0, 0, np.log(self.scale / units.width(self.centre))]])

    def _parts(self, parts: Array) -> Conjugate:
        return self.units.conjugate(self.centre + self.scale * parts[..., 1], np.exp(parts[..., 2]))

    def _gaps(self, flat: Array) -> Array:
        check_time()
        parts = flat.reshape(-1, 3)
        below = self._parts(parts).linked.tails(self.points[:, None])[0]
        return np.nan_to_num(below @ special.softmax(parts[:, 0]) - self.levels, nan=1.0)

    def _slopes(self, flat: Array) -> Array:
        """A smaller step would be lost in the rounding of a mean that is far from zero."""
        return np.asarray(approx_fprime(flat, self._gaps, 1e-3))

    def _fitted(self, start: Array) -> tuple[float, Array]:
        fit = least_squares(self._gaps, start.ravel(), self._slopes, ftol=1e-3, gtol=1e-12, max_nfev=60)
        return abs(fit.fun).max(), fit.x.reshape(-1, 3)

    def nearest(self) -> Conjugate:
        return self._parts(self._fitted(self.first)[1][0])

    def mixture(self) -> MixtureBelief[Conjugate]:
        """Parts are added until it is close enough: each time a wider one, or else the heaviest split in two."""
        gap, parts = self._fitted(self.first)
        while gap > _AIM and len(parts) < MOST_PARTS:
            wider = np.vstack([parts, parts[parts[:, 2].argmax()] + [-1, 0, 0.8]])
            split = np.vstack([parts, parts[heaviest := parts[:, 0].argmax()]])
            split[[heaviest, -1]] += [[-0.7, -0.4, -0.2], [-0.7, 0.4, -0.2]]
            gap, parts = min(map(self._fitted, (wider, split)), key=lambda fit: fit[0])
        parts = parts[np.argsort(-parts[:, 0])]
        mixture = MixtureBelief(list(special.softmax(parts[:, 0])), [self._parts(part) for part in parts])
        if not (gap < 0.9 * CLOSE and mixture.in_range):
            detail = f"asks for a prior within {CLOSE} of new_unit, which is too vague for {MOST_PARTS} parts to match"
            raise Refusal(f"{detail}. Send more units, or a prior on the mean and the spread", "include")
        return mixture
