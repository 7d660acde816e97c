"""Example requests for the plans."""

from typing import cast

from conjugate_api.families.base import Examples, Family, Fields
from conjugate_api.schemas.default_prior import default_name

ONE_SIZE = "The power at one size"


def one_arm_example(family: Family) -> Fields:
    """A search for a size, under the family's default prior unless the example names another."""
    return {"prior": {"name": cast(str, default_name(family.prior_form))}, **family.example_plan}


def study_examples(search: Fields) -> Examples:
    """A search for a size, and then the same study at a fixed size, with one look and with several."""
    size = cast(int, search["max_size"]) // 2
    fixed = {key: value for key, value in search.items() if key not in ("target", "max_size")} | {"sizes": [size]}
    claim = {key: value for key, value in cast(Fields, search["rule"]).items() if key != "probability"}
    return {
        "The sample size for 80% power": search,
        ONE_SIZE: fixed,
        "Four looks: the bar that holds false success to 5%": fixed
        | {"looks": 4, "rule": claim | {"false_success": 0.05, "futility": 0.1}},
    }
