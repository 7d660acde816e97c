"""The fitted line against one predictor, with its bands and the points."""

import numpy as np

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.joint.coefficients import Coefficients
from conjugate_api.errors import Refusal
from conjugate_api.operations.common.figure import DEFAULT_FIGURE
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.plots.chart import Band, Line, Panel, Points, Style

MOST_POINTS = 5000  # more would merge into a solid patch


def regression_panel(inference: Inference, quantity: str, request: UpdateRequest) -> Panel:
    belief, sample = inference.posterior, inference.family.regression_rows(inference.data)
    if not (sample and isinstance(belief, Coefficients)):
        raise Refusal("needs a regression's `x` and `y`", "figure", "view")
    predictors, response = sample
    name = quantity if quantity in predictors else min(predictors)
    x, place = predictors[name], belief.terms.index(name)
    # The other predictors are held at their means, and each point is moved to where it would be there.
    centre = np.array([predictors[term].mean() if term in predictors else 1.0 for term in belief.terms])
    others = {belief.terms.index(term): column for term, column in predictors.items() if term != name}
    y = response - sum(belief.plain.mu[index] * (others[index] - centre[index]) for index in sorted(others))

    margin = 0.08 * float(np.ptp(x)) or max(1e-3 * abs(float(x[0])), 1)
    span = (request.figure or DEFAULT_FIGURE).x_range or (x.min() - margin, x.max() + margin)
    rows = np.tile(centre, (100, 1))
    along = rows[:, place] = np.linspace(span[0], span[1], len(rows))
    line, level = belief.mean_value(rows), percent(request.level)
    panel = Panel(name, "y" + ", at the other predictors' means" * bool(others), span)
    panel.lines.append(Line("Fitted line", along, np.asarray(line.location), "posterior"))
    bands: list[tuple[str, Distribution, Style]] = [
        (f"{level} interval for a new y", belief.next_value(rows), "data"),
        (f"{level} interval for the line", line, "posterior"),
    ]
    for label, distribution, style in bands:
        lower, upper = map(np.asarray, distribution.interval(request.level))
        panel.bands.append(Band(label, along, upper, style, lower))
    step = -(-x.size // MOST_POINTS)
    panel.points.append(Points("Data" + f" (one row in {step:,})" * (step > 1), x[::step], y[::step], "threshold"))
    heights = np.concatenate([y, *(end for band in panel.bands for end in (band.y, band.lower) if end is not None)])
    room = 0.05 * np.ptp(heights) + 1e-12 * abs(heights).max()
    panel.y_range = heights.min() - room, heights.max() + room
    return panel
