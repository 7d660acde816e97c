"""Seeded draws from a posterior."""

from typing import Annotated

import numpy as np
from pydantic import GetPydanticSchema

from conjugate_api import limits
from conjugate_api.errors import Refusal, require
from conjugate_api.schemas.base import Model, required
from conjugate_api.schemas.numbers import validated_by, whole_numbers


def _seed(sent: object) -> int:
    """A seed stays an integer, since a double would round a hash or a time in nanoseconds."""
    if type(sent) is int or (type(sent) is float and sent.is_integer()):
        return int(sent)
    raise Refusal("must be a whole number")


class Draws(Model):
    """Random draws from the posterior, for your own calculations."""

    n: Annotated[float, whole_numbers(1, limits.ROWS)] = required("How many draws of each quantity.")
    seed: Annotated[int, GetPydanticSchema(lambda *_: validated_by(_seed, {"type": "integer"}))] = required(
        "Any whole number. The same seed gives the same draws, so give independent calls different seeds."
    )

    def generator(self, quantities: int, rows: int = 1) -> np.random.Generator:
        """The source of the draws, unless they would be too many."""
        most = limits.ROWS // (quantities * max(rows, 1))
        require(
            self.n <= most, f"must be at most {most:,}: an answer holds {limits.ROWS:,} drawn numbers", "draws", "n"
        )
        # NumPy takes no negative seed, so the sign picks another stream.
        return np.random.default_rng(np.random.SeedSequence(abs(self.seed), spawn_key=[1] if self.seed < 0 else []))
