"""`plot`: prior, likelihood and posterior as a picture."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from typing_extensions import TypedDict

from conjugate_api.distributions.base import Distribution
from conjugate_api.errors import require
from conjugate_api.families.base import Family, Profile
from conjugate_api.numerics.elementwise import Real
from conjugate_api.operations.answers import Number, about
from conjugate_api.operations.curves import FAR, NEAR, bulk, density, grid, peak, view
from conjugate_api.operations.explanation import percent, rounded
from conjugate_api.operations.figure import DEFAULT_FIGURE
from conjugate_api.operations.inference import Inference
from conjugate_api.operations.operation import Operation, pictures
from conjugate_api.operations.update_request import UpdateRequest, update_request
from conjugate_api.plots.chart import Band, Chart, Line, Mark, Panel


class Curves(TypedDict):
    """Heights at each x. Null marks a pole, or a curve that does not exist."""

    x: Annotated[list[float], about("Ascending values of the quantity.")]
    prior: Annotated[list[Number] | None, about("The prior density.")]
    likelihood: Annotated[list[Number] | None, about("The likelihood, scaled to the posterior's peak.")]
    posterior: Annotated[list[Number], about("The posterior density.")]
    alternatives: Annotated[dict[str, list[Number]], about("The posterior density under each alternative prior.")]


def require_defined(distribution: Distribution) -> Distribution:
    require(distribution.proper, "needs the family's known constant in `data`", "quantity")
    return distribution


def threshold_marks(thresholds: Sequence[Real] | None) -> list[Mark]:
    """Many thresholds share one legend entry."""
    values = thresholds or []
    return [
        Mark(value, f"Threshold {value:.6g}" if len(values) <= 3 else "Thresholds", "threshold") for value in values
    ]


def _profile(inference: Inference, quantity: str) -> Profile | None:
    return inference.family.profile(inference.likelihood, quantity, inference.data) if inference.informative else None


def _prior(inference: Inference, quantity: str) -> Distribution | None:
    return inference.marginal(quantity, inference.prior) if inference.prior.proper else None


def trace(inference: Inference, quantity: str, alternatives: dict[str, Inference], request: UpdateRequest) -> Curves:
    figure = request.figure or DEFAULT_FIGURE
    posterior = require_defined(inference.marginal(quantity))
    prior = _prior(inference, quantity)
    profile = _profile(inference, quantity)
    others = {name: other.marginal(quantity) for name, other in alternatives.items()}
    values = [mark.value for mark in figure.own_marks()] + (request.thresholds or [])
    wanted = [((value, value), FAR) for value in values]
    if profile and figure.shows("likelihood") and np.isfinite(fit := profile.best_fit):
        reach = np.ptp(bulk(posterior)) / 2
        wanted += [((fit, fit), FAR), ((fit - reach, fit + reach), FAR)]
    if prior and figure.shows("prior"):
        wanted += [(prior.interval(0.5), FAR), (prior.interval(0.95), NEAR), (prior.interval(0.998), NEAR)]
    main = [posterior, *others.values()]
    span = figure.x_range or view(main if figure.shows("posterior") or not prior else [prior], wanted)
    x = grid((span[0], span[1]), [*main, *filter(None, [prior])], posterior.interval(request.level))
    heights, likelihood = density(posterior, x), None
    if profile:
        # Scaled by its own greatest value, so a likelihood that peaks off the axis stays low on it.
        logs = np.nan_to_num(profile.log_likelihood(x), nan=-np.inf, posinf=np.inf, neginf=-np.inf)
        likelihood = peak(x, heights) * np.exp(logs - logs[np.isfinite(logs)].max(initial=0))
    return {
        "x": x,
        "prior": density(prior, x) if prior else None,
        "likelihood": likelihood,
        "posterior": heights,
        "alternatives": {name: density(other, x) for name, other in others.items()},
    }


def plot(family: Family, request: UpdateRequest) -> Chart:
    inference, quantity, alternatives = request.infer(family)
    figure, curves = request.figure or DEFAULT_FIGURE, trace(inference, quantity, alternatives, request)
    x: Real = curves["x"]
    panel = Panel(family.axis_label(quantity), "Probability density", (x[0], x[-1]))
    marks = []
    if figure.shows("prior") and (prior := _prior(inference, quantity)):
        panel.lines.append(Line(f"Prior: {inference.prior.label}", x, curves["prior"], "prior"))
        marks.append(Mark(prior.mean, f"Prior mean {rounded(prior.mean, prior.sd)}", "prior"))
    posterior = inference.marginal(quantity)
    lower, upper = posterior.interval(request.level)
    if figure.shows("likelihood") and (profile := _profile(inference, quantity)):
        panel.lines.append(Line("Likelihood (scaled)", x, curves["likelihood"], "likelihood"))
        marks.append(
            Mark(profile.best_fit, f"Data's estimate {rounded(profile.best_fit, upper - lower)}", "likelihood")
        )
    if figure.shows("posterior"):
        heights: Real = curves["posterior"]
        panel.lines.append(Line(f"Posterior: {inference.posterior.label}", x, heights, "posterior"))
        inside = (x >= lower) & (x <= upper)
        label = f"{percent(request.level)} interval: {rounded(lower, upper - lower)} to {rounded(upper, upper - lower)}"
        panel.bands.append(Band(label, x[inside], heights[inside], "posterior"))
        for index, (name, other) in enumerate(alternatives.items()):
            panel.lines.append(
                Line(f"Posterior, {name}: {other.posterior.label}", x, curves["alternatives"][name], index + 2)
            )
    panel.marks = (
        [mark for mark in marks if np.isfinite(mark.value)] + threshold_marks(request.thresholds) + figure.own_marks()
    )
    panel.y_range = (0, top(panel.lines))
    return figure.chart("", panel)


def top(lines: Sequence[Line]) -> Real:
    """Room for every posterior, and for the prior unless it would flatten them."""
    main = max((peak(line.x, line.y) for line in lines if line.style != "prior"), default=0)
    prior = max((peak(line.x, line.y) for line in lines if line.style == "prior"), default=0)
    highest = prior if main == 0 or main < prior < 3 * main else main
    return 1.08 * highest if 1e-290 < highest < 1e300 else 1.0


PLOT = Operation(
    path="plot",
    summary="Draw the prior, likelihood and posterior",
    description="The same request as `update`, as a picture. The GET form can be the `src` of an image.",
    request=update_request,
    runs=pictures(plot),
    examples=lambda family: family.examples,
    carriers=("body", "query"),
)
