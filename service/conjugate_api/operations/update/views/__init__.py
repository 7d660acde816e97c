"""The pictures that `figure.view` chooses in place of the posterior's density."""

from collections.abc import Callable

from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.operations.update.views.predictive import predictive_panel
from conjugate_api.operations.update.views.regression import regression_panel
from conjugate_api.operations.update.views.shrinkage import shrinkage_panel
from conjugate_api.operations.update.views.side_by_side import side_by_side_panel
from conjugate_api.operations.update.views.survival import survival_panel
from conjugate_api.plots.chart import Panel

VIEWS: dict[str, Callable[[Inference, str, UpdateRequest], Panel]] = {
    "predictive": predictive_panel,
    "survival": survival_panel,
    "regression": regression_panel,
    "side_by_side": side_by_side_panel,
    "shrinkage": shrinkage_panel,
}
