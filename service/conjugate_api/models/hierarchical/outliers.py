"""Heavy tails for a population of units, so that a unit far from the rest keeps its own evidence.

    p(θ) = weight_0 · core(θ) + Σ weight_k · wide_k(θ)

All the parts are conjugate and have one mean. Their widths grow geometrically, and their weights are fitted by EM, as
in Stephens (2017), "False discovery rates: a new deal". The wide parts are kept only if they fit clearly better than
the core does alone. The core itself is then a hierarchical model of the units, each weighted by its probability of
being in the core, so the doubt about the core's mean and spread still reaches every unit.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.distributions.mixtures.array_mixture import ArrayMixture, TwoParameter
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.models.hierarchical.units import Units, distinct
from conjugate_api.numerics.chunks import in_chunks
from conjugate_api.numerics.elementwise import Array, Real

_FEWEST_UNITS = 8  # With fewer, the core's own spread widens to take in an outlier.
_FEWEST_IN_CORE = 4.5  # With fewer, a new unit from a normal core would have no variance.
_CORE_BONUS = 10.0  # The core counts as having this many more units, so that it holds the bulk where fits are equal.
_LEAST_GAIN = 2.0  # The wide parts must raise the log likelihood by this much.
_LEAST_UNITS = 0.02  # A wide part that accounts for fewer units than this is dropped.
_MOST_WIDTHS, _MOST_CENTRINGS, _EM_STEPS = 40, 8, 50


@dataclass(frozen=True)
class Outliers:
    """The fitted population. The first of `parts` is the core, and their parameters have the shape (part, 1)."""

    kind: type[Units]
    parts: TwoParameter
    log_weights: Array

    def _shares(self, values: Array, sizes: Array) -> Array:
        """The probability that each unit is from each part, in the shape (part, unit)."""
        logs = self.log_weights[:, None] + self.kind.plain(values, sizes).log_evidence_of(self.parts)
        return np.asarray(special.softmax(logs, axis=0))

    def core_of(self, units: Units) -> Units:
        """The units, each weighted by its probability of being in the core."""
        shares = in_chunks(lambda *some: self._shares(*some)[0], self.log_weights.size, units.values, units.sizes)
        return type(units)(units.values, units.sizes, units.weights * shares)

    def blended(self, in_core: ArrayMixture, values: Array, sizes: Array) -> ArrayMixture:
        """The units' posteriors, from those that they would have if they were sure to be in the core."""
        whole = ArrayMixture.of(self._shares(values, sizes), self.kind.plain(values, sizes).update_one(self.parts))
        weights = np.concatenate([whole.weights[:1] * in_core.weights, whole.weights[1:]])
        return ArrayMixture(whole.kind, weights, np.concatenate([in_core.params, whole.params[:, 1:]], axis=1))

    def new_unit(self, in_core: Continuous) -> Continuous:
        params = ArrayMixture.of(self.log_weights[:, None], self.parts).params[:, 1:, 0]
        return Mixture(list(np.exp(self.log_weights)), [in_core, *(self.kind.conjugate(*each) for each in params.T)])


class _Fit(NamedTuple):
    centre: float  # This is the linked mean of every part.
    widths: Array
    weights: Array  # Only the core's and those of wider parts are above 0.
    log_likelihood: float  # It includes the core's bonus.
    best_single: float  # This is the log likelihood of the best one part alone.


def fit_outliers(units: Units, ordinary: TwoParameter) -> Outliers | None:
    """None if the wide parts fit no better than `ordinary`, the best population that has none."""
    if units.count < _FEWEST_UNITS:
        return None
    link = units.conjugate.link
    bins = _binned(units, centre := float(link.forward(ordinary.mean)))
    for _ in range(_MOST_CENTRINGS):
        fit = _fit_weights(bins, centre)
        centre, error = _recentred(bins, fit)
        if not abs(centre - fit.centre) > 0.2 * error:
            break
    plain = float(bins.weights @ bins.plain(bins.values, bins.sizes).log_evidence_of(ordinary))
    (kept,) = (fit.weights * units.count > _LEAST_UNITS).nonzero()
    if not (fit.log_likelihood > max(plain, fit.best_single) + _LEAST_GAIN and kept.size > 1):
        return None
    weights = fit.weights[kept] / fit.weights[kept].sum()
    outliers = Outliers(type(units), units.population(fit.centre, fit.widths[kept, None]), np.log(weights))
    return outliers if outliers.core_of(bins).count > _FEWEST_IN_CORE else None


