"""Updates rows a chunk at a time, and gathers their figures into columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from conjugate_api import limits
from conjugate_api.errors import Path, Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.likelihoods.empirical import fit_prior
from conjugate_api.numerics.elementwise import Indices, Mask
from conjugate_api.operations.batch.answer import BatchAnswer, RowError, RowsPosterior
from conjugate_api.operations.batch.column_tree import ColumnTree
from conjugate_api.operations.batch.request import BatchRequest, RowsRequest
from conjugate_api.operations.batch.row_filter import LocateError, RowFilter
from conjugate_api.operations.common.diagnostics import CONFLICT, CONFLICT_ADVICE, conflict
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.operations.common.summary import defined
from conjugate_api.schemas.base import M
from conjugate_api.schemas.columns import columns_in, take
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.prior import NamedPrior

CHUNK = 16_384  # rows at a time, so that the temporaries stay in the processor's cache
MOST_LISTED = 100  # bad rows: enough to show a pattern, without swelling the answer
FITTED = (
    "The prior was fitted to these rows, and the intervals leave out the uncertainty of that fit: "
    "with few rows they are too narrow."
)
NO_SPREAD = (
    " The rows show no spread to fit beyond chance, so the prior is worth all of them together, and every row "
    "gets nearly the pooled estimate."
)


@dataclass
class Rows:
    answer: BatchAnswer
    flagged: dict[str, Mask] = field(default_factory=dict)  # by warning code, which rows it concerns

    def warn(self, code: str, message: str, rows: Mask = True) -> None:
        self.answer["warnings"].append({"code": code, "message": message})
        self.flagged[code] = rows

    def name(self, rows: Mask, noun: str) -> str:
        """Such as "2 of 27 rows (a, b)"."""
        found, ids = np.flatnonzero(rows), self.answer["ids"]
        names = ", ".join(str(ids[row])[:50] if ids else f"row {row}" for row in found[:5])
        return f"{found.size:,} of {self.answer['rows']:,} {noun} ({names}{', …' * (found.size > 5)})"


def batch(family: Family, request: BatchRequest) -> BatchAnswer:
    data = request.data or family.data_form()
    lengths = _lengths(request, data)

    def locate_error(refusal: Refusal, row: int) -> Refusal:
        if refusal.path in lengths:
            return Refusal(refusal.detail, *refusal.path, row)
        return Refusal(f"{refusal.detail} (row {row})", *refusal.path)

    count = next(iter(lengths.values()), len(request.ids) if request.ids else 1)
    return update_rows(family, request, data, request.ids, count, locate_error).answer


def update_rows(
    family: Family, request: RowsRequest, data: Data, ids: Sequence[str | int] | None, count: int, locate: LocateError
) -> Rows:
    prior, quantity, thresholds = request.prior, request.quantity or family.quantities[0], request.thresholds or []
    _check_sizes(family, request, data, ids, count)
    row_filter, remaining, fit_warning = RowFilter(request.on_error == "skip", locate), np.arange(count), None
    if isinstance(prior, NamedPrior) and prior.name == "empirical":
        prior.require_one_form(prior.model_fields_set)

        def reduce_rows(rows: Indices) -> Likelihood:
            some = _checked(data, rows, "data")
            with within("data"):
                return some.reduced(request.prior).weighted_likelihood()

        assert family.empirical_priors
        remaining, likelihood = row_filter.run(remaining, reduce_rows)
        fitted, spread = fit_prior(likelihood, family.empirical_priors)
        prior, fit_warning = prior.model_construct(None, **fitted.params), FITTED + NO_SPREAD * (not spread)

    def infer_rows(rows: Indices) -> Inference:
        return infer(family, _checked(prior, rows, "prior"), _checked(data, rows, "data"))

    mean, sd, lower, upper, *above = figures = np.full((4 + len(thresholds), count), np.nan)
    conflicted, priors, posteriors = np.zeros(count, bool), ColumnTree(count, keep_numbers=True), ColumnTree(count)
    for start in range(0, max(remaining.size, 1), CHUNK):
        rows, inference = row_filter.run(remaining[start : start + CHUNK], infer_rows)
        marginal = defined(inference.marginal(quantity))
        tails = (marginal.tails(threshold)[1] for threshold in thresholds)
        for column, values in zip(
            figures, [marginal.mean, marginal.sd, *marginal.interval(request.level), *tails], strict=True
        ):
            column[rows] = values
        conflicted[rows] = conflict(inference)[1]
        priors.fill(rows, inference.prior_form.params_of(inference.prior))
        posteriors.fill(rows, inference.posterior.params)

    posterior: RowsPosterior = {
        "params": posteriors.params,
        "mean": mean,
        "sd": sd,
        "interval": {"level": request.level, "lower": lower, "upper": upper},
        "exceedance": [{"threshold": t, "above": tail} for t, tail in zip(thresholds, above, strict=True)],
    }
    result = Rows(
        BatchAnswer(
            family=family.name,
            quantity=quantity,
            rows=count,
            ids=ids,
            prior={"params": priors.params},
            posterior=posterior,
            warnings=[],
        )
    )
    if fit_warning:
        result.warn("fitted-prior", fit_warning)
    if conflicted.any():
        message = f"In {result.name(conflicted, 'rows')} the data lie over 3 prior-predictive sds from what the prior"
        result.warn(CONFLICT, f"{message} expects. {CONFLICT_ADVICE}", conflicted)
    if row_filter.skip:
        listed = [RowError(row=row, detail=refusal.sentence) for row, refusal in row_filter.first(MOST_LISTED)]
        result.answer["row_errors"], result.answer["row_errors_omitted"] = listed, row_filter.count - len(listed)
    return result


def _lengths(request: RowsRequest, data: Data) -> dict[Path, int]:
    return {path: column.size for path, column, _ in (*columns_in(data, "data"), *columns_in(request.prior, "prior"))}


def _check_sizes(family: Family, request: RowsRequest, data: Data, ids: Sequence[str | int] | None, count: int) -> None:
    lengths = _lengths(request, data) | ({} if ids is None else {("ids",): len(ids)})
    for path, length in lengths.items():
        require(length == count, f"has {length:,} rows, but the other columns have {count:,}", *path)
    parts, thresholds = request.prior.component_count, len(request.thresholds or ())
    width = 4 + thresholds + (3 * parts if parts > 1 else 2)
    plain = family.most_rows.get(request.quantity or family.quantities[0], limits.BATCH_WORK) // parts
    most = min(limits.BATCH_NUMBERS // width, plain, 10 * plain // (thresholds + 1))
    require(
        count <= most,
        f"has {count:,} rows, and the limit is {most:,} with this prior, quantity and number of thresholds",
    )


def _checked(form: M, rows: Indices, name: str) -> M:
    taken = take(form, rows)
    for path, column, domain in columns_in(taken, name):
        if domain:
            require(domain.holds(column), domain.complaint, *path)
    return taken
