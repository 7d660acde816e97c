"""Temme's uniform expansion for the tails of beta and gamma variables.

Let z be the signed root of twice the deviance, and ε = sqrt(1/a + 1/b). The density of z is proportional to
φ(z) · f(ε · z), where f depends on the shapes only through δ = (b - a) / (a + b). It is integrated term by term.
"""

import math
from functools import partial

import numpy as np
from numpy.polynomial.polynomial import polyvander
from scipy import special

from conjugate_api.numerics.elementwise import NAN, ZERO, Array, Real, clip, in_pieces, patch, where
from conjugate_api.numerics.special.saddle_point import LOG_ROOT_TWO_PI, log1p_deficit

LARGE_SHAPE = 1e5  # SciPy's tails and quantiles are accurate up to this shape.
ORDER = 24  # The series goes up to this order, which serves from shapes of about 8.
# This is the radius of convergence of f. Term k is below (reach / RADIUS)^k, where reach = ε · sqrt(z² + ORDER / 2).
RADIUS = 3.5
TRUNCATION = 22.8  # A term whose bound is e^-TRUNCATION is in fact under 3e-12 of the tail.
MOST_REACH = RADIUS * math.exp(-TRUNCATION / ORDER)
UNDERFLOW = 39  # Beyond this z a tail underflows, since it is at most exp(-z² / 2) by Chernoff's bound.


def _series_of_f() -> Array:
    """Row k is the coefficient of η^k, as a polynomial in δ². An odd row leaves out its factor δ.

    f = η / v, where v is ε times the distance from the mean in sds, and v · v' = η · (1 + δv - (1 - δ²) · v² / 4).
    """
    size = ORDER + 3

    def times(first: Array, second: Array) -> Array:
        return np.convolve(first, second)[:size]

    v, square, f = np.zeros((3, size, size))  # Rows are powers of η, and columns are powers of δ.
    v[1, 0] = square[2, 0] = f[0, 0] = 1
    for n in range(2, ORDER + 2):
        square[n + 1] = (2 * np.roll(v[n - 1], 1) + (np.roll(square[n - 1], 2) - square[n - 1]) / 2) / (n + 1)
        v[n] = (square[n + 1] - sum(times(v[i], v[n + 1 - i]) for i in range(2, n))) / 2
        f[n - 1] = -sum(times(v[i + 1], f[n - 1 - i]) for i in range(1, n))
    return np.array([f[k, k % 2 :: 2][: ORDER // 2 + 1] for k in range(ORDER + 1)])


_SERIES = _series_of_f()


def small_tail(a: Real, b: Real, excess: Real) -> Real:
    """The tail of Beta(a, b) beyond x, away from the mean, where `excess` is (a + b) · x - a.

    An infinite `b` gives the tail of Gamma(a) beyond a + excess. The tail is NaN where the shapes are too small for the
    series, which they never are from 2,000 on.
    """
    # At the very end of the support, rounding leaves no digits. The limit keeps z a lower bound there.
    over_a, over_b = clip(excess / a, 1e-9 - 1, 1e9), clip(-excess / b, 1e-9 - 1, 1e9)
    z = np.sqrt(2 * excess * (over_a * log1p_deficit(over_a) - over_b * log1p_deficit(over_b)))
    epsilon = np.sqrt(1 / a + 1 / b)
    converges = (z < UNDERFLOW) & (_reach(epsilon, z) < MOST_REACH)
    asymmetry = np.copysign(1, excess) * (2 / (1 + a / b) - 1)  # A lower tail is the mirror image's upper one.
    return patch(where(z >= UNDERFLOW, ZERO, NAN), converges, partial(in_pieces, _upper_tail), asymmetry, epsilon, z)


def _reach(epsilon: Real, z: Real) -> Real:
    return epsilon * np.sqrt(z * z + ORDER / 2)


def _upper_tail(delta: Real, epsilon: Real, z: Real) -> Real:
    pairs = min(math.ceil(TRUNCATION / 2 / math.log(RADIUS / np.max(_reach(epsilon, z)))), ORDER // 2)
    powers = polyvander(delta * delta, pairs).T.reshape(pairs + 1, *np.shape(delta))
    coefficients = _SERIES[: 2 * pairs + 1, : pairs + 1] @ powers
    # By parts, the integral of t^k · φ(t) from z is z^(k - 1) · φ(z), plus k - 1 times that of t^(k - 2) · φ(t).
    variance, eta = epsilon * epsilon, epsilon * z
    even, odd, total = coefficients[-1], ZERO, ZERO
    for k in range(2 * pairs - 1, 0, -2):
        odd = coefficients[k] + (k + 1) * variance * odd
        total = (total * eta + even) * eta + delta * odd
        even = coefficients[k - 1] + k * variance * even
    return clip(special.ndtr(-z) + np.exp(-0.5 * z * z - LOG_ROOT_TWO_PI) * epsilon * total / even, 0, 1)