def _departures(units: Units, centre: float) -> tuple[Real, Real]:
    """How far each unit's own estimate lies from the centre, and its standard error, both in linked units."""
    link = units.conjugate.link
    gaps = units.plain(units.values, units.sizes).best_fit - link.inverse(centre)
    return gaps / np.exp(link.log_jacobian(centre)), units.standard_error(centre, units.sizes)


def _binned(units: Units, centre: float) -> Units:
    """Units of nearly one size and one departure are merged, so that the fit's cost does not grow with their number."""
    scores = np.divide(*_departures(units, centre))
    low, middle, high = np.quantile(scores, [0.16, 0.5, 0.84], weights=units.weights, method="inverted_cdf")
    # A bin is a tenth of an sd wide among the bulk of the units, and a constant share of the distance far from them.
    steps = 50 * np.arcsinh((scores - middle) / max((high - low) / 2, 1) / 5)
    _, index = distinct(steps.round(), (np.log(units.sizes) / 0.3).round())
    weights = np.bincount(index, units.weights).astype(float)
    values, sizes = (np.bincount(index, units.weights * each) / weights for each in (units.values, units.sizes))
    return type(units)(values, sizes, weights)


def _widths(units: Units, centre: float) -> Array:
    """Values of τ, √2 apart if that is not too many, from none to speak of to one that reaches the furthest unit."""
    departures, errors = _departures(units, centre)
    narrowest, furthest = float(units.weights @ errors**-2) ** -0.5 / 2, float(np.max(np.abs(departures)))
    if units.conjugate.link is not IDENTITY:
        # A wide gamma or beta population reaches to about τ² times its mean.
        narrowest, furthest = min(narrowest, 0.25), max(np.sqrt(furthest), 2)
    widest = max(2 * furthest, 4 * narrowest)
    return np.geomspace(narrowest, widest, int(min(2 + 2 * np.log2(widest / narrowest), _MOST_WIDTHS)))


def _log_likelihoods(units: Units, centre: float, widths: Array) -> Array:
    """Each unit's log likelihood under each part, in the shape (part, unit)."""
    logs = units.plain(units.values, units.sizes).log_evidence_of(units.population(centre, widths[:, None]))
    return np.fmax(logs, -1e300)


def _fit_weights(units: Units, centre: float) -> _Fit:
    """EM runs for every choice of the core at once. The wide parts of a core are 2, 4, 8, … times as wide as it is."""
    widths = _widths(units, centre)
    logs = _log_likelihoods(units, centre, widths)
    likelihoods = np.exp(logs - logs.max(axis=0)) + 1e-300
    core, distance = np.eye(widths.size), np.arange(widths.size) - np.arange(widths.size)[:, None]
    wide = (distance > 0) & (distance % 2 == 0)
    weights = 0.9 * core + 0.1 * wide / np.fmax(wide.sum(axis=1, keepdims=True), 1)
    for _ in range(_EM_STEPS):
        counts = weights * ((units.weights / (weights @ likelihoods)) @ likelihoods.T) + _CORE_BONUS * core
        weights = counts / counts.sum(axis=1, keepdims=True)
    totals = (np.log(weights @ likelihoods) + logs.max(axis=0)) @ units.weights + _CORE_BONUS * np.log(
        weights.diagonal()
    )
    best = int(totals.argmax())
    return _Fit(centre, widths, weights[best], totals[best], (logs @ units.weights).max())


def _recentred(units: Units, fit: _Fit) -> tuple[float, float]:
    """A better centre and its standard error: the mean of the units' estimates, each weighted by its precision."""
    link, (departures, errors), used = units.conjugate.link, _departures(units, fit.centre), fit.weights > 0
    widths = fit.widths[used]
    shares = special.softmax(np.log(fit.weights[used, None]) + _log_likelihoods(units, fit.centre, widths), axis=0)
    precisions = units.weights * (shares / (errors**2 + widths[:, None] ** 2)).sum(axis=0)
    step = precisions @ departures / precisions.sum() * np.exp(link.log_jacobian(fit.centre))
    centre = link.forward(link.inverse(fit.centre) + step)
    # Where the weighted units have no events at all, their mean has no linked value.
    return float(centre if np.isfinite(centre) else fit.centre), precisions.sum() ** -0.5
