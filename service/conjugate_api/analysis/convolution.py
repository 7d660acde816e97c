"""An accelerator for the difference of two smooth, independent variables, as a Fourier series.

The characteristic function of X - Y is that of X times that of -Y. On an even grid the FFT gives each exactly but for
aliasing, which the highest frequencies show. So one FFT gives the whole distribution, where the reference method needs
an integral for each point. Anything rough is declined.
"""

import math

import numpy as np

from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.links import Link
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.numerics.fourier_series import ERROR, MOST_TERMS, FourierSeries

# These grids are tried in turn. Each is its reach to either side, in the wider sd, and its number of steps in the
# narrower sd. The first resolves counts above about 30, and the last a count or degrees of freedom of about 8.
GRIDS = (10.5, 2.6), (16.0, 6.0), (40.0, 20.0)


def convolve(x: Continuous, y: Continuous, scale: Link) -> FourierSeries | None:
    """The distribution of `scale.forward(X) - scale.forward(Y)`, or None if no grid resolves both."""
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
        spectra = np.fft.rfft(np.fmax(np.exp(logs), 0), 2 * nodes)  # Outside the support, a log density is NaN.
        x_total, y_total = spectra[:, 0].real.tolist()
        aliasing = abs(spectra[:, -4:]).max() / 4  # A spectrum goes on falling past the last frequency.
        if abs(x_total * step - 1) + abs(y_total * step - 1) + aliasing * step < ERROR:
            start = x_centre - y_centre - width + step
            return FourierSeries(spectra[0] / x_total * (spectra[1] / y_total), start, 2 * width)
    return None


def centre_and_sd(distribution: Continuous, scale: Link) -> tuple[float, float]:
    """Roughly, the mean and the sd of `scale.forward(X)`."""
    centre, sd = scale.rough_moments(distribution.mean, distribution.sd)
    return float(centre), float(sd)


def _log_density(distribution: Continuous, scale: Link, points: Array) -> Real:
    """The log density of `scale.forward(X)`, by way of the linked density, which is the quickest to evaluate."""
    link = distribution.link
    if link is scale:
        return distribution.linked_bulk_log_density(points)
    u = np.asarray(link.forward(scale.inverse(points)))
    return distribution.linked_bulk_log_density(u) + (scale.log_jacobian(points) - link.log_jacobian(u))
