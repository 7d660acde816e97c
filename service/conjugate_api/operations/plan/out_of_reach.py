"""The warnings that say why no size reaches a target."""

from conjugate_api.operations.common.answers import ModelWarning

OUT_OF_REACH = "out-of-reach"


def above_ceiling(ceiling: float, field: str) -> ModelWarning:
    return {
        "code": OUT_OF_REACH,
        "message": "No size reaches the target. The claim may be false, so averaged over today's belief the chance of "
        f"success is at most {ceiling:.1%}. To size the study for an effect worth finding, send that as `{field}`.",
    }


def beyond_max_size(max_size: float) -> ModelWarning:
    return {
        "code": OUT_OF_REACH,
        "message": f"No size up to {max_size:,.0f} was found to reach the target. A larger `max_size` helps only if "
        "the true value is on the rule's side of the threshold. Otherwise lower `target`, or plan for a larger effect.",
    }
