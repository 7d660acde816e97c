"""How a caller wants a picture drawn."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field

from conjugate_api import limits
from conjugate_api.distributions.base import Distribution
from conjugate_api.errors import require
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.common.wording import chance
from conjugate_api.plots.chart import Chart, Mark, Panel
from conjugate_api.schemas.base import Label, Model, optional, required
from conjugate_api.schemas.numbers import Maybe, Threshold, whole_numbers


def _ascending(ends: list[float]) -> list[float]:
    low, high = ends
    require(1e-14 * abs(low) + 1e-290 < high - low < 1e300, "must be [low, high], with low clearly below high")
    return ends


AxisRange: TypeAlias = Annotated[list[Threshold], Field(min_length=2, max_length=2), AfterValidator(_ascending)] | None
Pixels: TypeAlias = Annotated[float, whole_numbers(100, limits.FIGURE_SIDE)]


class FigureMark(Model):
    value: Threshold = required("Where to draw a vertical line, in the x axis's unit.")
    label: Label | None = optional("Its name in the legend.")


class Figure(Model):
    """Options for pictures. Text is drawn as typed."""

    view: Literal["posterior", "predictive", "survival", "probability", "regression", "side_by_side", "shrinkage"] = (
        Field(
            "posterior",
            description="For `plot`: the posterior density; new data over the data's histogram; a survival curve; a "
            "probability plot of lifetimes; a regression line; all categories or coefficients; or a hierarchical "
            "family's units before and after pooling.",
        )
    )
    title: Label | None = optional("The title.")
    x_label: Label | None = optional("The x axis's label, such as the quantity with its unit.")
    y_label: Label | None = optional("The y axis's label, such as a regression's outcome.")
    x_range: AxisRange = optional("[low, high], in the x axis's unit. The default keeps the posterior readable.")
    y_range: AxisRange = optional("[low, high], in the y axis's unit.")
    width: Maybe[Pixels] = optional("In pixels; 800 by default. Text and lines scale with the picture.")
    height: Maybe[Pixels] = optional("In pixels; 500 by default, or as tall as a forest plot needs.")
    curves: list[Literal["prior", "likelihood", "posterior"]] | None = optional(
        "Which curves to draw; all by default.", min_length=1, max_length=3
    )
    marks: list[FigureMark] | None = optional("Further values to mark.", max_length=20)

    def shows(self, curve: str) -> bool:
        return self.curves is None or curve in self.curves

    def own_marks(self) -> list[Mark]:
        return [Mark(mark.value, mark.label or f"{mark.value:.6g}", "own") for mark in self.marks or []]

    def chart(
        self, title: str, first: Panel, *others: Panel, warnings: Sequence[ModelWarning] = (), view: str = "posterior"
    ) -> Chart:
        """The panels as a chart, with the caller's choices applied to the first."""
        require(self.view == view, "is only for the `plot` operation", "figure", "view")
        first.x_label = first.x_label if self.x_label is None else self.x_label
        first.y_label = first.y_label if self.y_label is None else self.y_label
        first.x_range, first.y_range = self.x_range or first.x_range, self.y_range or first.y_range
        notes = list(map(warning_note, warnings))
        width, height = (int(side) if side else None for side in (self.width, self.height))
        return Chart(title if self.title is None else self.title, [first, *others], width, height, notes)


DEFAULT_FIGURE = Figure.model_construct()


def warning_note(warning: ModelWarning) -> str:
    return f"Warning, {warning['code']}: {warning['message']}"


def chance_above(distribution: Distribution) -> Callable[[float], str]:
    return lambda value: chance(distribution.tails(value)[1])


def threshold_marks(thresholds: Sequence[float] | None, above: Callable[[float], str] | None = None) -> list[Mark]:
    """`above` words the probability above a value. Many thresholds share one legend entry."""

    def label(value: float) -> str:
        if len(thresholds or ()) > 3:
            return "Thresholds"
        return f"Threshold {value:.6g}" + (f": {above(value)} above" if above else "")

    return [Mark(value, label(value), "threshold") for value in thresholds or ()]
