"""Every operation, and a description of every family."""

from collections.abc import Iterable
from typing import Annotated, Any

from typing_extensions import TypedDict

from conjugate_api.families.base import Family
from conjugate_api.operations.base import Operation
from conjugate_api.operations.batch import BATCH
from conjugate_api.operations.common.answers import about
from conjugate_api.operations.compare import COMPARE, COMPARE_PLOT
from conjugate_api.operations.compare_plan import COMPARE_PLAN, COMPARE_PLAN_PLOT
from conjugate_api.operations.plan import PLAN, PLAN_PLOT
from conjugate_api.operations.series import SERIES, SERIES_PLOT
from conjugate_api.operations.table import TABLE
from conjugate_api.operations.update import PLOT, UPDATE

OPERATIONS: dict[str, Operation[Any]] = {
    operation.path: operation
    for operation in (
        UPDATE,
        PLOT,
        COMPARE,
        COMPARE_PLOT,
        PLAN,
        PLAN_PLOT,
        COMPARE_PLAN,
        COMPARE_PLAN_PLOT,
        BATCH,
        SERIES,
        SERIES_PLOT,
        TABLE,
    )
}


class FamilyEntry(TypedDict):
    name: Annotated[str, about("As it stands in the routes.")]
    measures: Annotated[str, about("The kind of data that it suits.")]
    model: Annotated[str, about("What it assumes.")]
    prior_forms: Annotated[list[list[str]], about("The sets of fields that `prior` may hold.")]
    data_forms: Annotated[list[list[str]], about("The sets of fields that `data` may hold.")]
    constants: Annotated[list[list[str]], about("The known constants that `data` needs, each with its spellings.")]
    quantities: Annotated[list[str], about("The default is first. Angle brackets stand for your own names.")]
    operations: Annotated[list[str], about("The routes under /v1/{name}/.")]


class Catalogue(TypedDict):
    families: Annotated[list[FamilyEntry], about("Every family.")]


def catalogue(families: Iterable[Family]) -> Catalogue:
    return {
        "families": [
            {
                "name": family.name,
                "measures": family.measures,
                "model": family.model,
                "prior_forms": [list(form) for form in family.prior_form.accepted()],
                "data_forms": [list(form) for form in family.data_form.accepted()],
                "constants": [list(spellings) for spellings in family.data_form.constants],
                "quantities": family.all_quantities,
                "operations": [path for path, operation in OPERATIONS.items() if operation.serves(family)],
            }
            for family in families
        ]
    }
