"""When the parameter changed."""

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Belief
from conjugate_api.errors import Refusal, require
from conjugate_api.numerics.elementwise import Real, absolute
from conjugate_api.operations.batch.request import RowsRequest
from conjugate_api.operations.common.summary import Questions, defined, summarise_posterior
from conjugate_api.operations.series.answer import Segment
from conjugate_api.operations.series.hidden_change import spanning_advice, spanning_prior
from conjugate_api.operations.series.partitions import Partitions, partitions
from conjugate_api.operations.series.request import Changes
from conjugate_api.operations.series.steps import Steps, require_same_constants
from conjugate_api.schemas.columns import columns_in, take


def check_questions(request: RowsRequest, count: int) -> None:
    """With `changes`, a step's posterior is a mixture over all partitions, of which only the moments are found."""
    require(not request.forget, "cannot go with `forget`: a parameter either drifts or jumps. Send one", "changes")
    way_out = "Ask it of `update`, with a segment's `posterior.params` as the prior"
    asked = {"predict": request.predict, "draws": request.draws, "include": "evidence" in request.included}
    for name, question in asked.items():
        require(not question, f"cannot go with `changes`. {way_out}", name)
    for path, _, _ in columns_in(request.thresholds, "thresholds"):
        raise Refusal("must be one number with `changes`, where it is asked of each segment", *path)
    most = min(limits.CHANGE_STEPS, int((limits.CHANGE_WORK / request.prior.component_count) ** 0.5))
    require(count <= most, f"takes up to {most:,} steps with this prior, not {count:,}: pool the steps", "changes")


def find_changes(steps: Steps, changes: Changes) -> Partitions:
    family, count, data = steps.family, steps.rows.size, take(steps.data, 0)
    quantity = steps.request.quantity_in(family)
    require(count > 0, "needs at least one sound step", "changes")
    if not steps.prior.in_range:
        advice = spanning_advice(spanning_prior(steps))
        raise Refusal(f"must be proper with `changes`, since each segment is drawn from it. {advice}", "prior")
    require(
        quantity not in family.most_rows,
        "needs an integral for every possible segment, so it cannot go with `changes`: ask it of each segment found",
        "quantity",
    )
    one_meaning = np.ndim(family.marginal(steps.prior, quantity, steps.data).proper) == 0
    require_same_constants(steps.data, one_meaning, "the quantity depends on it")
    # In this unit no variance overflows or underflows.
    lower, upper = defined(steps.inference(count).marginal(quantity)).interval(0.5)
    unit = 2.0 ** np.frexp(np.nan_to_num(absolute(lower) + absolute(upper), posinf=1))[1]

    def mean_and_sd(belief: Belief) -> tuple[Real, Real]:
        marginal = family.marginal(belief, quantity, data)
        return marginal.mean * (1 / unit), marginal.sd * (1 / unit)

    found = partitions(steps.likelihood, count, steps.prior, changes.probability, mean_and_sd)
    return found._replace(mean=found.mean * unit, sd=found.sd * unit)


def describe_segments(steps: Steps, segments: list[range]) -> list[Segment]:
    """`steps` restarts at each segment."""
    request = steps.request
    asked = Questions(request.level, request.shared_thresholds, request.quantiles)
    points = 10 + len(request.shared_thresholds) + len(request.quantiles or ())
    require(
        len(segments) * points * request.prior.component_count <= limits.SEGMENT_WORK,
        f"gives {len(segments):,} segments, which is too many to describe with this prior and these questions",
        "changes",
    )
    return [
        {
            "first": int(steps.rows[segment.start]),
            "last": int(steps.rows[segment.stop - 1]),
            "posterior": summarise_posterior(steps.inference(segment.stop), request.quantity_in(steps.family), asked),
        }
        for segment in segments
    ]
