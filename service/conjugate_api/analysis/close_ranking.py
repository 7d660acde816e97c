"""The ranking of groups, with an accelerator for smooth posteriors that overlap, as in most experiments.

On an even grid such a density is a sum of sinc functions through its values (Whittaker's cardinal series), so its cdf
is one product with a fixed matrix. The reference method is `Ranking`, on adaptive panels.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from conjugate_api.analysis.convolution import centre_and_sd
from conjugate_api.analysis.ranking import Ranking
from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.numerics.fourier_series import ERROR

NODES = 112
WIDEST_STEP = 0.35  # With steps of this many sds, a normal's spectrum is down to 1e-17 at the grid's limit.
FARTHEST = 6.0  # For groups more sds apart than this, a chance of being best would lose digits beside `ERROR`.
_STEPS = np.arange(NODES)
_UP_TO_NODE = 0.5 + special.sici(np.pi * (_STEPS - _STEPS[:, None]))[0] / np.pi
# These columns give a density's total, and its spectrum just short of the grid's limit, which bounds the aliasing.
_CHECKS = np.array([np.ones(NODES), np.cos(3.05 * _STEPS), np.sin(3.05 * _STEPS)]).T


def rank(groups: Sequence[Continuous], highest: bool) -> tuple[list[float], list[float]]:
    """Each group's probability of being best, and its expected shortfall from the best."""
    return _on_even_grid(groups, highest) or Ranking(groups, highest).solve()


def _on_even_grid(groups: Sequence[Continuous], highest: bool) -> tuple[list[float], list[float]] | None:
    """The same figures as `rank`, or None if the grid does not resolve the groups."""
    link = groups[0].link
    if any(isinstance(group, Mixture) for group in groups):  # A far, light part can still hold much of a loss.
        return None
    centres, sds = zip(*(centre_and_sd(group, link) for group in groups), strict=True)
    low, high, narrowest, widest = min(centres), max(centres), min(sds), max(sds)
    # On a log or logit scale, a wider density is more skewed.
    reach = widest * (9.0 if link is IDENTITY else 7.5 + 14 * widest)
    step = (high - low + 2 * reach) / NODES
    resolved = step < WIDEST_STEP * narrowest and abs(low) < 1e5 * narrowest  # Far from 0, nodes would be rounded.
    if not (resolved and high - low < FARTHEST * narrowest and math.isfinite(sum(centres) + sum(sds))):
        return None
    nodes = low - reach + step * _STEPS if highest else high + reach - step * _STEPS
    masses = np.exp(np.array([group.linked_bulk_log_density(nodes) for group in groups])) * step
    checks = masses.dot(_CHECKS)
    if not all(abs(total - 1) + math.hypot(*spectrum) / 4 < ERROR / 10 for total, *spectrum in checks.tolist()):
        return None
    masses /= checks[:, :1]
    beaten = np.maximum(masses.dot(_UP_TO_NODE), 1e-30)  # It stays above 0, so that it can be divided out.
    all_beaten = beaten.prod(axis=0)
    wins = (masses / beaten).dot(all_beaten).tolist()
    losses = ((beaten - all_beaten) * (step * np.exp(link.log_jacobian(nodes)))).sum(axis=1).tolist()
    if not abs((total := sum(wins)) - 1) < ERROR:
        return None
    return [win / total for win in wins], [max(loss, 0.0) for loss in losses]
