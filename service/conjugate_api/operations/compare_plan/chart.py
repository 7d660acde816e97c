"""A two-arm study's chance of success against its size."""

import numpy as np

from conjugate_api.errors import within
from conjugate_api.families.base import Family
from conjugate_api.operations.compare.warnings import group_warnings
from conjugate_api.operations.compare_plan.design import Design
from conjugate_api.operations.compare_plan.request import ComparePlanRequest
from conjugate_api.operations.compare_plan.run import find_size, sizes_about, sizes_field
from conjugate_api.operations.plan.chart import success_chart
from conjugate_api.plots.chart import Chart, Line, Mark

# Up to twice the size found. They crowd toward 0, where the curve bends most.
DRAWN_SHARES = np.append(np.linspace(0, 1, 15)[1:] ** 2, [1.2, 1.4, 1.6, 1.8, 2])


def compare_plan_plot(family: Family, request: ComparePlanRequest) -> Chart:
    design = Design.of(family, request)
    request.require_chance(design.proper or bool(design.truths))
    (reaches, reasons), (group, control) = find_size(design, request), design.inferences
    sizes = sizes_about(reaches, request.max_size, DRAWN_SHARES) if request.sizes is None else np.unique(request.sizes)
    cases = design.truths or [None]
    with within(sizes_field(request)):
        curves = np.array([design.chances(size, cases) for size in sizes.tolist()]).T
    lines = [
        Line(f"If {group} is {truths[0]:.6g} and {control} is {truths[1]:.6g}", sizes, chances, index)
        if truths
        else Line("Averaged over today's posteriors", sizes, chances, "posterior")
        for index, (truths, chances) in enumerate(zip(cases, curves, strict=True))
    ]
    marks = [Mark(reaches, f"Reached at {reaches:,}", "prior")] if reaches else []
    unequal = f"{group}, with {request.control_ratio:.4g} times as much in {control}"
    axis = f"Further {design.study.size_unit} in {'each arm' if request.control_ratio == 1 else unequal}"
    return success_chart(
        request, f"{group} - {control}", axis, lines, marks, warnings=group_warnings(design.inferences) + reasons
    )
