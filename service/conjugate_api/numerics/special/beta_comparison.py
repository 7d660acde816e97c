"""The probability that one beta variable exceeds another, at a bounded cost for any shapes.

For gamma variables with shapes a, b, c and d, it is T = P(Ga · Gb > Gc · Gd). The shapes are the cells of a two-by-two
table, and Pearson's z for that table says how far T is from the centre. A continued fraction gives T, except near the
centre with large shapes. There it would be slow, and the characteristic function is inverted instead.
"""

from functools import partial
from typing import cast

import numpy as np
from numpy.polynomial.polynomial import polyval

from conjugate_api.numerics.elementwise import ZERO, Mask, Real, branch, clip, swap
from conjugate_api.numerics.special.incomplete_beta import LogitKernel
from conjugate_api.numerics.special.saddle_point import log_beta_peak

CENTRE = 3.0  # in z. After n terms the fraction's error is about exp(-2 · z · sqrt(n)).
LARGE = 400.0  # from this shape on, nine cumulants give 1e-11
FAR_DEPTH, NEAR_DEPTH = 18, 48  # of the fraction, for 1e-11 beyond the centre and within it
SMALL_TOTAL = 12  # with shapes that sum to less, the fraction's error falls only as a low power of its depth
# The midpoint rule with this step, in 1 / sd, confuses only points 11 sd apart. It stops where terms are 1e-12.
SPACING = 0.56
NODES = SPACING * (np.arange(13) + 0.5)
ORDERS = range(2, 11)


def beta_exceeds(a: Real, c: Real, d: Real, b: Real) -> tuple[Real, Real, Real]:
    """P(Beta(a, c) > Beta(d, b)), its complement, and B(a + d, c + b) / (B(a, c) · B(d, b)), which scales each term."""
    u = np.log((a + d) / (c + b))
    peaks = log_beta_peak(a, c) + log_beta_peak(d, b) - log_beta_peak(a + d, c + b)
    term = np.exp(peaks + LogitKernel(a, c).log(u) + LogitKernel(d, b).log(u))
    # The fraction needs the side beyond the centre, where a shape below 1 counts as 1.
    flip = clip(a, 1, np.inf) * clip(b, 1, np.inf) > clip(c, 1, np.inf) * clip(d, 1, np.inf)
    (a, c), (b, d) = swap(flip, a, c), swap(flip, b, d)
    (a, b), (c, d) = swap(a > b, a, b), swap(c > d, c, d)
    large = (a > LARGE) & (c > LARGE) & _is_central(a, b, c, d)
    tail = clip(branch(large, _by_inversion, _by_fraction, a, b, c, d, term), 0, 1)
    return *swap(flip, tail, 1 - tail), term


def _is_central(a: Real, b: Real, c: Real, d: Real) -> Mask:
    return (c * d - a * b) * np.sqrt((a + b + c + d + 1) / ((a + c) * (a + d) * (b + c) * (b + d))) < CENTRE


def _by_fraction(a: Real, b: Real, c: Real, d: Real, term: Real) -> Real:
    return branch(a + b + c + d < SMALL_TOTAL, _with_larger_shapes, _as_it_stands, a, b, c, d, term)


def _with_larger_shapes(a: Real, b: Real, c: Real, d: Real, term: Real) -> Real:
    """Raising c by 1 takes term / c from T. The same holds for d, so they take turns."""
    taken: Real = ZERO
    for _ in range(SMALL_TOTAL):
        taken, term = taken + term / c, term / c * (a + c) * (b + c) / (a + b + c + d)
        c, d = d, c + 1
    return taken + _as_it_stands(a, b, c, d, term)


def _as_it_stands(a: Real, b: Real, c: Real, d: Real, term: Real) -> Real:
    far, near = partial(_fraction, depth=FAR_DEPTH), partial(_fraction, depth=NEAR_DEPTH)
    return term * branch(_is_central(a, b, c, d), near, far, a, b, c, d)


def _fraction(a: Real, b: Real, c: Real, d: Real, depth: int) -> Real:
    """T / term = (a + b + c + d - 1) / (c · d) · 3F2(1, 1 - a, 1 - b; c + 1, d + 1; 1).

    That series is a Stieltjes transform of the continuous Hahn weight, so its continued fraction has the coefficients
    of those polynomials' recurrence. As b and d grow, it becomes the usual fraction for the incomplete beta function.
    """
    ac, bc, ad = a + c, b + c, a + d - 1
    rest: Real = ZERO
    for n in range(depth, 0, -1):
        middle = c + 2 * n
        up = (c + n) * (n + 1 - a) * (bc + n) / (middle + 1)
        down = n * (n - b) * (ac + (n - 1)) / (middle - 1)
        rest = down / (up * (1 + rest) - down + ad * middle)
    return (ad + bc) / c * (c + 1) / ((c + 1) * d - (a - 1) * (b - 1) + (1 - a) * bc * rest)


def _by_inversion(a: Real, b: Real, c: Real, d: Real, _: Real) -> Real:
    """Gil-Pelaez's formula, for log(Ga · Gb / (Gc · Gd)). Its cumulants are polygammas, expanded about shape - 1/2."""
    inverses = 1 / (np.array(np.broadcast_arrays(a, b, c, d)) - 0.5)
    squares = inverses * inverses / 24
    mean = np.log(inverses[2] / inverses[0] * inverses[3] / inverses[1]) + squares[:2].sum(0) - squares[2:].sum(0)
    sd = np.sqrt(inverses.sum(0))
    steps, powers = inverses / sd, 1 / sd
    coefficients = [mean / sd]
    for order in ORDERS:
        powers = powers * steps
        zetas = powers * (1 / (order - 1) - order * squares)
        coefficients.append((zetas[2:].sum(0) + (-1) ** order * zetas[:2].sum(0)) / order)
    even, odd = np.array([0 * mean, *coefficients[1::2]]), np.array(coefficients[::2])
    total = sum(np.exp(polyval(-t * t, even)) * np.sin(t * polyval(-t * t, odd)) / t for t in NODES)
    return cast(Real, 0.5 + SPACING / np.pi * total)
