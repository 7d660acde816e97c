"""The difference of two smooth, independent variables, as a Fourier series.

On an even grid the trapezoid rule is exact but for aliasing, which the spectrum shows. So one FFT gives the whole
distribution, where quadrature needs an integral for each point. Anything rough is declined.
"""

import math

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.links import Link
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.fourier_series import ERROR, MOST_TERMS, FourierSeries

# Tried in turn: how many of the wider sd a grid reaches each way, and its steps in the narrower sd. The first resolves
# counts above about 30, and the last a count or degrees of freedom of about 8.
GRIDS = (10.5, 2.6), (16.0, 6.0), (40.0, 20.0)


def convolve(x: Distribution, y: Distribution, scale: Link) -> FourierSeries | None:
    """Of `scale.forward(X) - scale.forward(Y)`. None if no grid resolves both."""
    (x_centre, x_sd), (y_centre, y_sd) = centre_and_sd(x, scale), centre_and_sd(y, scale)
    if not (0 < x_sd < math.inf and 0 < y_sd < math.inf):
        return None
    for reach, steps in GRIDS:
        width = 2 * reach * max(x_sd, y_sd)
        if not (needed := steps * width / min(x_sd, y_sd)) <= MOST_TERMS:
            break
        nodes = 2 ** math.ceil(math.log2(needed))
        step = width / nodes
        offsets = np.arange(0.5 - nodes / 2, nodes / 2) * step
        logs = np.array([_log_density(x, scale, x_centre + offsets), _log_density(y, scale, y_centre - offsets)])
        spectra = np.fft.rfft(np.fmax(np.exp(logs), 0), 2 * nodes)  # outside the support, a log density is NaN
        x_total, y_total = spectra[:, 0].real.tolist()
        aliasing = abs(spectra[:, -4:]).max() / 4  # a spectrum falls on, past the last frequency
        if abs(x_total * step - 1) + abs(y_total * step - 1) + aliasing * step < ERROR:
            start = x_centre - y_centre - width + step
            return FourierSeries(spectra[0] / x_total * (spectra[1] / y_total), start, 2 * width)
    return None


def centre_and_sd(distribution: Distribution, scale: Link) -> tuple[float, float]:
    """Of `scale.forward(X)`, roughly."""
    centre, sd = scale.rough_moments(distribution.mean, distribution.sd)
    return float(centre), float(sd)


def _log_density(distribution: Distribution, scale: Link, points: Array) -> Real:
    """Of `scale.forward(X)`. The linked density is the quickest to evaluate."""
    link = distribution.link
    if link is scale:
        return distribution.linked_bulk_log_density(points)
    u = np.asarray(link.forward(scale.inverse(points)))
    return distribution.linked_bulk_log_density(u) + (scale.log_jacobian(points) - link.log_jacobian(u))
