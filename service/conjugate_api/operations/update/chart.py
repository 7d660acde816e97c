"""Prior, likelihood and posterior as a picture."""

import numpy as np

from conjugate_api.distributions.base import Continuous
from conjugate_api.errors import require
from conjugate_api.families.base import Family, Profile
from conjugate_api.operations.common.curves import FAR, NEAR, Span, axis_top, bulk, density, grid, peak, view
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.common.figure import DEFAULT_FIGURE, chance_above, threshold_marks
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.legends import curve_label
from conjugate_api.operations.common.summary import prior_marginal
from conjugate_api.operations.common.wording import percent, rounded
from conjugate_api.operations.update.answer import Curves
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.operations.update.views import VIEWS
from conjugate_api.plots.chart import Band, Chart, Line, Mark, Panel


def require_defined(distribution: Continuous) -> Continuous:
    require(distribution.proper, "needs the family's known constant in `data`", "quantity")
    return distribution


def _profile(inference: Inference, quantity: str) -> Profile | None:
    return inference.family.profile(quantity, inference.data) if inference.informative else None


def density_curves(
    inference: Inference, quantity: str, alternatives: dict[str, Inference], request: UpdateRequest
) -> Curves:
    figure = request.figure or DEFAULT_FIGURE
    posterior = require_defined(inference.continuous(quantity))
    prior = prior_marginal(inference, quantity)
    profile = _profile(inference, quantity)
    others = {name: other.continuous(quantity) for name, other in alternatives.items()}
    values = [mark.value for mark in figure.own_marks()] + (request.thresholds or [])
    wanted: list[tuple[Span, float]] = [((value, value), FAR) for value in values]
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
        logs = np.nan_to_num(np.asarray(profile.log_likelihood(x)), nan=-np.inf, posinf=np.inf, neginf=-np.inf)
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
    figure = request.figure or DEFAULT_FIGURE
    if figure.view == "posterior":
        panel = _posterior_panel(inference, quantity, alternatives, request)
    else:
        panel = VIEWS[figure.view].panel(inference, quantity, request)
    panel.marks += figure.own_marks()
    return figure.chart("", panel, warnings=diagnose(inference, quantity), view=figure.view)


def _posterior_panel(
    inference: Inference, quantity: str, alternatives: dict[str, Inference], request: UpdateRequest
) -> Panel:
    figure, curves = request.figure or DEFAULT_FIGURE, density_curves(inference, quantity, alternatives, request)
    x = curves["x"]
    panel = Panel(inference.family.axis_label(quantity), "Probability density", (x[0], x[-1]))
    marks = []
    if figure.shows("prior") and (prior := prior_marginal(inference, quantity)) and curves["prior"] is not None:
        panel.lines.append(Line(curve_label("Prior", prior), x, curves["prior"], "prior"))
        marks.append(Mark(prior.mean, f"Prior mean {rounded(prior.mean, prior.sd)}", "prior"))
    posterior = inference.continuous(quantity)
    lower, upper = posterior.interval(request.level)
    if figure.shows("likelihood") and (profile := _profile(inference, quantity)) and curves["likelihood"] is not None:
        panel.lines.append(Line("Likelihood (scaled)", x, curves["likelihood"], "likelihood"))
        marks.append(
            Mark(profile.best_fit, f"Data's estimate {rounded(profile.best_fit, upper - lower)}", "likelihood")
        )
    if figure.shows("posterior"):
        heights = curves["posterior"]
        panel.lines.append(Line(curve_label("Posterior", posterior), x, heights, "posterior"))
        inside = (x >= lower) & (x <= upper)
        label = f"{percent(request.level)} interval: {rounded(lower, upper - lower)} to {rounded(upper, upper - lower)}"
        panel.bands.append(Band(label, x[inside], heights[inside], "posterior"))
        for index, (name, other) in enumerate(alternatives.items()):
            label = curve_label(f"Posterior, {name}", other.continuous(quantity))
            panel.lines.append(Line(label, x, curves["alternatives"][name], index + 2))
    panel.marks = [mark for mark in marks if np.isfinite(mark.value)]
    panel.marks += threshold_marks(request.thresholds, chance_above(posterior))
    panel.y_range = (0, axis_top(panel.lines))
    return panel
