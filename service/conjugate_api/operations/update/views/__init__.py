"""The pictures that `figure.view` chooses in place of the posterior's density."""

from collections.abc import Callable
from typing import NamedTuple, cast

from conjugate_api.families.base import Examples, Family, Fields
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.operations.update.views.predictive import predictive_panel
from conjugate_api.operations.update.views.probability import probability_panel
from conjugate_api.operations.update.views.regression import regression_panel
from conjugate_api.operations.update.views.shrinkage import shrinkage_panel
from conjugate_api.operations.update.views.side_by_side import side_by_side_panel
from conjugate_api.operations.update.views.survival import survival_panel
from conjugate_api.plots.chart import Panel


class View(NamedTuple):
    title: str  # of its example
    panel: Callable[[Inference, str, UpdateRequest], Panel]


VIEWS = {
    "predictive": View("What new data should look like", predictive_panel),
    "survival": View("The share that lies beyond each value", survival_panel),
    "probability": View("A probability plot, which is straight if the model fits", probability_panel),
    "regression": View("The fitted line, with its bands", regression_panel),
    "side_by_side": View("All estimates side by side", side_by_side_panel),
    "shrinkage": View("Each unit before and after shrinkage", shrinkage_panel),
}


def view_examples(family: Family) -> Examples:
    """One for each view that suits the family, on raw values if an example has them."""
    raw = (each for each in family.examples.values() if "values" in cast(Fields, each.get("data", {})))
    request = {"prior": family.first_example["prior"], "data": next(raw, family.first_example)["data"]}
    return {
        view.title: {**request, "figure": {"view": name, "title": view.title}}
        for name, view in VIEWS.items()
        if name in family.views
    }
