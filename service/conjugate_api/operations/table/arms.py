"""A table of units with two arms, which stand either in one row or in rows of their own."""

from collections.abc import Sequence, Set

import numpy as np

from conjugate_api.errors import Refusal, listed, require
from conjugate_api.families.two_arm_units import CONTROL
from conjugate_api.numerics.elementwise import Flags
from conjugate_api.numerics.groups import Groups
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.tables.cells import key_of
from conjugate_api.tables.labels import Labels
from conjugate_api.tables.sheet import Sheet


def fields_of_both_arms(request: TableRequest, named: Set[str]) -> set[str]:
    """The data fields that the named columns fill. With `arm`, each column serves both arms."""
    of_control = sorted(name for name in named if name.startswith(CONTROL))
    if not request.arm:
        require(not request.control, "is required with `control`: it is the header of the column of arms", "arm")
        require(
            bool(of_control),
            f"names no `{CONTROL}…` field. Name those or, for one arm a row, send `unit`, `arm` and `control`",
            "columns",
        )
        return set(named)
    require(bool(request.unit), "is required with `arm`: it says which rows belong together", "unit")
    require(bool(request.control), "is required with `arm`: it is the label of the control's rows", "control")
    require(request.arm != request.unit, "must be another column than `unit`", "arm")
    for name in of_control:
        raise Refusal("cannot go with `arm`, where each row holds one arm", "columns", name)
    return {*named, *(CONTROL + name for name in named if name != "repeats")}


def control_rows(arms: Labels, request: TableRequest) -> Flags:
    labels = listed([f"'{name[:60]}'" for name in arms.names])
    require(len(arms.names) == 2, f"must be a column with two labels, but it has {len(arms.names):,}: {labels}", "arm")
    matches = [name == request.control for name in arms.names]
    if not any(matches):
        matches = [key_of(name) == key_of(request.control or "") for name in arms.names]
    require(sum(matches) == 1, f"must be one of the labels in the `arm` column: {labels}", "control")
    return np.asarray(arms.index == matches.index(True))


def warn_of_lone_arms(sheet: Sheet, units: Groups, is_control: Flags, names: Sequence[str]) -> None:
    (lone,) = np.nonzero(units.sum(is_control) % units.sizes == 0)
    if lone.size:
        sheet.warnings["one-arm"] = (
            f"{lone.size:,} of the {len(names):,} units, such as '{names[lone[0]][:60]}', have rows for only one arm. "
            "They say nothing of the ratio. If a unit's name is spelt in two ways, make them the same."
        )
