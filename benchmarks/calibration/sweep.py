"""What is measured in one cell of the sweep.

Each run draws a truth, and then two groups' data from it, and compares the groups under the family's default prior. The
truth varies by a factor of 3 from run to run, since the miss rates of counts jump about from one fixed truth to the
next. A miss or a winner counts only if the answer carries no warning.
"""

import zlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

import conjugate_api
from conjugate_api.families import FAMILIES
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.compare import COMPARE
from conjugate_api.operations.compare.posteriors import Comparison

SURE = 0.975  # Of two groups that are alike, one should be this likely to be best in 5% of runs.


class Cell(NamedTuple):
    family: str
    setting: str
    draw: Callable  # For a generator, the truth and a size, it gives `data` and the data's own estimate.
    truth: float
    sizes: tuple  # One is for each group.
    fields: Mapping  # These are the prior, the quantity, and any other fields of the request.

    def runs(self, most):
        """A family that needs quadrature is about a hundred times as slow as a conjugate one, so it gets fewer."""
        return max(most // 5, 1) if FAMILIES[self.family].integrated else most


class Result(NamedTuple):
    intervals: int
    too_high: float  # This share of the intervals lay wholly above the truth.
    too_low: float
    false_winners: float
    refused: float
    distance: float  # This is the median distance from the estimate to the data's own, in widths of the interval.


def plain(tree):
    if isinstance(tree, Mapping):
        return {name: plain(branch) for name, branch in tree.items()}
    return tree.tolist() if isinstance(tree, np.ndarray | np.generic) else tree


def _compare(cell, fields):
    """Only the quantity that is asked about is worked out, which for an integrated family saves most of the time."""
    family = FAMILIES[cell.family]
    request = COMPARE.validate(family, fields)
    return Comparison.of(request.view_of(family), request)


def _warnings(cell, fields):
    """The operation is run directly, since `lift` has no route for it."""
    family = FAMILIES[cell.family]
    return COMPARE.run(family, COMPARE.validate(family, fields), "json")["warnings"]


@np.errstate(all="ignore")
def measure(cell, most_runs):
    rng, runs = np.random.default_rng(zlib.crc32(f"{cell.family} {cell.setting}".encode())), cell.runs(most_runs)
    misses, distances, winners, refused = [], [], 0, 0
    for _ in range(runs):
        truth = cell.truth * 3 ** rng.uniform(-0.5, 0.5)
        drawn = {name: cell.draw(rng, truth, size) for name, size in zip("AB", cell.sizes, strict=True)}
        fields = plain({**cell.fields, "groups": {name: {"data": data} for name, (data, _) in drawn.items()}})
        try:
            comparison = _compare(cell, fields)
        except conjugate_api.Refusal:
            refused += 1
            continue
        for name, (_, own) in drawn.items():
            marginal = comparison.marginals[name]
            lower, upper = marginal.interval(0.95)
            unwarned = not lower <= truth <= upper and not diagnose(comparison.inferences[name])
            misses.append([unwarned and truth < lower, unwarned and truth > upper])
            distances.append(abs(marginal.quantile(0.5) - own) / (upper - lower))
        if max(comparison.chances.values()) > SURE:
            winners += not _warnings(cell, fields)
    answered = runs - refused
    return Result(len(misses), *np.mean(misses, axis=0), winners / answered, refused / runs, np.nanmedian(distances))
