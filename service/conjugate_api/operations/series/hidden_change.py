"""Whether the prior, or the lack of `changes`, hides a change.

Each segment's parameter is drawn from the prior, so a prior that is too narrow, far from the data or very vague makes a
new segment too costly. The witness is a prior that the data set: the family's default, updated by an average step
(the unit-information prior of Kass and Wasserman 1995), or by less if the steps differ too much for that. Under it,
each segment found is cut in two at every step.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from conjugate_api.distributions.base import Belief, Params
from conjugate_api.distributions.continuous.gamma import InverseGamma
from conjugate_api.distributions.joint.normal_inverse_gamma import NormalInverseGamma
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.normal_sample import NormalSample
from conjugate_api.likelihoods.running import running_total
from conjugate_api.likelihoods.uniform import Maximum
from conjugate_api.numerics.elementwise import ONE
from conjugate_api.operations.series.steps import Steps
from conjugate_api.schemas.default_prior import default_prior

WORTHS = 0.1 ** np.arange(10)  # in steps. Each is tried while it predicts single steps better than the last
MOST_TRIED = 500  # steps, evenly spaced, in a longer series
CLEAR_EVIDENCE = 1000  # a Bayes factor, which is high because every step is tried
CLEAR_ODDS = 20  # on a change at one step, with the probability of a change counted


def spanning_prior(steps: Steps) -> Belief | None:
    """For steps that forget nothing. None where the data are too few to give a proper one."""
    if (default := default_prior(steps.request.prior)) is None:
        return None
    count, total = steps.rows.size, steps.total
    if isinstance(total, NormalSample):
        return _spanning_means(cast(NormalSample, steps.likelihood), total)
    if isinstance(total, Maximum):  # A Pareto prior rules out every bound below its minimum.
        maxima = np.asarray(cast(Maximum, steps.likelihood).maximum)
        total = cast(Likelihood, replace(total, maximum=maxima[maxima > 0].min(initial=maxima.max())))
    start, sample = default.build(total), steps.likelihood[1 :: count // MOST_TRIED + 1]
    best, best_fit = None, -np.inf
    for worth in WORTHS:
        prior = total.scaled(worth / count).update(start)
        if not (prior.in_range and (fit := float(np.sum(sample.log_evidence(prior)))) > best_fit):
            break
        best, best_fit = prior, fit
    return best


def spanning_advice(prior: Belief | None) -> str:
    advice = "Send a `prior` that spans just the levels that you think possible"
    return advice if prior is None else f"{advice}, such as {json.dumps(rounded_params(prior, 6))}"


def rounded_params(prior: Belief, digits: int) -> Params:
    return {name: float(f"{value:.{digits}g}") for name, value in prior.params.items()}


def _spanning_means(steps: NormalSample, total: NormalSample) -> Belief | None:
    """A change in the mean inflates the variance of the whole series, so a segment's comes from neighbouring steps."""
    pairs = steps[1:-1] + steps[2:]
    variances = np.asarray(pairs.sum_of_squares / (pairs.n - 1))
    if not (variances := variances[variances > 0]).size:
        return None
    within, overall = np.median(variances), total.sum_of_squares / total.n
    prior = NormalInverseGamma(total.mean, np.minimum(within / overall, 1), InverseGamma(ONE, within))
    return prior if prior.in_range else None


def hidden_changes(steps: Steps, segments: list[range], prior: Belief, probability: float = 0.5) -> Iterator[int]:
    """For each segment that this prior would clearly cut, the row at which. `steps` restarts at each segment."""
    needed = np.log(max(CLEAR_EVIDENCE, CLEAR_ODDS * (1 - probability) / probability))
    for segment in segments:
        if len(segment) > 1:
            first, last = segment.start + 1, segment.stop
            stride = len(segment) // MOST_TRIED + 1
            before = steps.remembered[first:last:stride].update(prior)
            after = running_total(steps.likelihood[last:first:-1], len(segment) - 1)[::-stride]
            gains = np.asarray(after.log_evidence(prior) - after.log_evidence(before))
            if gains.max() > needed:
                yield int(steps.rows[first + stride * gains.argmax()])
