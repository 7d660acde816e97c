"""A request's two arms and its rule, and their chance of success at any size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from conjugate_api import limits
from conjugate_api.analysis.contrasts import Difference
from conjugate_api.distributions.base import Conjugate
from conjugate_api.errors import NumericalError, require, within
from conjugate_api.families.base import Family
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.thresholds import check_difference
from conjugate_api.operations.compare.posteriors import infer_groups
from conjugate_api.operations.compare_plan.request import ComparePlanRequest
from conjugate_api.studies.kinds import Study
from conjugate_api.studies.two_arms.arms import Budget, GapRule, Truths


@dataclass
class Design:
    """Every pair is in the order (group, control)."""

    study: Study
    inferences: dict[str, Inference]
    rule: GapRule
    control_ratio: float
    truths: list[Truths]
    budget: Budget = field(default_factory=Budget)

    @classmethod
    def of(cls, family: Family, request: ComparePlanRequest) -> "Design":
        assert family.study
        request.check_sizes()
        found = infer_groups(family, request.prior, request.groups, request.control, improper=True)
        names = sorted(found, key=lambda name: name == request.control)
        for name in names:
            with within("groups", name):
                family.study.check(found[name].likelihood)
        belief = cast(Conjugate, found[request.control].posterior)
        for path, criterion in request.rule.criteria.items():
            check_difference(belief, criterion.threshold, *path, "threshold")
        rule = GapRule(
            [(each.threshold, each.probability) for each in request.rule.criteria.values()],
            request.rule.direction == "above",
        )
        truths = [_truths(values, names, belief, index) for index, values in enumerate(request.true_values or ())]
        design = cls(family.study, {name: found[name] for name in names}, rule, request.control_ratio, truths)
        largest = max(request.max_size or 0, 0 if request.sizes is None else request.sizes.max())
        most = f"makes the control's size over {limits.ARM_SIZE:,}: lower it, or the sizes"
        require(design.control_size(largest) <= limits.ARM_SIZE, most, "control_ratio")
        require(
            belief.proper or not largest or design.control_size(largest) > 0,
            f"gives {request.control} no data, so its posterior would stay improper: raise it, or send a proper prior",
            "control_ratio",
        )
        request.check_belief(met=request.target is not None and design.met, has_chance=bool(truths) or design.proper)
        return design

    @property
    def beliefs(self) -> list[Conjugate]:
        return [cast(Conjugate, inference.posterior) for inference in self.inferences.values()]

    @property
    def proper(self) -> bool:
        return all(belief.proper for belief in self.beliefs)

    @cached_property
    def met(self) -> bool:
        """Whether today's beliefs meet the rule already."""
        if not self.proper:
            return False
        difference = Difference(*self.beliefs)
        return all(
            (difference.at(np.float64(gap)).above >= level) == self.rule.wants_high for gap, level in self.rule.levels
        )

    @cached_property
    def ceiling(self) -> float:
        """No study's average chance of success is higher, since the posterior probability averages to today's."""
        difference = Difference(*self.beliefs)
        return min(
            float(difference.at(np.float64(gap))[self.rule.wants_high]) / probability
            for gap, probability in self.rule.criteria
        )

    def control_size(self, size: float) -> float:
        return self.study.allocated(self.control_ratio * size)

    def chances(self, size: float, cases: Sequence[Truths]) -> list[float]:
        sizes = size, self.control_size(size)
        if not all(belief.proper or further for belief, further in zip(self.beliefs, sizes, strict=True)):
            return [0.0] * len(cases)  # a posterior that is still improper is sure of nothing
        if not size or not cases:
            return [float(self.met)] * len(cases)
        x, y = map(self.study.arm, self.beliefs, sizes, (each.likelihood for each in self.inferences.values()))
        rule = self.rule
        if y.size > x.size:  # the smaller arm has fewer results to go through
            x, y, rule, cases = y, x, rule.mirrored(), [truths and (truths[1], truths[0]) for truths in cases]
        chances = np.clip(self.study.two_arm_chances(x, y, rule, cases, self.budget), 0, 1)
        if np.isnan(chances).any():
            raise NumericalError("a probability of success is undefined")
        return cast(list[float], chances.tolist())


def _truths(values: dict[str, float], names: list[str], belief: Conjugate, index: int) -> Truths:
    require(values.keys() == set(names), f"must give a value for each of {' and '.join(names)}", "true_values", index)
    low, high = belief.support
    for name, value in values.items():
        require(low <= value <= high, f"must be between {low:g} and {high:g}", "true_values", index, name)
    return np.float64(values[names[0]]), np.float64(values[names[1]])
