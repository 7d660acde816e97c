"""A two-arm study's chance of success at each size, and a size that reaches a target."""

import numpy as np

from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import NAN
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.compare.warnings import group_warnings
from conjugate_api.operations.compare_plan.answer import ComparePlanAnswer, DesignPoint
from conjugate_api.operations.compare_plan.design import Design
from conjugate_api.operations.compare_plan.request import ComparePlanRequest
from conjugate_api.operations.plan.looks import blaming, int_if_whole, look_rows, usable_sizes
from conjugate_api.operations.plan.out_of_reach import above_ceiling, beyond_max_size
from conjugate_api.operations.plan.search import LISTED_SHARES, SEARCH_TRIES, SizeSearch, sizes_about
from conjugate_api.studies.arms import Pair, Truths

FIRST_GROWTH = 1.3  # of the size, from that of a study with one look. Several looks need about this much more.


def compare_plan(family: Family, request: ComparePlanRequest) -> ComparePlanAnswer:
    design, sizes = Design.of(family, request), request.sizes
    cases = [*design.truths, design.null] if design.null else design.truths
    if sizes is not None:
        with blaming("sizes"):
            design.limit_work(sizes, cases)
    reaches, reasons = find_size(design, request)
    with blaming(request.sizes_field):
        if sizes is None:
            sizes = usable_sizes(design.study, design.shares, sizes_about(reaches, request.max_size, LISTED_SHARES))
            design.limit_work(sizes, cases)
        curve = [_point(design, size, cases) for size in sizes.tolist()]
    answer: ComparePlanAnswer = {
        "family": family.name,
        "quantity": family.quantities[0],
        "warnings": group_warnings(design.inferences) + reasons,
        "curve": curve,
    }
    if request.target is not None:
        answer["sample_size"] = {
            "reaches": reaches,
            "control_size": reaches and int_if_whole(design.control_size(reaches)),
        }
        if design.rule.false_success:
            answer["sample_size"]["rule_probability"] = design.bar(reaches or 0)
    if request.true_values:
        answer["true_values"] = request.true_values
    return answer


def _point(design: Design, size: float, cases: list[Pair]) -> DesignPoint:
    """The cases are the true values, and then any null."""
    asked: list[Truths] = [*cases, None] if design.proper else [*cases]
    chances = design.chances(size, asked)
    point: DesignPoint = {
        "size": int_if_whole(size),
        "control_size": int_if_whole(design.control_size(size)),
        "probability_of_success": chances[-1] if design.proper else NAN,
        "false_success": chances[len(design.truths)] if design.null else NAN,
        "power": chances[: len(design.truths)],
    }
    if design.rule.false_success:
        point["rule_probability"] = design.bar(size)
    if design.shares is not None:
        study = design.sequential(size)
        point["expected_size"] = [study.stops(truths).expected_size(study.sizes) for truths in design.truths]
        point["looks"] = look_rows(study, design.truths, has_null=design.null is not None)
        for look, control_size in zip(point["looks"], np.asarray(study.arms[1].size).tolist(), strict=True):
            look["control_size"] = int_if_whole(control_size)
    return point


def find_size(design: Design, request: ComparePlanRequest) -> tuple[int | None, list[ModelWarning]]:
    """The size that reaches any target, or else the reason why none does."""
    target, max_size = request.target, request.max_size
    if target is None:
        return None, []
    if not design.truths and design.ceiling < target:
        return None, [above_ceiling(design.ceiling, "true_values")]
    case: list[Truths] = [design.truths[0] if design.truths else None]
    search = SizeSearch(lambda size: design.chances(size, case)[0], target, max_size)
    with blaming("max_size"):
        if design.shares is None and design.rule.bars is not None:
            size = search.crossing()
        else:  # Each size is more work, so the search starts from the size that one look at a fixed bar needs.
            bar = 1 - design.rule.false_success if design.rule.false_success else design.rule.least_bar
            start = SizeSearch(lambda size: design.one_look(size, bar, case)[0], target, max_size).crossing()
            design.limit_work(np.array([start or max_size], float), design.truths[:1], SEARCH_TRIES if start else 1)
            size = search.crossing(start or search.max_size, FIRST_GROWTH)
    return size, [] if size else [beyond_max_size(max_size)]
