"""Exact conjugate Bayesian updating, as a library. `conjugate_api.api` serves it over HTTP."""

from conjugate_api.errors import Refusal
from conjugate_api.library import (
    batch,
    columns,
    compare,
    compare_plan,
    compare_plan_plot,
    compare_plot,
    plan,
    plan_plot,
    plot,
    series,
    series_plot,
    table,
    update,
)

__all__ = [
    "Refusal",
    "batch",
    "columns",
    "compare",
    "compare_plan",
    "compare_plan_plot",
    "compare_plot",
    "plan",
    "plan_plot",
    "plot",
    "series",
    "series_plot",
    "table",
    "update",
]
__version__ = "0.3.0"
