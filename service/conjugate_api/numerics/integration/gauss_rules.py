"""Gauss's rule for a discrete distribution: n nodes that average any polynomial of degree 2n - 1 as it does.

The nodes are the eigenvalues of the Jacobi matrix of the distribution's orthonormal polynomials, and the weights are
the squared first elements of the eigenvectors (Golub and Welsch 1969, "Calculation of Gauss quadrature rules"). Every
function here takes weights that sum to 1.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from conjugate_api.numerics.elementwise import Array, Indices

# The error bound in `thinned` holds up to this order for a function such as exp(-e^u), given a scale of 0.5.
_HIGHEST_ORDER = 12


def _polynomials(points: Array, weights: Array) -> Iterator[tuple[Array, float]]:
    """Stieltjes' procedure: builds the polynomials that are orthonormal under the weights, one degree at a time.

    Each step yields a row for each polynomial so far, holding its values times √weights. With them comes the norm of
    the next polynomial, scaled to have a leading coefficient of 1.
    """
    basis, norm = np.sqrt(weights)[None], 1.0
    while True:
        step = points * basis[-1]
        for _ in range(2):  # One pass of Gram-Schmidt would leave rounding errors that grow with each degree.
            step = step - (basis @ step) @ basis
        length = np.sqrt(step @ step)
        norm *= length
        yield basis, norm
        basis = np.vstack([basis, step / length])


def _rule(points: Array, basis: Array) -> tuple[Array, Array]:
    nodes, vectors = np.linalg.eigh((basis * points) @ basis.T)
    return nodes, vectors[0] ** 2


def gauss_rule(points: Array, weights: Array, order: int) -> tuple[Array, Array]:
    """The nodes and the weights of the rule with this many nodes."""
    basis, _ = next(islice(_polynomials(points, weights), order - 1, None))
    return _rule(points, basis)


def thinned(points: Array, weights: Array, scale: float, tolerance: float) -> tuple[Array, Array] | None:
    """The rule with the fewest nodes that averages any function as smooth as a normal cdf whose sd is `scale`.

    Such a function's derivative of order n is under √n! / scale^n, and the rule with n / 2 nodes errs by that times
    norm² / n!. It declines, with None, if no short rule meets the tolerance; the points themselves are the reference.
    """
    centre = weights @ points
    scaled = (points - centre) / scale
    for basis, norm in islice(_polynomials(scaled, weights), min(_HIGHEST_ORDER, points.size - 1)):
        if norm**2 < tolerance * math.sqrt(math.factorial(2 * len(basis))):
            nodes, shares = _rule(scaled, basis)
            return centre + scale * nodes, shares
    return None


def heaviest(weights: Array, left_out: float) -> Indices:
    """The nodes that are left when the lightest, which have the weight `left_out` between them, are dropped."""
    order = weights.argsort()
    return np.sort(order[weights[order].cumsum() > left_out])
