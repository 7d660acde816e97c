"""Gauss's rules for a discrete distribution, by Lanczos's method (Golub and Welsch 1969). Its weights sum to 1."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from conjugate_api.numerics.elementwise import Array

_HIGHEST_ORDER = 12  # the bound on the error holds this far for a function such as exp(-e^u), given a scale of 0.5


def _polynomials(points: Array, weights: Array) -> Iterator[tuple[Array, float]]:
    """The orthonormal ones up to each degree, times √weights, and the norm of the next with a leading 1."""
    basis, norm = np.sqrt(weights)[None], 1.0
    while True:
        step = points * basis[-1]
        for _ in range(2):  # twice, or rounding would undo it
            step = step - (basis @ step) @ basis
        length = np.sqrt(step @ step)
        norm *= length
        yield basis, norm
        basis = np.vstack([basis, step / length])


def _rule(points: Array, basis: Array) -> tuple[Array, Array]:
    nodes, vectors = np.linalg.eigh((basis * points) @ basis.T)
    return nodes, vectors[0] ** 2


def gauss_rule(points: Array, weights: Array, order: int) -> tuple[Array, Array]:
    """Its nodes and weights."""
    basis, _ = next(islice(_polynomials(points, weights), order - 1, None))
    return _rule(points, basis)


def thinned(points: Array, weights: Array, scale: float, tolerance: float) -> tuple[Array, Array]:
    """The fewest nodes that average any function as smooth as a normal cdf with this sd. Failing that, the points.

    Such a function's derivative of order n is under √n! / scale^n, and the rule of order n / 2 errs by that times
    norm² / n!.
    """
    centre = weights @ points
    scaled = (points - centre) / scale
    for basis, norm in islice(_polynomials(scaled, weights), min(_HIGHEST_ORDER, points.size - 1)):
        if norm**2 < tolerance * math.sqrt(math.factorial(2 * len(basis))):
            nodes, shares = _rule(scaled, basis)
            return centre + scale * nodes, shares
    return points, weights
