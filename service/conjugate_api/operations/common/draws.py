"""Seeded draws from a posterior."""

from typing import Annotated

import numpy as np

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.schemas.base import Model, required
from conjugate_api.schemas.numbers import whole_numbers


class Draws(Model):
    """Random draws from the posterior, for your own calculations."""

    n: Annotated[float, whole_numbers(1, limits.ROWS)] = required("How many draws of each quantity.")
    seed: Annotated[float, whole_numbers(0, 2**53 - 1)] = required(
        "The same seed gives the same draws, so give independent calls different seeds."
    )

    def generator(self, quantities: int, rows: int = 1) -> np.random.Generator:
        """The source of the draws, unless they would be too many."""
        most = limits.ROWS // (quantities * max(rows, 1))
        require(
            self.n <= most, f"must be at most {most:,}: an answer holds {limits.ROWS:,} drawn numbers", "draws", "n"
        )
        return np.random.default_rng(int(self.seed))
