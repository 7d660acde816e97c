"""The posterior over all ways to cut a series into segments, by forward and backward sums (Fearnhead 2006).

A partition weighs the product, over its segments, of the evidence times the odds of a change. Steps are taken a block
at a time, so that NumPy works on tables. Each table has a row for a segment's last step, and a column for its first.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg.blas import dtrsv

from conjugate_api.distributions.base import Belief
from conjugate_api.errors import NumericalError
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.running import joined, running_total
from conjugate_api.numerics.elementwise import LARGEST, Array, Indices, Real
from conjugate_api.operations.series.step_moments import StepMoments, weighted_powers

MeanAndSd: TypeAlias = Callable[[Belief], tuple[Real, Real]]
BLOCK = 48  # steps: enough to spread NumPy's overhead, while a table stays in the processor's cache
# NumPy copies rows that are shorter than its buffer of 8,192 numbers, which triples the cost of a column plus a row.
BUFFER = 128
NEGLIGIBLE = 40.0  # in logs. Even 5,000 first steps that are dropped at this level hold under 1e-13 together.


class Partitions(NamedTuple):
    change_probability: Array  # that each step starts a segment
    mean: Array
    sd: Array
    likeliest: list[range]


class ShortSegments:
    """Those that lie within one block, for all blocks at once."""

    def __init__(self, steps: Likelihood, numbers: Indices, prior: Belief, mean_and_sd: MeanAndSd) -> None:
        """`numbers` has a row of steps for each block."""
        # The axes are how many of the block's steps have passed, the block, and the segment's first step.
        passed = np.arange(BLOCK + 1)
        added = np.where(passed[:, None, None] > np.arange(BLOCK), numbers.T[passed - 1, :, None], 0)
        pooled = running_total(steps[added], BLOCK + 1)
        self.heads, self.tails = pooled[1:, :, 0], pooled[-1]  # from the block's start, and to its end

        last, first = np.tril_indices(BLOCK)
        before, after = (pooled[count, :, first].update(prior) for count in (last, last + 1))
        # By the chain rule, what `log_evidence` leaves out belongs to single steps, so is alike in all partitions.
        tables = np.zeros((3, BLOCK, BLOCK, len(numbers)))
        tables[:, last, first] = np.broadcast_arrays(steps[numbers.T[last]].log_evidence(before), *mean_and_sd(after))
        gains, self.mean, self.sd = np.moveaxis(tables, -1, 1)
        self.log_evidence = np.where(np.tri(BLOCK, dtype=bool), gains.cumsum(axis=1), -np.inf)


class Block(NamedTuple):
    """What the backward pass needs. The tables give where a segment started, given that it ends at each step."""

    short: Array
    long: Array  # for the segments that started in earlier blocks
    firsts: Indices  # of the columns of `long`
    beliefs: Belief  # from each of those steps to the block's start


def partitions(steps: Likelihood, count: int, prior: Belief, probability: float, mean_and_sd: MeanAndSd) -> Partitions:
    """`steps` has a step 0 with no data, and then the `count` steps."""
    numbers = np.arange(1, count + 1 + -count % BLOCK).reshape(-1, BLOCK)
    short = ShortSegments(steps, np.where(numbers <= count, numbers, 0), prior, mean_and_sd)
    with np.errstate():  # which restores the buffer's size
        np.setbufsize(BUFFER)
        blocks, best_first = _forward(short, prior, np.log(probability) - np.log1p(-probability))
        starts, moments = _backward(short, blocks, count, mean_and_sd)
    if not np.isfinite(starts).all():
        raise NumericalError("no partition has evidence that a double can hold")
    likeliest, end = [], count
    while end:
        likeliest.append(range(int(best_first[end - 1]), end))
        end = likeliest[-1].start
    mean, sd = moments.mean_and_sd()
    return Partitions(starts[:count].clip(0, 1), mean[:count], sd[:count], likeliest[::-1])


def _forward(short: ShortSegments, prior: Belief, log_odds: float) -> tuple[list[Block], Indices]:
    """The blocks, and for each step the first of the last segment in the likeliest partition that ends there."""
    blocks, best_first = [], []
    # For each first step that still counts: the data since, and the log weight of all partitions and of the best.
    firsts, carried, totals, bests = np.arange(0), short.tails[0, :0], np.empty(0), np.empty(0)
    total: Array = np.zeros(1)  # the same, for the steps before each of this block's
    best = total
    for index, within in enumerate(short.log_evidence + log_odds):
        heads, beliefs = short.heads[:, index], carried.update(prior)
        left_out = short.log_evidence[index, :, 0] - heads.log_evidence(prior)
        further = np.asarray(heads[:, None].log_evidence(beliefs))
        long, peak = _exp_by_row(further + totals)
        long_total = np.log(long.sum(axis=1)) + peak + left_out
        long_first, long_best = _best_by_row(further + bests, firsts)
        long_best += left_out

        total, best = _summed(total[-1], long_total, within), _greatest(best[-1], long_best, within)
        long *= np.exp(peak + left_out - total[1:])[:, None]
        blocks.append(Block(np.exp(total[:-1] + within - total[1:, None]), long, firsts, beliefs))
        own_firsts = index * BLOCK + np.arange(BLOCK)
        best_first.append(np.where(long_best >= best[1:], long_first, own_firsts[(best[:-1] + within).argmax(axis=1)]))

        firsts, gain = np.append(firsts, own_firsts), further[-1] + left_out[-1]
        totals, bests = (
            np.append(totals + gain, total[:-1] + within[-1]),
            np.append(bests + gain, best[:-1] + within[-1]),
        )
        carried = joined(np.concatenate, [carried + heads[-1], short.tails[index]])
        # Whatever comes later, carrying on beats a fresh start by at most the greatest ratio of posterior to prior.
        margin = np.where(carried.has_peak, -carried.log_evidence(prior), np.inf) - log_odds + NEGLIGIBLE
        kept = ~((totals + margin < total[-1]) & (bests + margin < best[-1]))
        firsts, carried, totals, bests = firsts[kept], carried[kept], totals[kept], bests[kept]
    return blocks, np.concatenate(best_first)


def _greatest(before: float, long: Array, within: Array) -> Array:
    """The log weight of the best partition of the steps before a block, and up to each of its steps."""
    best = np.append(before, long)
    for _ in range(BLOCK):  # each round allows one more change within the block
        better = (best[:-1] + within).max(axis=1)
        if not (better > best[1:]).any():
            break
        best[1:] = np.maximum(best[1:], better)
    return best


def _summed(before: float, long: Array, within: Array) -> Array:
    """The same for all partitions together. In units of its greatest term, no sum can overflow."""
    unit = _greatest(before, long, within)
    equations = np.eye(BLOCK + 1)
    equations[1:, :-1] -= np.exp(unit[:-1] + within - unit[1:, None])
    return np.asarray(unit + np.log(dtrsv(equations, np.exp(np.append(before, long) - unit), lower=True)))


def _exp_by_row(logs: Array) -> tuple[Array, Array]:
    """Each row's exponentials over their greatest, and the log of that."""
    peak = logs.max(axis=1, initial=-LARGEST)
    return np.exp(logs - peak[:, None]), peak


