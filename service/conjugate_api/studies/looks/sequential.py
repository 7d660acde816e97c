"""A study of one size with several looks: its bars, and its chances of stopping at any true values."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from conjugate_api.numerics.elementwise import Array, Indices
from conjugate_api.studies.arms import Arm
from conjugate_api.studies.kinds import Study
from conjugate_api.studies.looks.bar import least_bar
from conjugate_api.studies.looks.recursion import Boundary, Scenario, StoppingRule, Stops

T = TypeVar("T", bound=Hashable)  # the true values
BAR_TRIES = 4  # about how many bars a search tries
BAR_STEPS = 10  # and how many steps of false success it then bisects, where the counts are exact


class StoppingResults(NamedTuple):
    """At each look, the least extreme result that stops the study, or NaN."""

    success: Array
    futility: Array


class Sequential(ABC, Generic[T]):
    """`arm` has its size at each look, and `null` has the truth at the rule's threshold."""

    def __init__(self, study: Study, arm: Arm, rule: StoppingRule, null: T) -> None:
        self.study, self.arm, self.rule, self.null = study, arm, rule, null
        self.sizes = np.asarray(arm.size)
        self._stops: dict[T, Stops] = {}

    @abstractmethod
    def scenario(self, truths: T) -> Scenario: ...

    @cached_property
    def bars(self) -> Array:
        if self.rule.bars is not None:
            return self.rule.bars
        assert self.rule.false_success
        return np.full(self.sizes.size, least_bar(self.scenario(self.null), self.rule.false_success))

    def stops(self, truths: T) -> Stops:
        if truths not in self._stops:
            scenario = self.scenario(truths)
            self._stops[truths] = scenario.stops(scenario.boundary.success(self.bars))
        return self._stops[truths]

    def work(self, cases: Sequence[T]) -> float:
        """An estimate for the bars and these cases, in about microseconds."""
        scenarios, sides = [self.scenario(truths) for truths in cases], 1 + (self.rule.futility is not None)
        work = sum(each.work for each in scenarios) + sides * sum(each.work for each in {s.boundary for s in scenarios})
        if self.rule.bars is None:
            null = self.scenario(self.null)
            work += BAR_TRIES * (null.work + null.boundary.work) + BAR_STEPS * null.boundary.exact * null.work
        return work

    def _stopping_results(self, boundary: Boundary, rows: Indices | slice) -> StoppingResults:
        """Of `arm`, from one of the boundary's rows for each look."""

        def results(cutoffs: Array, high: bool) -> Array:
            return self.study.boundaries(self.sizes, np.asarray(self.arm.result(cutoffs[rows])), high)

        futile = np.full(self.sizes.size, np.nan)
        if boundary.futility is not None:
            futile[:-1] = results(boundary.futility, not self.rule.wants_high)[:-1]
        return StoppingResults(results(boundary.success(self.bars), self.rule.wants_high), futile)
