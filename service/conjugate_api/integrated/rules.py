"""The quadrature rule over an unknown v, with its error check: ∫ f(v) p(v) dv ≈ Σ weight_k · f(v_k).

It is the trapezoid rule on even nodes. For a smooth integrand that dies out at both ends, the rule's error is the
integrand's Fourier transform at the frequency of the nodes, and falls exponentially with the step (Trefethen and
Weideman 2014, "The exponentially convergent trapezoidal rule"). The same nodes measure that transform at 0.45 of the
frequency, where it is about the square root of the error.

If v is the log of a spread, its lower tail is long, and nothing happens there: f is nearly a polynomial in the square
of the spread. The nodes in that tail are replaced by a few that integrate such polynomials exactly, by Gauss's rule.
"""

from typing import NamedTuple

import numpy as np

from conjugate_api.distributions.continuous.interpolated import Interpolated
from conjugate_api.numerics.elementwise import Array
from conjugate_api.numerics.integration.gauss_rules import gauss_rule
from conjugate_api.numerics.integration.trapezoid import PHASE_STEP

_SMALL_SPREAD_NODES = 5
_NEGLIGIBLE = -50.0  # A term whose log is this far below the largest is lost in rounding.


class Rule(NamedTuple):
    nodes: Array
    log_weights: Array
    # Each node has three factors for the error check: the cosine and the sine of its phase, and 1 if it is an end node.
    checks: Array


def even_checks(count: int) -> Array:
    """The factors of the error check, for this many evenly spaced nodes."""
    index = np.arange(count)
    return np.column_stack(
        [np.cos(PHASE_STEP * index), np.sin(PHASE_STEP * index), (index == 0) | (index == count - 1)]
    )


def trapezoid_rule(table: Interpolated, step: float, small_spread: float = 0.0) -> Rule:
    """`small_spread` is a promise that, while e^v is below it, f is a smooth function of e^2v. 0 promises nothing."""
    low, high = table.extent
    nodes = np.arange(high, low, -step)
    rule = Rule(nodes, np.asarray(table.log_density(nodes) + np.log(step)), even_checks(nodes.size))
    return _with_small_spreads_merged(rule, small_spread) if small_spread else rule


def _with_small_spreads_merged(rule: Rule, small_spread: float) -> Rule:
    merged = rule.nodes < np.log(small_spread)
    if merged.sum() < 3 * _SMALL_SPREAD_NODES:
        return rule
    spreads, weights = np.exp(rule.nodes[merged]), np.exp(rule.log_weights[merged])
    largest, total = spreads.max(), weights.sum()
    squares, weights = (spreads / largest) ** 2, weights / total
    new_squares, new_weights = gauss_rule(squares, weights, _SMALL_SPREAD_NODES)
    # The check needs f at the old nodes, and takes it from the polynomial through the new ones (Lagrange's form).
    others = ~np.eye(_SMALL_SPREAD_NODES, dtype=bool)
    factors = (squares[:, None, None] - new_squares) / np.where(others, new_squares[:, None] - new_squares, 1)
    checks = (weights * factors.prod(axis=2, where=others).T) @ rule.checks[merged] / new_weights[:, None]
    new = np.log(largest * np.sqrt(new_squares)), np.log(total * new_weights), checks
    return Rule(*(np.concatenate([old[~merged], added]) for old, added in zip(rule, new, strict=True)))


def _scaled(log_terms: Array) -> tuple[Array, Array]:
    """The log of each row's largest term, and the terms over that."""
    top = np.fmax.reduce(log_terms, axis=1, initial=-1e300)
    terms = log_terms - top[:, None]
    return top, np.exp(np.fmax(terms, _NEGLIGIBLE, out=terms), out=terms)


def log_sums(log_terms: Array) -> Array:
    """Each row's log Σ exp."""
    top, terms = _scaled(log_terms)
    return np.asarray(top + np.log(terms.sum(axis=1)))


def checked_log_sums(log_terms: Array, checks: Array) -> Array:
    """Two columns: each row's log Σ exp, and the measure of its error, which is the transform over the sum.

    An integrand that has not died out by the end nodes is cut off there. Finer nodes could not mend that, so the end
    nodes' share of the sum is taken off the measure.
    """
    top, terms = _scaled(log_terms)
    total, (real, imaginary, ends) = terms.sum(axis=1), (terms @ checks).T
    return np.column_stack([top + np.log(total), (np.hypot(real, imaginary) - 2 * abs(ends)) / total])
