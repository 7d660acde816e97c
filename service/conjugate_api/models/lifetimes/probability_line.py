"""The line of greatest likelihood on a probability plot: z = θ · basis(log t), which may break at some knots.

The log likelihood is concave in θ, since both laws have log-concave densities (Pratt 1981, "Concavity of the log
likelihood"). So Newton's method finds the peak, if a step that falls is halved.
"""

import numpy as np

from conjugate_api.models.lifetimes.laws import Law
from conjugate_api.models.lifetimes.tally import LogLifetimes
from conjugate_api.numerics.elementwise import ONE, ZERO, Array

STRAIGHT = np.empty(0)  # A straight line has no knots.
_MOST_STEPS = 60
_TOLERANCE = 1e-4  # The search ends when a step promises to raise the log likelihood by less than this.


class ProbabilityLine:
    """θ holds the height at the unit of time, the first slope, and the change of slope at each knot, in `units`."""

    def __init__(self, law: Law, logs: LogLifetimes, knots: Array = STRAIGHT) -> None:
        def basis(y: Array) -> Array:
            return np.asarray(np.column_stack([np.ones_like(y), y, np.fmax(y[:, None] - knots, 0)]) / self.units)

        exact, starts = logs.exact.values, logs.starts.values
        self.units = np.append(1, np.full(1 + knots.size, spread := logs.spread))
        self.law, self.logs, self.standard = law, logs, law.log_time(ZERO, ONE)
        self.exact, self.running, self.early, self.starts, self.ends = map(
            basis, (exact, logs.running.values, logs.early.values, starts, logs.ends.values)
        )
        self.slopes = np.column_stack([0 * exact, np.ones_like(exact), exact[:, None] > knots]) / self.units
        self.start = np.concatenate([-law.rough_location(logs, np.array([spread])) / spread, [1], 0 * knots])

    @property
    def free_parameters(self) -> int:
        """How many of θ the data can tell apart."""
        return int(np.linalg.matrix_rank(np.vstack([self.exact, self.running, self.early, self.starts, self.ends])))

    def expansion(self, theta: Array) -> tuple[float, Array, Array]:
        """The log likelihood, its gradient and its Hessian."""
        law, logs, standard = self.law, self.logs, self.standard
        z, slopes, repeats = self.exact @ theta, self.slopes @ theta, logs.exact.repeats
        total = repeats @ (standard.log_density(z) + np.log(slopes))
        gradient = (repeats * standard.score(z)) @ self.exact + (repeats / slopes) @ self.slopes
        hessian = _outer(self.exact, repeats * law.curvature(z)) - _outer(self.slopes, repeats / slopes**2)
        between = law.log_between(self.starts @ theta, self.ends @ theta, (self.ends - self.starts) @ theta)
        # Each censored row's probability is a sum of ±F(z) over its ends, and a constant.
        for log_chances, repeats, ends in (
            (law.log_above(self.running @ theta), logs.running.repeats, [(-1, self.running)]),
            (law.log_below(self.early @ theta), logs.early.repeats, [(1, self.early)]),
            (between, logs.starts.repeats, [(-1, self.starts), (1, self.ends)]),
        ):
            own_gradients = np.zeros((repeats.size, theta.size))
            for sign, basis in ends if repeats.size else ():
                ratios = sign * np.exp(standard.log_density(z := basis @ theta) - log_chances)
                own_gradients += ratios[:, None] * basis
                hessian += _outer(basis, repeats * ratios * standard.score(z))
            total += repeats @ log_chances
            gradient += repeats @ own_gradients
            hessian -= _outer(own_gradients, repeats)
        return float(total), gradient, hessian

    def fitted(self, start: Array | None = None) -> tuple[float, Array]:
        """The greatest log likelihood, and its θ. The search may start from the θ of a line with no knots."""
        theta = self.start if start is None else np.append(start, self.start[2:])
        best, step = -np.inf, 0 * theta
        for _ in range(_MOST_STEPS):
            total, gradient, hessian = self.expansion(theta + step)
            if not (total >= best and np.isfinite(hessian).all()):
                step = step / 2
                continue
            best, theta, step = total, theta + step, np.linalg.lstsq(-hessian, gradient)[0]
            if gradient @ step < _TOLERANCE:
                break
        return best, theta


def _outer(rows: Array, weights: Array) -> Array:
    return np.asarray((rows.T * weights) @ rows)
