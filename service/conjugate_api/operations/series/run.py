"""`series`: each step's posterior is the next step's prior."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import every
from conjugate_api.operations.base import Tabular
from conjugate_api.operations.batch.column_tree import only_row
from conjugate_api.operations.batch.csv import tabular
from conjugate_api.operations.batch.figures import RowFigures, chunks
from conjugate_api.operations.batch.row_filter import LocateError, RowFilter
from conjugate_api.operations.batch.run import RowCautions, Rows, assemble, count_and_locate
from conjugate_api.operations.batch.sizes import check_sizes
from conjugate_api.operations.common.diagnostics import PRIOR_DECIDES
from conjugate_api.operations.common.inference import stays_improper
from conjugate_api.operations.series.answer import SeriesAnswer, SeriesParts
from conjugate_api.operations.series.changes import check_questions, describe_segments, find_changes
from conjugate_api.operations.series.request import Changes, SeriesRequest
from conjugate_api.operations.series.steps import Steps
from conjugate_api.operations.series.warnings import (
    FADED,
    warn_of_moved_level,
    warn_of_null_steps,
    warn_of_overdispersion,
    warn_of_segment_prior,
    warn_of_surprises,
)
from conjugate_api.schemas.data import Data
from conjugate_api.schemas.prior import OUT_OF_RANGE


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
    segments: list[range] = []
    if changes:
        steps, parts, segments = _with_changes(steps, changes, figures)
    else:
        parts = _in_order(steps, figures, cautioned, row_filter)
    result = assemble(figures, request.prior.params_of(steps.prior), ids, row_filter)
    result.answer = cast(SeriesAnswer, {**result.answer, **parts})
    # Each of these would also set off the later ones, whose advice would then mislead.
    explained = (
        warn_of_overdispersion(result, steps)
        or (changes and warn_of_segment_prior(result, steps, segments, changes.probability))
        or warn_of_surprises(result, steps, [steps.rows[segment.start] for segment in segments[1:]])
    )
    if not (explained or changes or request.forget):
        warn_of_moved_level(result, steps)
    cautioned.warn(result, "steps")
    if not changes:
        warn_of_null_steps(result, steps, figures.unanswered(result.skipped))
    return Series(result, steps)


def _in_order(steps: Steps, figures: RowFigures, cautioned: RowCautions, row_filter: RowFilter) -> SeriesParts:
    last, no_data = steps.inference(np.array([steps.rows.size])).posterior, steps.likelihood[0]
    if not every(last.in_range):
        require(steps.rows.size > 0, stays_improper(steps.data, no_data), "prior")
        lacks_data = not every(last.proper) or every(no_data.prior_decides(last, last))
        can_lack_data = bool(steps.request.forget) or not steps.prior.proper
        require(can_lack_data and lacks_data, f"give a last posterior that {OUT_OF_RANGE}", "data")
    refusing = RowFilter(False, row_filter.locate_error)  # a step that later ones rest on can no longer be skipped
    for earlier in chunks(np.arange(steps.rows.size)):
        chunk, (pooled, each) = steps.rows[earlier], steps.pooled_and_own(earlier + 1)
        sound = np.broadcast_to(each.posterior.in_range, chunk.shape)
        cautioned.add(chunk, pooled, sound)
        if steps.request.forget:
            faded = sound & no_data.prior_decides(each.posterior, each.posterior)
            cautioned.rows[FADED][chunk] = faded & ~cautioned.rows[PRIOR_DECIDES][chunk]
        refusing.run(chunk[sound], partial(figures.add, inference=each if sound.all() else None))
    # A skipped row passes on the belief that came to it.
    if (skipped := row_filter.skipped).size:
        skipped = skipped[np.broadcast_to(figures.infer_rows(skipped).posterior.in_range, skipped.shape)]
        figures.params.fill(skipped, figures.infer_rows(skipped).posterior.params)
    return {"next_prior": only_row(last.params)} if every(last.in_range) else {}


def _with_changes(steps: Steps, changes: Changes, figures: RowFigures) -> tuple[Steps, SeriesParts, list[range]]:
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
    return steps, {"segments": segments, "change_probability": change_probability}, found.likeliest
