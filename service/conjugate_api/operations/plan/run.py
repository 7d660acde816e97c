"""The probability of success at each size, and the sizes that reach a target."""

import numpy as np

from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import NAN, Array
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.plan.answer import PlanAnswer, PlanPoint
from conjugate_api.operations.plan.looks import blaming, int_if_whole, limit_work, look_rows, usable_sizes
from conjugate_api.operations.plan.planner import Planner
from conjugate_api.operations.plan.request import PlanRequest
from conjugate_api.operations.plan.search import LISTED_SHARES, sizes_about
from conjugate_api.operations.plan.sizing import sample_size

LISTED_SIZES = 100  # enough points to draw the curve


def plan(family: Family, request: PlanRequest) -> PlanAnswer:
    planner, sizes = Planner.of(family, request), request.sizes
    found, reasons = sample_size(planner, request.target, request.max_size) if request.target else (None, [])
    if planner.shares is None:
        if sizes is None:
            sizes = np.unique(np.ceil(np.linspace(0, request.max_size, LISTED_SIZES + 1)[1:]))
        curve = _one_look(planner, sizes, request.sizes_field)
    else:
        if sizes is None:
            sizes = usable_sizes(
                planner.study,
                planner.shares,
                sizes_about(found and found["first_reaches"], request.max_size, LISTED_SHARES),
            )
        curve = _several_looks(planner, sizes, request.sizes_field)
    answer: PlanAnswer = {
        "family": family.name,
        "quantity": planner.quantity,
        "warnings": diagnose(planner.inference) + reasons,
        "curve": curve,
    }
    if found:
        answer["sample_size"] = found
    if request.true_values:
        answer["true_values"] = request.true_values
    return answer


def _one_look(planner: Planner, sizes: Array, field: str) -> list[PlanPoint]:
    chances, boundaries, bars = planner.curves(sizes, [planner.truth, planner.rule.threshold, *planner.truths], field)
    rows = zip(sizes.tolist(), chances.T.tolist(), boundaries.tolist(), bars.tolist(), strict=True)
    return [_point(planner, *row) for row in rows]


def _several_looks(planner: Planner, sizes: Array, field: str) -> list[PlanPoint]:
    studies, main = [planner.sequential(size) for size in sizes.tolist()], planner.truth
    cases = planner.truths or ([] if main is None else [main])
    with blaming(field):
        limit_work(study.work([study.null, *cases]) for study in studies)
    points = []
    for study in studies:
        chances = [NAN if truth is None else study.stops(truth).power for truth in (main, study.null, *planner.truths)]
        looks, results = look_rows(study, cases), study.stopping_results()
        for look, success, futility in zip(looks, results.success.tolist(), results.futility.tolist(), strict=True):
            look["boundary"], look["futility_boundary"] = int_if_whole(success), int_if_whole(futility)
        point = _point(planner, float(study.sizes[-1]), chances, float(results.success[-1]), float(study.bars[0]))
        point["expected_size"] = [study.stops(truth).expected_size(study.sizes) for truth in cases]
        point["looks"] = looks
        points.append(point)
    return points


def _point(planner: Planner, size: float, chances: list[float], boundary: float, bar: float) -> PlanPoint:
    main, false_success, *powers = chances
    point: PlanPoint = {
        "size": int_if_whole(size),
        "probability_of_success": main,
        "false_success": false_success,
        "boundary": int_if_whole(boundary),
    }
    if planner.rule.false_success:
        point["rule_probability"] = bar
    if powers:
        point["power"] = powers
    return point