def _best_by_row(logs: Array, firsts: Indices) -> tuple[Indices, Array]:
    if not firsts.size:
        return np.zeros(BLOCK, np.intp), np.full(BLOCK, -np.inf)
    columns = logs.argmax(axis=1)
    return firsts[columns], logs[np.arange(BLOCK), columns]


def _backward(
    short: ShortSegments, blocks: list[Block], count: int, mean_and_sd: MeanAndSd
) -> tuple[Array, StepMoments]:
    """The probability that each step starts a segment. One ends just before it, or else at the last step."""
    starts, moments, short_weights = np.zeros(len(blocks) * BLOCK + 1), StepMoments(), []
    starts[count] = 1
    for index, block in reversed(list(enumerate(blocks))):
        start = index * BLOCK
        following = np.eye(BLOCK)
        following[:-1] -= block.short.T[1:]
        ends = dtrsv(following, starts[start + 1 : start + BLOCK + 1])
        short_weights.append(ends[:, None] * block.short)
        starts[start : start + BLOCK] += ends @ block.short
        if block.firsts.size and (long_starts := ends @ block.long).any():
            starts[block.firsts] += long_starts
            _add_long(moments, block, start, ends, *mean_and_sd(short.heads[:, index, None].update(block.beliefs)))
    _add_short(moments, np.array(short_weights[::-1]), short.mean, short.sd)
    return starts, moments


def _add_long(moments: StepMoments, block: Block, start: int, ends: Array, mean: Real, sd: Real) -> None:
    """These segments all hold the block's first step, and share the centre of a likely one."""
    firsts, last = block.firsts, (ends * block.long.max(axis=1)).argmax()
    centre = np.broadcast_to(mean, block.long.shape)[last, block.long[last].argmax()]
    centre = centre if np.isfinite(centre) else 0.0
    powers, by_first = weighted_powers(block.long, mean, sd, centre), np.zeros((3, start - firsts[0]))
    by_first[:, firsts - firsts[0]] = [ends @ power for power in powers]
    by_last = ends * [power.sum(axis=1) for power in powers]
    holding = np.hstack([by_first.cumsum(axis=1), by_last[:, ::-1].cumsum(axis=1)[:, ::-1]])
    moments.add(np.arange(firsts[0], start + BLOCK), centre, holding)


def _add_short(moments: StepMoments, weight: Array, mean: Array, sd: Array) -> None:
    """Segments with the same first step share a centre."""
    centre = np.nan_to_num(np.take_along_axis(mean, weight.argmax(axis=1, keepdims=True), axis=1), posinf=0)
    holding = np.array(weighted_powers(weight, mean, sd, centre))[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    step, first = np.tril_indices(BLOCK)
    steps = BLOCK * np.arange(len(weight))[:, None] + step
    moments.add(steps.ravel(), centre[:, 0, first].ravel(), holding[:, :, step, first].reshape(3, -1))
