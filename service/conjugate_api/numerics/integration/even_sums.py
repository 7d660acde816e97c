"""The trapezoid rule on shared, even nodes: several times cheaper than adaptive panels, where it is enough."""

import numpy as np

from conjugate_api.numerics.elementwise import Array

# Between the three rules that take every third node. The whole rule errs by the cube of it for one smooth peak, and
# by about a hundredth of it where a faint, sharp feature lies on a broad one.
_AGREEMENT = 1e-5
_CUT_OFF = 1e-5  # an end node with this share of the highest shows that the integrand goes on past the nodes


def log_even_sums(log_terms: Array) -> Array:
    """Each row's log Σ exp, or NaN if finer nodes could change it. The rows' length is a multiple of 3."""
    top = np.fmax(log_terms.max(axis=1), -1e300)
    terms = np.exp(log_terms - top[:, None])
    thirds = terms @ np.tile(np.eye(3), (terms.shape[1] // 3, 1))
    total = thirds.sum(axis=1)
    settled = (np.ptp(thirds, axis=1) < _AGREEMENT * total) | (terms[:, 0] + terms[:, -1] > _CUT_OFF)
    return np.where(settled, top + np.log(total), np.nan)
