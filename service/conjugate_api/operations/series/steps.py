"""A series' sound steps, and the beliefs before and after each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from conjugate_api.distributions.base import Belief
from conjugate_api.errors import Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.running import joined, running_total
from conjugate_api.numerics.elementwise import Array, Indices, Real
from conjugate_api.operations.batch.column_tree import flatten
from conjugate_api.operations.batch.request import RowsRequest
from conjugate_api.operations.batch.row_filter import RowFilter
from conjugate_api.operations.batch.run import reduced_rows
from conjugate_api.operations.common.inference import Inference
from conjugate_api.schemas.columns import checked, columns_in, take
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.prior import Prior
from conjugate_api.schemas.tabular import TabularData


@dataclass(frozen=True)
class Steps:
    """Steps are numbered from 1. Each column starts with a step 0 that has no data, which stands for the prior."""

    family: Family
    request: RowsRequest
    rows: Indices  # of the request, for steps 1, 2, …
    data: Data
    likelihood: Likelihood
    prior: Belief
    remembered: Likelihood  # what the belief after each step holds of all data so far
    total: Likelihood  # the last of those, which stays as it is when the steps are restarted

    @classmethod
    def read(cls, family: Family, request: RowsRequest, data: Data, count: int, row_filter: RowFilter) -> Self:
        for path, _, _ in (*columns_in(request.prior, "prior"), *columns_in(request.forget, "forget")):
            raise Refusal("must be one number in a series, not a column", *path)
        require(
            getattr(request.prior, "name", None) != "empirical", "cannot be `empirical` in a series", "prior", "name"
        )

        def sound_data(rows: Indices) -> Data:
            for name in ("thresholds", "predict"):
                checked(getattr(request, name), rows, name)
            if data.is_raw:
                return _summary_of_each_value(checked(data, rows, "data"), request.prior)
            return reduced_rows(data, request.prior, rows)

        rows, reduced = row_filter.run(np.arange(count), sound_data)
        assert isinstance(reduced, TabularData)
        columns = _with_step_zero(reduced, rows.size)
        with within("data"):
            likelihood = columns.weighted_likelihood()
        with within("prior"):
            prior = request.prior.build(likelihood)
        for belief in (prior, request.forget.faded(prior, likelihood) if request.forget else prior):
            require_same_constants(columns, not any(flatten(belief.params)), "the prior depends on it")
        keep = request.forget.keep if request.forget else 1.0
        remembered = running_total(likelihood, rows.size + 1, keep)
        return cls(family, request, rows, columns, likelihood, prior, remembered, remembered[rows.size])

    def restarted(self, segments: list[range]) -> Self:
        """The same steps, where the belief starts again from the prior with each of these ranges of steps."""
        totals = (running_total(self.likelihood[each.start : each.stop], len(each)) for each in segments)
        return replace(self, remembered=joined(np.concatenate, [self.likelihood[:1], *totals]))

    def at(self, rows: Indices) -> Indices:
        """The step of each row, or the latest before a skipped one."""
        return self.rows.searchsorted(rows, "right")

    def inference(self, steps: Indices | int) -> Inference:
        """Each step's update, from the belief just before it."""
        return self.pooled_and_own(steps)[1]

    def pooled_and_own(self, steps: Indices | int) -> tuple[Inference, Inference]:
        """Each step's posterior, twice: the faded prior with all that is remembered, and the step's own update."""
        own, earlier, remembered = self.likelihood[steps], self.remembered[steps - 1], self.remembered[steps]
        start = self.prior
        if forget := self.request.forget:
            start, earlier = forget.faded(start, own, steps * 1.0), earlier.scaled(forget.keep)
        data, form = take(self.data, steps), self.request.prior
        pooled = Inference(self.family, data, True, remembered, form, start, remembered.update(start))
        return pooled, replace(pooled, likelihood=own, prior=earlier.update(start))


def require_same_constants(data: Data, holds: bool, reason: str) -> None:
    for spellings in data.constants:
        for name in spellings:
            varies = isinstance(getattr(data, name), np.ndarray)
            require(holds or not varies, f"must be the same in every step, since {reason}", "data", name)


def _summary_of_each_value(raw: Data, prior: Prior) -> Data:
    """A fault in a summary is laid at the value that it came from."""
    assert isinstance(raw, TabularData)
    with within("data"):
        raw.require_one_form(raw.model_fields_set - raw.side_fields())
        raw.with_constants(needed=True).check_values()
        summary = {name: np.float64(column) for name, column in raw.each_value().items()}
        for column in summary.values():
            require(np.isfinite(column), "is so large that its summary overflows: use a larger unit", "values")
        constants = {name: value for name, value in raw.sent().items() if name in raw.side_fields()}
        try:
            return raw.model_construct(None, **constants, **summary).reduced(prior)
        except Refusal as refusal:
            raise Refusal(refusal.detail, "values", rows=refusal.rows) from None


def _with_step_zero(data: TabularData, count: int) -> TabularData:
    """Observations become full columns. A constant stays a column only if it varies."""

    def constant(column: Array) -> Real:
        return np.append(column[0], column) if (column != column[:1]).any() else column[0] if count else np.nan

    observed = {name: np.append(0.0, np.broadcast_to(value, count)) for name, value in data.observations().items()}
    others = {
        name: constant(value)
        for name, value in data.sent().items()
        if name not in observed and isinstance(value, np.ndarray)
    }
    return data.model_copy(update=observed | others)
