"""Updates rows a chunk at a time, and gathers their figures into columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import cast

import numpy as np

from conjugate_api.distributions.base import Belief, Params
from conjugate_api.errors import ImproperPosterior, Refusal, require, within
from conjugate_api.families.base import Family
from conjugate_api.likelihoods.base import Caution
from conjugate_api.numerics.elementwise import Array, Flags, Indices, Mask
from conjugate_api.operations.batch.answer import BatchAnswer, FurtherColumns, RowError
from conjugate_api.operations.batch.column_tree import ColumnTree
from conjugate_api.operations.batch.empirical import Empirical
from conjugate_api.operations.batch.figures import RowFigures, chunks
from conjugate_api.operations.batch.request import BatchRequest, RowsRequest
from conjugate_api.operations.batch.row_filter import LocateError, RowFilter
from conjugate_api.operations.batch.sizes import check_sizes, column_lengths
from conjugate_api.operations.common.diagnostics import (
    CONFLICT,
    CONFLICT_ADVICE,
    CONFLICT_SURPRISE,
    beyond_chance,
    cautions,
    conflict,
)
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.schemas.columns import checked
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.prior import NamedPrior, Prior

MOST_LISTED = 100  # bad rows: enough to show a pattern, without swelling the answer


@dataclass
class Rows:
    answer: BatchAnswer
    skipped: Indices
    flagged: dict[str, Mask] = field(default_factory=dict)  # by warning code, which rows it concerns

    def warn(self, code: str, message: str, rows: Mask = True) -> None:
        self.answer["warnings"].append({"code": code, "message": message})
        self.flagged[code] = self.flagged.get(code, False) | rows

    def name(self, rows: Mask, noun: str) -> str:
        """Such as "2 of 27 rows (a, b)". With no ids, rows count from 0 as in `row_errors`, and steps from 1."""
        found, ids = np.flatnonzero(rows), self.answer["ids"]
        label, first = ("step", 1) if noun == "steps" else ("row", 0)
        names = ", ".join(str(ids[row])[:50] if ids else f"{label} {row + first}" for row in found[:5])
        return f"{found.size:,} of {self.answer['rows']:,} {noun} ({names}{', …' * (found.size > 5)})"


class RowCautions:
    """The rows to which each caution applies, gathered a chunk at a time."""

    def __init__(self, count: int) -> None:
        self.rows: dict[Caution, Flags] = defaultdict(lambda: np.zeros(count, bool))

    def add(self, rows: Indices, inference: Inference, answered: Mask = True, quantity: str | None = None) -> None:
        for caution, applies in cautions(inference, quantity):
            self.rows[caution][rows] = applies & answered

    def warn(self, result: Rows, noun: str) -> None:
        for (code, finding, advice), rows in self.rows.items():
            if rows.any():
                result.warn(code, f"In {result.name(rows, noun)} {finding}. {advice}", rows)


def batch(family: Family, request: BatchRequest) -> Rows:
    data = request.data or family.data_form()
    return update_rows(family, request, data, request.ids, *count_and_locate(request, data))


def count_and_locate(request: RowsRequest, data: Data) -> tuple[int, LocateError]:
    """How many rows a JSON request has, and how to point at a fault in one."""
    lengths = column_lengths(request, data)

    def locate_error(refusal: Refusal, row: int) -> Refusal:
        if refusal.path in lengths:
            return Refusal(refusal.detail, *refusal.path, row)
        return Refusal(f"{refusal.detail} (row {row})", *refusal.path)

    return next(iter(lengths.values()), len(request.ids) if request.ids else 1), locate_error


def update_rows(
    family: Family, request: RowsRequest, data: Data, ids: Sequence[str | int] | None, count: int, locate: LocateError
) -> Rows:
    check_sizes(family, request, data, None if ids is None else len(ids), count)
    prior, row_filter, empirical = request.prior, RowFilter(request.on_error == "skip", locate), None
    remaining = np.arange(count)
    if isinstance(prior, NamedPrior) and prior.name == "empirical":
        prior.require_one_form(prior.model_fields_set)
        require(request.forget is None, "cannot go with `empirical`, which is learnt from these rows alone", "forget")
        remaining, reduced = row_filter.run(remaining, partial(reduced_rows, data, prior))
        empirical = Empirical(family, reduced.weighted_likelihood(), remaining.size, request)
        prior = prior.model_construct(None, **empirical.nearest.params)

    def infer_rows(rows: Indices) -> Inference:
        forget = checked(request.forget, rows, "forget")
        inference = infer(family, checked(prior, rows, "prior"), checked(data, rows, "data"), forget=forget)
        return empirical.applied(inference, np.shape(rows)) if empirical else inference

    def is_idle(refusal: Refusal, rows: Indices) -> Mask:
        """A row with no data has no fault of its own, though it leaves an improper prior improper."""
        if not isinstance(refusal, ImproperPosterior):
            return False
        return np.logical_not(reduced_rows(data, prior, rows).likelihood().has_data)

    surprises, cautioned = np.full(count, np.nan), RowCautions(count)
    figures, priors = RowFigures(family, request, count, infer_rows), ColumnTree(count, keep_numbers=True)
    for chunk in chunks(remaining):
        rows, inference = row_filter.run(chunk, figures.add, excused=is_idle)
        if not empirical:  # a prior that is learnt from the rows cannot be at odds with them
            surprises[rows] = conflict(inference)[0]
            cautioned.add(rows, inference)
        priors.fill(rows, inference.prior_form.params_of(inference.prior))
    for rows, unchanged in _sound_priors(family, prior, data, row_filter.skipped):
        priors.fill(rows, unchanged.params)
        figures.params.fill(rows, unchanged.params)
    result = assemble(figures, priors.params, ids, row_filter)
    warn_of_conflicts(result, surprises, "rows")
    cautioned.warn(result, "rows")
    if (idle := figures.unanswered(result.skipped)).any():
        finding = f"In {result.name(idle, 'rows')} the figures are null: there are no data, and the prior is improper."
        result.warn("improper-rows", f"{finding} Leave those rows out, or send a proper `prior`.", idle)
    return result


def warn_of_conflicts(result: Rows, surprises: Array, noun: str) -> None:
    """Some rows conflict by chance, and the warning needs more than that. One row warns just as its update does."""
    if beyond_chance(surprises, CONFLICT_SURPRISE, CONFLICT_SURPRISE):
        conflicted = surprises < CONFLICT_SURPRISE
        message = f"In {result.name(conflicted, noun)} the prior makes data this extreme very unlikely (p < 0.02)."
        if expected := int(CONFLICT_SURPRISE * np.isfinite(surprises).sum()):
            message += f" Chance alone may do that in about {expected:,}."
        result.warn(CONFLICT, f"{message} {CONFLICT_ADVICE}", conflicted)


def assemble(figures: RowFigures, prior: Params, ids: Sequence[str | int] | None, row_filter: RowFilter) -> Rows:
    answer: BatchAnswer = {
        "warnings": [],
        "family": figures.family.name,
        "quantity": figures.quantity,
        "rows": figures.count,
        "ids": ids,
        "posterior": figures.posterior,
        "prior": {"params": prior},
    }
    cast(FurtherColumns, answer).update(figures.further)
    if row_filter.skip:
        listed = [RowError(row=row, detail=refusal.sentence) for row, refusal in row_filter.first(MOST_LISTED)]
        answer["row_errors"], answer["row_errors_omitted"] = listed, row_filter.count - len(listed)
    return Rows(answer, row_filter.skipped)


def reduced_rows(data: Data, prior: Prior, rows: Indices) -> Data:
    some = checked(data, rows, "data")
    with within("data"):
        return some.reduced(prior)


def without_observations(data: Data) -> Data:
    known = {name for spellings in data.constants for name in spellings} & data.model_fields_set
    return data.model_construct(None, **{name: getattr(data, name) for name in known})


def _sound_priors(family: Family, prior: Prior, data: Data, rows: Indices) -> Iterator[tuple[Indices, Belief]]:
    """The priors of skipped rows, which stand as their posteriors so that a chain loses nothing."""

    def prior_of(constants: Data, rows: Indices) -> Belief:
        return infer(family, checked(prior, rows, "prior"), checked(constants, rows, "data")).prior

    # A prior may need the data's known constants, and a constant may be the row's very fault.
    for constants in (without_observations(data), data.model_construct()):
        if rows.size:
            unsound = RowFilter(skip=True, locate_error=lambda refusal, _: refusal)
            with suppress(Refusal):  # such as an improper prior, which has no parameters in any row
                sound, belief = unsound.run(rows, partial(prior_of, constants))
                yield sound, belief
                rows = unsound.skipped
