"""What a picture shows. This module does not import Matplotlib, so only processes that draw pay for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from conjugate_api.numerics.elementwise import Array, Real

# A role, or the number of one of several equal series.
Style: TypeAlias = Literal["prior", "likelihood", "posterior", "threshold", "own", "data", "alert"] | int


class Line(NamedTuple):
    label: str
    x: Array
    y: Array
    style: Style


class Band(NamedTuple):
    """The area under a line, down to the x axis or to a lower line."""

    label: str
    x: Array
    y: Array
    style: Style
    lower: Array | None = None


class Points(NamedTuple):
    label: str
    x: Array
    y: Array
    style: Style


class Mark(NamedTuple):
    value: Real
    label: str
    style: Style
    horizontal: bool = False


class Intervals(NamedTuple):
    """A point and an interval for each row of a forest plot."""

    label: str
    centres: Array
    lowers: Array
    uppers: Array


class SummaryRow(NamedTuple):
    """A row at the foot of a forest plot."""

    name: str
    shape: Literal["diamond", "bar"]  # By custom, these are an overall estimate and a prediction.
    centre: float
    lower: float
    upper: float


class TextColumn(NamedTuple):
    heading: str
    cells: Sequence[str]  # There is one for each row, and then one for each summary.
    beside_names: bool = False  # Otherwise it stands to the right of the plot.


class Forest(NamedTuple):
    """Named rows, from the top down."""

    names: Sequence[str]
    intervals: Intervals
    own: Intervals | None = None  # These are from each row's own data alone.
    summaries: Sequence[SummaryRow] = ()
    columns: Sequence[TextColumn] = ()  # The most needed comes first, since a narrow picture leaves some out.
    no_effect: float | None = None  # A vertical line marks this value.


@dataclass
class Panel:
    x_label: str
    y_label: str
    x_range: Sequence[float]
    y_range: Sequence[float] = (0, 1)
    lines: list[Line] = field(default_factory=list)
    bands: list[Band] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    forest: Forest | None = None
    points: list[Points] = field(default_factory=list)
    log_x: bool = False
    y_of_share: Callable[[Array], Array] | None = None  # On a probability plot, this places each share on the y axis.
    x_labels: Sequence[str] = ()  # names for the places 0, 1, 2, … on the x axis, in place of numbers


class Chart(NamedTuple):
    """Panels from the top down. A side of None is left to the renderer."""

    title: str
    panels: list[Panel]
    width: int | None
    height: int | None
    warnings: Sequence[str] = ()
