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
from conjugate_api.numerics.elementwise import Array, Real
from conjugate_api.operations.common.inference import Inference
from conjugate_api.operations.common.thresholds import check_difference
from conjugate_api.operations.compare.posteriors import infer_groups
from conjugate_api.operations.compare_plan.request import ComparePlanRequest
from conjugate_api.operations.plan.looks import check_look_sizes, fits_looks, limit_work, usable_sizes
from conjugate_api.studies.arms import Arm, Budget, GapRule, Pair, Truths
from conjugate_api.studies.kinds import Study
from conjugate_api.studies.looks.bar import bracket_bar, tolerance_for
from conjugate_api.studies.looks.recursion import StoppingRule
from conjugate_api.studies.looks.two_arms import TwoArmLooks


@dataclass
class Design:
    """Every pair is in the order (group, control)."""

    study: Study
    inferences: dict[str, Inference]
    rule: StoppingRule
    shares: Array | None  # of each arm's size, at each look
    control_ratio: float
    truths: list[Pair]
    budget: Budget
    _sequentials: dict[float, TwoArmLooks] = field(default_factory=dict)
    _bars: dict[float, float] = field(default_factory=dict)

    @classmethod
    def of(cls, family: Family, request: ComparePlanRequest) -> "Design":
        assert family.study
        shares = request.checked_shares()
        found = infer_groups(family, request.prior, request.groups, request.control, improper=True)
        names = sorted(found, key=lambda name: name == request.control)
        for name in names:
            with within("groups", name):
                family.study.check(found[name].likelihood)
        check_look_sizes(family.study, shares, request.sizes, request.max_size)
        belief, thresholds = cast(Conjugate, found[request.control].posterior), request.rule.thresholds
        for path, threshold in thresholds.items():
            check_difference(belief, threshold, *path)
        looks = 1 if shares is None else shares.size
        rule = request.rule.stopping(list(thresholds.values()), request.rule.direction == "above", looks)
        truths = [_truths(values, names, belief, index) for index, values in enumerate(request.true_values or ())]
        # Work with looks is estimated before it starts, so its budget only stops what the estimate missed by far.
        inferences, budget = {name: found[name] for name in names}, Budget(1 if shares is None else 2)
        design = cls(family.study, inferences, rule, shares, request.control_ratio, truths, budget)
        design._check(request)
        return design

    def _check(self, request: ComparePlanRequest) -> None:
        largest = max(request.max_size or 0, 0 if request.sizes is None else request.sizes.max())
        most = f"makes the control's size over {limits.ARM_SIZE:,}: lower it, or the sizes"
        require(self.control_size(largest) <= limits.ARM_SIZE, most, "control_ratio")
        require(
            self.beliefs[1].proper or not largest or self.control_size(largest) > 0,
            f"gives {request.control} no data, so its posterior would stay improper: raise it, or send a proper prior",
            "control_ratio",
        )
        require(
            bool(self.truths) or (self.shares is None and not self.rule.false_success),
            "is required with `looks` or `rule.false_success`, whose error rates depend on the control's true value",
            "true_values",
        )
        require(
            self.null is not None or not self.rule.false_success,
            f"leaves no possible value at the threshold from {request.control}, so there is no false success to hold",
            "true_values",
            0,
        )
        request.check_belief(met=request.target is not None and self.met, has_chance=bool(self.truths) or self.proper)

    @property
    def beliefs(self) -> list[Conjugate]:
        return [cast(Conjugate, inference.posterior) for inference in self.inferences.values()]

    @property
    def proper(self) -> bool:
        return all(belief.proper for belief in self.beliefs)

    def possible(self, truths: Pair) -> bool:
        low, high = self.beliefs[0].support
        return all(low <= truth <= high for truth in truths)

    @cached_property
    def null(self) -> Pair | None:
        """The control as in the first of the true values, and the group at the threshold from it."""
        null = (self.truths[0][1] + self.rule.threshold, self.truths[0][1]) if self.truths else None
        return null if null and self.possible(null) else None

    @cached_property
    def met(self) -> bool:
        """Whether today's beliefs meet the rule already."""
        if not self.proper or self.rule.bars is None:
            return False
        difference, rule = Difference(*self.beliefs), self._gap_rule(self.rule.least_bar)
        return all((difference.at(np.float64(gap)).above >= level) == rule.wants_high for gap, level in rule.levels)

    @cached_property
    def ceiling(self) -> float:
        """No study's average chance of success is higher, since the posterior probability averages to today's."""
        difference = Difference(*self.beliefs)
        return min(
            float(difference.at(np.float64(gap))[self.rule.wants_high] / probability)
            for gap, probability in self.rule.criteria(self.rule.least_bar)
        )

    def control_size(self, size: float) -> float:
        return float(self.study.allocated(self.control_ratio * size))

    def _gap_rule(self, bar: float) -> GapRule:
        return GapRule(self.rule.criteria(bar), self.rule.wants_high)

    def _arms(self, *sizes: Real) -> tuple[Arm, Arm]:
        group, control = map(
            self.study.arm, self.beliefs, sizes, (each.likelihood for each in self.inferences.values())
        )
        return group, control

    def sequential(self, size: float) -> TwoArmLooks:
        if size not in self._sequentials:
            shares = np.ones(1) if self.shares is None else self.shares
            arms = self._arms(*(self.study.allocated(each * shares) for each in (size, self.control_size(size))))
            null = self.null or self.truths[0]  # without a null, no bar is sought and no false success is given
            self._sequentials[size] = TwoArmLooks(self.study, arms, self.rule, null, self.budget)
        return self._sequentials[size]

    def limit_work(self, sizes: Array, cases: Sequence[Pair], times: int = 1) -> None:
        """One look has no estimate, and its work is counted as it is done."""
        if self.shares is not None:
            limit_work(
                times * self.sequential(size).work(cases)
                for size in usable_sizes(self.study, self.shares, sizes).tolist()
            )

    def bar(self, size: float) -> float:
        """The probability that the rule needs at the last look. With no data there is none to solve for."""
        if self.rule.bars is not None:
            return float(self.rule.bars[-1])
        if size and size not in self._bars:
            self._bars[size] = self._solve_bar(size)
        return self._bars.get(size, np.nan)

    def _solve_bar(self, size: float) -> float:
        study, null, allowed = self.sequential(size), self.null, self.rule.false_success
        assert null
        assert allowed
        if self.shares is not None or study.scenario(null).x.exact:
            return float(study.bars[0])
        # The answer's powers come from the sum for one look, so that is what the bar must hold.
        tolerance = tolerance_for(study.arm)
        return bracket_bar(lambda bar: self.one_look(size, bar, [null])[0], allowed, tolerance=tolerance)[1]

    def chances(self, size: float, cases: Sequence[Truths]) -> list[float]:
        if self.shares is None:
            return self.one_look(size, self.bar(size), cases)
        if not fits_looks(self.study, self.shares, size):
            return [0.0] * len(cases)
        return [self.sequential(size).stops(truths).power if truths else np.nan for truths in cases]

    def one_look(self, size: float, bar: float, cases: Sequence[Truths]) -> list[float]:
        sizes = size, self.control_size(size)
        if not all(belief.proper or further for belief, further in zip(self.beliefs, sizes, strict=True)):
            return [0.0] * len(cases)  # a posterior that is still improper is sure of nothing
        if not size or not cases:
            return [float(self.met)] * len(cases)
        (x, y), rule = self._arms(*sizes), self._gap_rule(bar)
        if y.size > x.size:  # the smaller arm has fewer results to go through
            x, y, rule, cases = y, x, rule.mirrored(), [truths and (truths[1], truths[0]) for truths in cases]
        chances = np.clip(self.study.two_arm_chances(x, y, rule, cases, self.budget), 0, 1)
        if np.isnan(chances).any():
            raise NumericalError("a probability of success is undefined")
        return cast(list[float], chances.tolist())


def _truths(values: dict[str, float], names: list[str], belief: Conjugate, index: int) -> Pair:
    require(values.keys() == set(names), f"must give a value for each of {' and '.join(names)}", "true_values", index)
    low, high = belief.support
    for name, value in values.items():
        require(low <= value <= high, f"must be between {low:g} and {high:g}", "true_values", index, name)
    return np.float64(values[names[0]]), np.float64(values[names[1]])
