"""`batch`: the same update as one request, on columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from conjugate_api import limits
from conjugate_api.errors import Refusal, require
from conjugate_api.families.base import Examples, Family
from conjugate_api.forms.columns import columns_in, take
from conjugate_api.forms.data import Data
from conjugate_api.forms.priors import Prior
from conjugate_api.likelihoods.empirical import fit_prior
from conjugate_api.numerics.elementwise import Real
from conjugate_api.operations.batch_answer import BatchAnswer
from conjugate_api.operations.batch_request import BatchRequest, RowsRequest, batch_request, rows_prior, takes_rows
from conjugate_api.operations.diagnostics import CONFLICT, CONFLICT_ADVICE, conflict
from conjugate_api.operations.inference import infer, reduce
from conjugate_api.operations.operation import Operation, answer_type
from conjugate_api.operations.sieve import Blame, Sieve
from conjugate_api.operations.summary import defined

CHUNK = 16_384  # rows at a time, so that the temporaries stay in the processor's cache
MOST_LISTED = 100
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
    answer: dict[str, Any]
    flagged: dict[str, Real] = field(default_factory=dict)  # by warning code, which rows it concerns

    def warn(self, code: str, message: str, rows: Real = True) -> None:
        self.answer["warnings"].append({"code": code, "message": message})
        self.flagged[code] = rows

    def name(self, rows: Real, noun: str) -> str:
        """Such as "2 of 27 rows (a, b)"."""
        found, ids = np.flatnonzero(rows), self.answer["ids"]
        names = ", ".join(str(ids[row])[:50] if ids else f"row {row}" for row in found[:5])
        return f"{found.size:,} of {self.answer['rows']:,} {noun} ({names}{', …' * (found.size > 5)})"


def batch(family: Family, request: BatchRequest) -> dict[str, Any]:
    data = request.data or family.data_form.model_validate({})
    lengths = _lengths(request, data)

    def blame(refusal: Refusal, row: int) -> Refusal:
        if refusal.path in lengths:
            return Refusal(refusal.detail, *refusal.path, row)
        return Refusal(f"{refusal.detail} (row {row})", *refusal.path)

    count = next(iter(lengths.values()), len(request.ids) if request.ids else 1)
    return update_rows(family, request, data, request.ids, count, blame).answer


def update_rows(
    family: Family, request: RowsRequest, data: Data, ids: Sequence[Any] | None, count: int, blame: Blame
) -> Rows:
    prior, quantity = request.prior, request.quantity or family.quantities[0]
    _check_sizes(family, request, data, ids, count)
    sieve, remaining, fit_warning = Sieve(request.on_error == "skip", blame), np.arange(count), None
    if prior.sent().get("name") == "empirical":
        prior.require_one_form(prior.sent())
        remaining, (_, _, likelihood) = sieve.run(
            remaining, lambda rows: reduce(family, prior, _checked(data, rows, "data"))
        )
        assert family.empirical_priors
        fitted, spread = fit_prior(likelihood, family.empirical_priors)
        prior, fit_warning = prior.model_construct(**fitted.params), FITTED + NO_SPREAD * (not spread)

    def work(rows: Real) -> dict[str, Any]:
        inference = infer(family, _checked(prior, rows, "prior"), _checked(data, rows, "data"))
        marginal = defined(inference.marginal(quantity))
        lower, upper = marginal.interval(request.level)
        above = [marginal.tails(threshold)[1] for threshold in request.thresholds or ()]
        posterior = {"params": inference.posterior.params, "mean": marginal.mean, "sd": marginal.sd}
        posterior |= {"interval": {"lower": lower, "upper": upper}, "exceedance": [{"above": tail} for tail in above]}
        return {
            "prior": inference.prior_form.params_of(inference.prior),
            "posterior": posterior,
            "conflict": conflict(inference)[1],
        }

    shared = posterior = conflicts = None
    for start in range(0, max(remaining.size, 1), CHUNK):
        rows, part = sieve.run(remaining[start : start + CHUNK], work)
        shared = _scatter(shared, part["prior"], rows, count, keep_numbers=True)
        posterior, conflicts = _scatter([posterior, conflicts], [part["posterior"], part["conflict"]], rows, count)
    assert posterior
    posterior["interval"] = {"level": request.level} | posterior["interval"]
    posterior["exceedance"] = [
        {"threshold": t} | tail for t, tail in zip(request.thresholds or (), posterior["exceedance"], strict=True)
    ]

    result = Rows({"family": family.name, "quantity": quantity, "rows": count, "ids": ids})
    result.answer |= {"prior": {"params": shared}, "posterior": posterior, "warnings": []}
    if fit_warning:
        result.warn("fitted-prior", fit_warning)
    if np.any(conflicted := conflicts == 1):
        message = (
            f"In {result.name(conflicted, 'rows')} the data lie over 3 prior-predictive sds from what the prior "
            "expects."
        )
        result.warn(CONFLICT, f"{message} {CONFLICT_ADVICE}", conflicted)
    if sieve.skip:
        listed = [{"row": row, "detail": refusal.sentence} for row, refusal in sieve.first(MOST_LISTED)]
        result.answer |= {"row_errors": listed, "row_errors_omitted": sieve.count - len(listed)}
    return result


def _lengths(request: RowsRequest, data: Data) -> dict[tuple[str | int, ...], int]:
    return {path: column.size for path, column, _ in (*columns_in(data, "data"), *columns_in(request.prior, "prior"))}


def _check_sizes(family: Family, request: RowsRequest, data: Data, ids: Sequence[Any] | None, count: int) -> None:
    lengths = _lengths(request, data) | ({} if ids is None else {("ids",): len(ids)})
    for path, length in lengths.items():
        require(length == count, f"has {length:,} rows, but the other columns have {count:,}", *path)
    parts, thresholds = request.prior.parts, len(request.thresholds or ())
    width = 4 + thresholds + (3 * parts if parts > 1 else 2)
    effort = parts * family.row_effort(request.quantity)
    most = min(
        limits.BATCH_NUMBERS // width,
        limits.BATCH_WORK // effort,
        10 * limits.BATCH_WORK // (effort * (thresholds + 1)),
    )
    require(
        count <= most,
        f"has {count:,} rows, and the limit is {most:,} with this prior, quantity and number of thresholds",
    )


F = TypeVar("F", Prior, Data)


def _checked(form: F, rows: Real, name: str) -> F:
    taken: F = take(form, rows)
    for path, column, domain in columns_in(taken, name):
        if domain:
            require(domain.holds(column), domain.complaint, *path)
    return taken


def _scatter(whole: Any, part: Any, rows: Real, count: int, *, keep_numbers: bool = False) -> Any:
    """Put some rows' results into full-length columns, through any nesting. Rows that never arrive stay NaN."""
    if isinstance(part, dict):
        return {
            key: _scatter(whole and whole[key], value, rows, count, keep_numbers=keep_numbers)
            for key, value in part.items()
        }
    if isinstance(part, list):
        return [
            _scatter(whole and whole[i], value, rows, count, keep_numbers=keep_numbers) for i, value in enumerate(part)
        ]
    if keep_numbers and not np.ndim(part):
        return part
    column = np.full(count, np.nan) if whole is None else whole
    column[rows] = part
    return column


def example_columns(family: Family) -> dict[str, list[Any]]:
    groups = list(family.example_groups.values())
    return {name: [group[name] for group in groups] for name in groups[0]}


def _examples(family: Family) -> Examples:
    data = {name: column if len(set(column)) > 1 else column[0] for name, column in example_columns(family).items()}
    request = {"prior": next(iter(family.examples.values()))["prior"], "data": data, "ids": list(family.example_groups)}
    fitted = (
        {"A prior fitted to the rows": request | {"prior": {"name": "empirical"}}} if family.empirical_priors else {}
    )
    return {"One prior for every row": request, **fitted}


BATCH = Operation(
    path="batch",
    summary="Update many rows at once",
    description="Columns in, and columns out. Each row equals what `update` gives.",
    request=batch_request,
    runs={"json": batch},
    answer=lambda family: answer_type(BatchAnswer, rows_prior(family)),
    examples=_examples,
    serves=takes_rows,
)
