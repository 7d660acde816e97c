"""The probability that one beta variable exceeds another, at a bounded cost for any shapes.

For gamma variables with shapes a, b, c and d, it is T = P(Ga · Gb > Gc · Gd). The shapes are the cells of a two-by-two
table, and Pearson's z for that table says how far T is from the centre. A continued fraction gives T, except near the
centre with large shapes. There it would be slow, and the characteristic function is inverted instead.
"""

from functools import partial
from typing import cast

import numpy as np

from conjugate_api.numerics.elementwise import ZERO, Real, branch, clip, in_pieces, swap, where
from conjugate_api.numerics.special.saddle_point import log_beta_peak, log_table_fit

CENTRE = 3.0  # The centre reaches to this z. After n terms the fraction's error is about exp(-2 · z · sqrt(n)).
LARGE = 400.0  # From this shape on, nine cumulants give an error of 1e-11.
SHALLOW = 16  # Rows whose fraction needs no more levels than this are worked out apart from the others.
SMALL_TOTAL = 12  # If the shapes sum to less, the fraction's error falls only as a low power of its depth.
# The midpoint rule with this step, in 1 / sd, confuses only points 11 sd apart. It stops where terms are 1e-12.
SPACING = 0.56
NODES = SPACING * (np.arange(13) + 0.5)
ORDERS = range(2, 11)
_POWERS = (1j * NODES[:, None]) ** np.arange(1, ORDERS.stop)
_ODD_POWERS, _EVEN_POWERS = _POWERS[:, ::2].imag, _POWERS[:, 1::2].real


def beta_exceeds(a: Real, c: Real, d: Real, b: Real) -> tuple[Real, Real, Real]:
    """P(Beta(a, c) > Beta(d, b)), its complement, and B(a + d, c + b) / (B(a, c) · B(d, b)), which scales each term."""
    term = np.exp(log_beta_peak(a, c) + log_beta_peak(d, b) - log_beta_peak(a + d, c + b) + log_table_fit(a, c, d, b))
    # The fraction needs the side beyond the centre, where a shape below 1 counts as 1.
    flip = np.maximum(a, 1) * np.maximum(b, 1) > np.maximum(c, 1) * np.maximum(d, 1)
    a, b, c, d = np.minimum(a, b), np.maximum(a, b), np.minimum(c, d), np.maximum(c, d)
    (a, c), (b, d) = swap(flip, a, c), swap(flip, b, d)
    z = _pearson_z(a, b, c, d)
    large = (a > LARGE) & (c > LARGE) & (z < CENTRE)
    tail = clip(branch(large, partial(in_pieces, _by_inversion), _by_fraction, a, b, c, d, term, z), 0, 1)
    return *swap(flip, tail, 1 - tail), term


def _pearson_z(a: Real, b: Real, c: Real, d: Real) -> Real:
    return (c * d - a * b) * np.sqrt((a + b + c + d + 1) / ((a + c) * (a + d) * (b + c) * (b + d)))


def _by_fraction(a: Real, b: Real, c: Real, d: Real, term: Real, z: Real) -> Real:
    return branch(a + b + c + d < SMALL_TOTAL, _with_larger_shapes, _as_it_stands, a, b, c, d, term, z)


def _with_larger_shapes(a: Real, b: Real, c: Real, d: Real, term: Real, _: Real) -> Real:
    """T from a table with larger shapes. Raising c by 1 takes term / c from T, as for d, so they take turns."""
    taken: Real = ZERO
    for _turn in range(SMALL_TOTAL):
        taken, term = taken + term / c, term / c * (a + c) * (b + c) / (a + b + c + d)
        c, d = d, c + 1
    return taken + _as_it_stands(a, b, c, d, term, _pearson_z(a, b, c, d))


def _as_it_stands(a: Real, b: Real, c: Real, d: Real, term: Real, z: Real) -> Real:
    depth = _depth(a, c, z)
    return term * branch(depth > SHALLOW, _fraction, _fraction, a, b, c, d, depth)


def _depth(a: Real, c: Real, z: Real) -> Real:
    """The levels that bring the fraction within 1e-11: a bound fitted to random shapes of every size."""
    central, far = 5 + 2.4 * np.sqrt(np.minimum(a, c)), np.maximum(z, 1)
    depth = 3 + central / (1 + central * np.maximum(z, 0) / 90) + 44 / (np.maximum(a, 1) * far * far)
    return where(a == np.floor(a), np.minimum(depth, a), depth)  # If a is a whole number, the series ends there.


def _fraction(a: Real, b: Real, c: Real, d: Real, depth: Real) -> Real:
    """T / term = (a + b + c + d - 1) / (c · d) · 3F2(1, 1 - a, 1 - b; c + 1, d + 1; 1).

    That series is a Stieltjes transform of the continuous Hahn weight, so its continued fraction has the coefficients
    of those polynomials' recurrence. As b and d grow, it becomes the usual fraction for the incomplete beta function.
    """
    ac, bc, ad = a + c, b + c, a + d - 1
    levels = int(np.fmax.reduce(depth, None, initial=1))  # Every row gets as many as the neediest one.
    rest = (c + levels) * (levels + 1 - a) * (bc + levels) / (c + (2 * levels + 1)) + ad * (c + 2 * levels)
    for n in range(levels - 1, 0, -1):
        # In one expression, NumPy reuses its temporary arrays.
        middle = c + 2 * n
        rest = (c + n) * (n + 1 - a) * (bc + n) / ((b - (n + 1)) * (ac + n) * (n + 1) / rest + middle + 1) + ad * middle
    down = (1 - b) * ac
    return (ad + bc) / c * (c + 1) / ((c + 1) * d - (a - 1) * (b - 1) + (1 - a) * bc * down / ((c + 1) * rest - down))


def _by_inversion(a: Real, b: Real, c: Real, d: Real, *_: Real) -> Real:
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
    even, odd = _EVEN_POWERS @ coefficients[1::2], _ODD_POWERS @ coefficients[::2]
    return cast(Real, 0.5 + SPACING / np.pi * (1 / NODES) @ (np.exp(even) * np.sin(odd)))
