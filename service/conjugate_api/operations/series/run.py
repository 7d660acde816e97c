"""`series`: each step's posterior is the next step's prior."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from conjugate_api.errors import Refusal, require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Flags, every
from conjugate_api.operations.base import Tabular
from conjugate_api.operations.batch.column_tree import only_row
from conjugate_api.operations.batch.csv import tabular
from conjugate_api.operations.batch.figures import RowFigures, chunks
from conjugate_api.operations.batch.row_filter import LocateError, RowFilter
from conjugate_api.operations.batch.run import RowCautions, Rows, assemble, count_and_locate
from conjugate_api.operations.batch.sizes import check_sizes
from conjugate_api.operations.common.diagnostics import (
    CONFLICT,
    CONFLICT_SHIFT,
    CONFLICT_SURPRISE,
    PRIOR_DECIDES,
    beyond_chance,
)
from conjugate_api.operations.common.inference import stays_improper
from conjugate_api.operations.series.answer import SeriesAnswer, SeriesParts
from conjugate_api.operations.series.changes import check_questions, describe_segments, find_changes
from conjugate_api.operations.series.request import Changes, SeriesRequest
from conjugate_api.operations.series.steps import Steps
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.prior import OUT_OF_RANGE

SURPRISE_ADVICE = (
    "The parameter may have moved, so that the intervals lag behind it. "
    "Use `forget` with a low enough `keep` for a drift, or `changes` for jumps."
)
VAGUE_SEGMENTS = (
    "The prior is nearly improper, and each segment is drawn from it. Almost all of its mass is far from the data, so "
    "it hides real changes, and may take a run of zeros for one. "
    "Send a prior that spans just the levels that you think possible, such as one from two `quantiles`."
)
SEGMENT_ADVICE = (
    "Within the segments found, the data vary more than the model allows, so the intervals are too narrow. "
    "Check for wrong values, or for a drift, which `forget` suits better."
)


class Series(NamedTuple):
    result: Rows
    steps: Steps

    @property
    def answer(self) -> SeriesAnswer:
        return cast(SeriesAnswer, self.result.answer)

    def tabular(self) -> Tabular:
        if "segments" not in (answer := self.answer):
            return tabular(self.result)
        segment = np.full(answer["rows"], np.nan)
        segment[self.steps.rows] = np.searchsorted(
            [each["first"] for each in answer["segments"]], self.steps.rows, "right"
        )
        return tabular(self.result, {"change_probability": answer["change_probability"], "segment": segment})


def series(family: Family, request: SeriesRequest) -> Series:
    data = request.data or family.data_form()
    return update_steps(family, request, data, request.ids, *count_and_locate(request, data))


def update_steps(
    family: Family, request: SeriesRequest, data: Data, ids: Sequence[str | int] | None, count: int, locate: LocateError
) -> Series:
    if changes := request.changes:
        check_questions(request, count)
    check_sizes(family, request, data, None if ids is None else len(ids), count)
    row_filter = RowFilter(request.on_error == "skip", locate)
    steps = Steps.read(family, request, data, count, row_filter)
    figures = RowFigures(family, request, count, lambda rows: steps.inference(steps.at(rows)))
    cautioned = RowCautions(count)
    parts: SeriesParts
    if changes:
        steps, parts = _with_changes(steps, changes, figures)
    else:
        parts = _in_order(steps, figures, cautioned, row_filter)
    result = assemble(figures, request.prior.params_of(steps.prior), ids, row_filter)
    result.answer = cast(SeriesAnswer, {**result.answer, **parts})
    _warn_of_surprises(result, steps, [segment["first"] for segment in parts.get("segments", ())[1:]])
    cautioned.warn(result, "steps")
    if not changes:
        _warn_of_null_steps(result, figures.answered)
    elif steps.likelihood[0].prior_decides(steps.prior, steps.prior):  # with no data, so of the prior alone
        result.warn(PRIOR_DECIDES.code, VAGUE_SEGMENTS)
    return Series(result, steps)


def _in_order(steps: Steps, figures: RowFigures, cautioned: RowCautions, row_filter: RowFilter) -> SeriesParts:
    last = steps.inference(np.array([steps.rows.size]))
    if not every(last.posterior.in_range):
        complaint = stays_improper(steps.data, steps.remembered[steps.rows.size])
        require(every(steps.prior.proper | last.posterior.proper), complaint, "prior")
        raise Refusal(f"give a last posterior that is improper, or {OUT_OF_RANGE}", "data")
    refusing = RowFilter(False, row_filter.locate_error)  # a step that later ones rest on can no longer be skipped
    for earlier in chunks(np.arange(steps.rows.size)):
        chunk, (pooled, each) = steps.rows[earlier], steps.pooled_and_own(earlier + 1)
        sound = np.broadcast_to(each.posterior.in_range, chunk.shape)
        cautioned.add(chunk, pooled, sound)
        refusing.run(chunk[sound], partial(figures.add, inference=each if sound.all() else None))
    # A skipped row passes on the belief that came to it.
    skipped = row_filter.skipped
    skipped = skipped[np.broadcast_to(figures.infer_rows(skipped).posterior.in_range, skipped.shape)]
    figures.params.fill(skipped, figures.infer_rows(skipped).posterior.params)
    return {"next_prior": only_row(last.posterior.params)}


def _with_changes(steps: Steps, changes: Changes, figures: RowFigures) -> tuple[Steps, SeriesParts]:
    """Each step's surprise is under the belief from its latest segment in the likeliest partition."""
    found = find_changes(steps, changes)
    steps = steps.restarted([range(segment.start + 1, segment.stop + 1) for segment in found.likeliest])
    segments = describe_segments(steps, found.likeliest)
    mean, sd, change_probability = np.full((3, figures.count), np.nan)
    mean[steps.rows], sd[steps.rows] = found.mean, found.sd
    change_probability[steps.rows[1:]] = found.change_probability[1:]
    figures.described = {"mean": mean, "sd": sd}
    each = steps.inference(steps.at(steps.rows))
    figures.further["surprise"][steps.rows] = each.likelihood.surprise(each.prior)
    return steps, {"segments": segments, "change_probability": change_probability}


def _warn_of_null_steps(result: Rows, answered: Flags) -> None:
    null = ~answered
    null[result.skipped] = False
    if null.any():
        finding = f"In {result.name(null, 'steps')} the figures are null: the belief is improper, or {OUT_OF_RANGE}."
        result.warn(
            "improper-steps", f"{finding} Their data still count. A proper prior and `toward` avoid this.", null
        )


def _warn_of_surprises(result: Rows, steps: Steps, changes: list[int]) -> None:
    """Some steps surprise by chance, and so does one that starts a segment. The warning needs more than that."""
    surprise = result.answer["surprise"].copy()
    surprise[changes] = np.nan
    surprising = np.flatnonzero(surprise < CONFLICT_SURPRISE)
    # As in an update, a vague belief may be surprised and yet do no harm.
    each = steps.inference(steps.at(surprising))
    shifts = np.array([check.shift for check in each.likelihood.prior_checks(each.prior, each.posterior)])
    surprise[surprising] = np.where((shifts > CONFLICT_SHIFT).any(axis=0), surprise[surprising], 1)
    if beyond_chance(surprise, CONFLICT_SURPRISE):
        flagged = surprise < CONFLICT_SURPRISE
        advice = SEGMENT_ADVICE if "segments" in result.answer else SURPRISE_ADVICE
        where = f"In {result.name(flagged, 'steps')} the surprise is below {CONFLICT_SURPRISE}"
        result.warn(CONFLICT, f"{where}, beyond what chance explains. {advice}", flagged)
