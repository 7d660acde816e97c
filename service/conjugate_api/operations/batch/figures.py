"""What a request asks about each row, gathered into columns."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, cast

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array, Flags, Indices, Real
from conjugate_api.operations.batch.answer import DescriptionColumns, FurtherColumns, PredictiveColumns, RowsPosterior
from conjugate_api.operations.batch.column_tree import ColumnTree
from conjugate_api.operations.batch.request import RowsRequest
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.predictive import predictive
from conjugate_api.operations.common.summary import defined
from conjugate_api.operations.common.thresholds import check_thresholds
from conjugate_api.schemas.columns import checked, take
from conjugate_api.schemas.prediction import CountPrediction

InferRows: TypeAlias = Callable[[Indices], Inference]
CHUNK = 65_536  # rows at a time: enough to repay an interpolation of their quantiles, while temporaries stay small


def chunks(rows: Indices) -> Iterator[Indices]:
    """At least one, so that a request with no rows is checked like any other."""
    return (rows[start : start + CHUNK] for start in range(0, max(rows.size, 1), CHUNK))


class RowFigures:
    """Every column starts as NaN, and stays so in a row that is never added."""

    def __init__(
        self, family: Family, request: RowsRequest, count: int, infer_rows: InferRows, quantities: Sequence[str] = ()
    ) -> None:
        """`quantities` stand in for the family's own, where the data name them."""
        self.family, self.request, self.count, self.infer_rows = family, request, count, infer_rows
        self.quantities = quantities or family.quantities
        self.quantity = request.quantity or self.quantities[0]
        self.params, self.answered = ColumnTree(count), np.zeros(count, bool)
        self.described = self._description(request.thresholds, request.quantiles) if request.wants_summaries else None
        self.further: FurtherColumns = {}
        if "surprise" in request.included:
            self.further["surprise"] = self._column()
        if "evidence" in request.included:
            self.further["log_marginal_likelihood"] = self._column()
        if asked := request.predict:
            new_data = cast(PredictiveColumns, self._description(asked.thresholds, asked.quantiles))
            if isinstance(asked, CountPrediction):
                new_data["probabilities"] = [{"value": k, "probability": self._column()} for k in asked.at or ()]
            self.further["predictive"] = new_data
        if request.draws:
            self.rng = request.draws.generator(len(self.quantities), count)
            self.further["draws"] = {name: self._column(int(request.draws.n)) for name in self.quantities}

    @property
    def posterior(self) -> RowsPosterior:
        return cast(
            RowsPosterior, ({"params": params} if (params := self.params.params) else {}) | (self.described or {})
        )

    def unanswered(self, skipped: Indices) -> Flags:
        """The rows that have no figures, though they were not skipped."""
        null = ~self.answered
        null[skipped] = False
        return null

    def add(self, rows: Indices, inference: Inference | None = None) -> Inference:
        """Whatever may refuse a row comes first, so that a skipped row has no figures."""
        request, further, inference = self.request, self.further, inference or self.infer_rows(rows)
        marginal = inference.marginal(self.quantity)
        check_thresholds(marginal, checked(request.thresholds, rows, "thresholds"))
        if request.predict:
            asked = checked(request.predict, rows, "predict")
            _predict(further["predictive"], rows, predictive(inference, self.quantity, asked))
        self.params.fill(rows, inference.posterior.params)
        if self.described:
            _describe(self.described, rows, defined(marginal))
        if "surprise" in further:
            further["surprise"][rows] = inference.likelihood.surprise(inference.prior)
        if "log_marginal_likelihood" in further:
            further["log_marginal_likelihood"][rows] = inference.log_marginal_likelihood()
        if request.draws:
            self._draw(rows, inference, int(request.draws.n))
        self.answered[rows] = True
        return inference

    def add_alone(self, row: Indices) -> Inference:
        """One row, of a family whose beliefs cannot be columns. It gets no `params`."""
        request, further, inference = self.request, self.further, self.infer_rows(row)
        marginal = inference.marginal(self.quantity)
        check_thresholds(marginal, request.thresholds)
        if request.predict:
            _predict(further["predictive"], row, predictive(inference, self.quantity, request.predict))
        if self.described:
            _describe(self.described, row, marginal)
        if "log_marginal_likelihood" in further:
            further["log_marginal_likelihood"][row] = inference.log_marginal_likelihood()
        if request.draws:
            for name, drawn in self.family.draw(
                inference.posterior, inference.data, self.rng, int(request.draws.n)
            ).items():
                further["draws"][name][row] = drawn
        self.answered[row] = True
        return inference

    def _draw(self, rows: Indices, inference: Inference, n: int) -> None:
        each = inference if n == 1 else self.infer_rows(rows.repeat(n))
        for name, drawn in self.family.draw(each.posterior, each.data, self.rng, rows.size * n).items():
            self.further["draws"][name][rows] = drawn.reshape(-1, n)

    def _column(self, *width: int) -> Array:
        return np.full((self.count, *width), np.nan)

    def _description(self, thresholds: Sequence[Real] | None, quantiles: Sequence[float] | None) -> DescriptionColumns:
        return {
            "mean": self._column(),
            "sd": self._column(),
            "interval": {"level": self.request.level, "lower": self._column(), "upper": self._column()},
            "exceedance": [{"threshold": threshold, "above": self._column()} for threshold in thresholds or ()],
            "quantiles": [{"p": p, "value": self._column()} for p in quantiles or ()],
        }


def _describe(columns: DescriptionColumns, rows: Indices, distribution: Distribution) -> None:
    interval = columns["interval"]
    columns["mean"][rows], columns["sd"][rows] = distribution.mean, distribution.sd
    interval["lower"][rows], interval["upper"][rows] = distribution.interval(interval["level"])
    for tail in columns["exceedance"]:
        tail["above"][rows] = distribution.tails(take(tail["threshold"], rows))[1]
    for quantile in columns["quantiles"]:
        quantile["value"][rows] = distribution.quantile(quantile["p"])


def _predict(columns: PredictiveColumns, rows: Indices, new_data: Distribution) -> None:
    _describe(columns, rows, new_data)
    for count in columns.get("probabilities", ()):
        count["probability"][rows] = np.exp(new_data.log_density(count["value"]))
