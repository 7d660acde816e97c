"""Each unit's own posterior, in a family whose data are units from one population."""

from collections.abc import Sequence

import numpy as np

from conjugate_api.errors import within
from conjugate_api.families.with_units import FamilyWithUnits, ShrunkenEstimates
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.update.answer import UnitColumns


def unit_columns(inference: Inference, ids: Sequence[str | int] | None, level: float) -> UnitColumns:
    family, data = inference.family, inference.data
    assert isinstance(family, FamilyWithUnits)
    with within("include"):
        mean, median, lower, upper = (
            family.shrunken_estimates(inference.posterior, data, level)
            if data.sample_size
            else ShrunkenEstimates(*np.empty((4, 0)))
        )
    return {"ids": ids, "mean": mean, "median": median, "interval": {"level": level, "lower": lower, "upper": upper}}
