"""A request's one arm and its rule, and their chance of success at any size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Conjugate
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.errors import NumericalError, require
from conjugate_api.families.base import Family
from conjugate_api.families.scalar import Power, ScalarFamily
from conjugate_api.numerics.elementwise import Array, absolute
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.operations.plan.looks import check_look_sizes
from conjugate_api.operations.plan.request import PlanRequest
from conjugate_api.studies.arms import strictest
from conjugate_api.studies.kinds import Study, SuccessRule
from conjugate_api.studies.looks.bar import GREATEST_BAR, require_bar
from conjugate_api.studies.looks.one_arm import OneArmLooks
from conjugate_api.studies.looks.recursion import StoppingRule


class Curves(NamedTuple):
    """Each has a column for each size."""

    chances: Array  # of success, with a row for each truth
    boundaries: Array
    bars: Array


@dataclass
class Planner:
    """Thresholds and true values are held as values of the parameter."""

    study: Study
    inference: Inference
    quantity: str
    change: Power  # from the parameter to the quantity
    rule: StoppingRule
    shares: Array | None  # of the size, at each look
    truth: float | None
    truths: list[float]
    _sequentials: dict[float, OneArmLooks] = field(default_factory=dict)

    @classmethod
    def of(cls, family: Family, request: PlanRequest) -> "Planner":
        shares = request.checked_shares()
        inference = infer(family, request.prior, request.data, improper=True)
        quantity, belief, study = inference.choose(request.quantity), inference.posterior, family.study
        assert study
        assert isinstance(family, ScalarFamily)
        study.check(inference.likelihood)
        check_look_sizes(study, shares, request.sizes, request.max_size)
        change = family.transform(quantity, belief, inference.data)
        low, high = inference.marginal(quantity).support
        inside = f"must be between {low:g} and {high:g}, where the {quantity} lies"

        def parameter(value: float, *path: str | int) -> float:
            require(low <= value <= high and absolute(change.parameter(value)) < np.inf, inside, *path)
            return cast(float, change.parameter(value))

        for path, threshold in request.rule.thresholds.items():
            require(low < threshold < high, inside, *path)
        thresholds = [parameter(threshold, *path) for path, threshold in request.rule.thresholds.items()]
        wants_high = (request.rule.direction == "above") == bool(change.power > 0)
        rule = request.rule.stopping(thresholds, wants_high, 1 if shares is None else shares.size)
        truth = None if request.true_value is None else parameter(request.true_value, "true_value")
        truths = [parameter(value, "true_values", index) for index, value in enumerate(request.true_values or ())]
        planner = cls(study, inference, quantity, change, rule, shares, truth, truths)
        require(
            not study.passes_while_improper(planner.rules[0]),
            "is improper until there is an event, so a study with none would pass however short it was. Send the "
            'prior {"name": "uniform"}, which gives the classical test plan, or a proper prior',
            "prior",
        )
        met = rule.bars is not None and all(map(study.needs_no_evidence, planner.rules))
        request.check_belief(met=met, has_chance=planner.has_average or planner.sized_truth is not None)
        return planner

    @property
    def belief(self) -> Conjugate:
        return cast(Conjugate, self.inference.posterior)

    @property
    def rules(self) -> list[SuccessRule]:
        """One for each criterion, at the least bar that the study may use."""
        criteria = self.rule.criteria(self.rule.least_bar)
        return [SuccessRule(self.belief, *criterion, self.rule.wants_high) for criterion in criteria]

    @property
    def has_average(self) -> bool:
        return bool(self.belief.proper) and self.shares is None

    @property
    def sized_truth(self) -> float | None:
        """What a target is for. Where there is no average, the first power serves."""
        return self.truths[0] if self.truth is None and self.truths and not self.has_average else self.truth

    def sequential(self, size: float) -> OneArmLooks:
        assert self.shares is not None
        if size not in self._sequentials:
            today = self.inference.likelihood
            arm = self.study.arm(self.belief, self.study.allocated(size * self.shares), today)
            self._sequentials[size] = OneArmLooks(self.study, arm, self.rule, today)
        return self._sequentials[size]

    def chances(self, sizes: Array, truths: Sequence[float | None], field: str) -> Array:
        """The probabilities of success, with a row for each truth and a column for each size."""
        if self.shares is None:
            return self.curves(sizes, truths, field).chances
        studies = [self.sequential(size) for size in sizes.tolist()]
        return np.array([[np.nan if at is None else each.stops(at).power for each in studies] for at in truths])

    def curves(self, sizes: Array, truths: Sequence[float | None], field: str) -> Curves:
        """For a study with one look. A truth of None is the average over today's belief."""
        study, today, belief, rules = self.study, self.inference.likelihood, self.belief, self.rules
        wants_high, met = self.rule.wants_high, self.rule.bars is not None and all(rule.met for rule in rules)
        sizes, positions = np.unique(sizes, return_inverse=True)
        most = limits.PLAN_WORK // (component_count(belief) * len(rules))
        require(study.work(sizes) <= most, f"must be at most {most:,} with this prior and rule", field)
        some, defined = sizes > 0, np.array([truth is not None or belief.proper for truth in truths], bool)
        chances = np.full((len(truths), sizes.size), float(met))
        boundaries, bars = np.full(sizes.size, study.empty_result if met else np.nan), np.full(sizes.size, np.nan)
        if some.any():
            cutoffs = strictest([study.cutoffs(rule, sizes[some], today) for rule in rules], wants_high)
            if self.rule.false_success:
                cutoffs, bars[some] = self._held_to(self.rule.false_success, sizes[some], cutoffs)
            boundaries[some] = study.boundaries(sizes[some], cutoffs, wants_high)
            for row in np.flatnonzero(defined).tolist():
                chances[row, some] = study.chances(belief, truths[row], sizes[some], cutoffs, today)[wants_high]
        if np.isnan(chances).any():
            raise NumericalError("a probability of success is undefined")
        chances[~defined] = np.nan
        return Curves(chances[:, positions], boundaries[positions], bars[positions])

    def _held_to(self, false_success: float, sizes: Array, lenient: Array) -> tuple[Array, Array]:
        """The cutoffs that hold false success, and their least bars. `lenient` are the cutoffs of the least bar."""
        rule, today = self.rules[0], self.inference.likelihood
        cutoffs = strictest([lenient, self.study.critical(rule, false_success, sizes, today)], rule.wants_high)
        arm = self.study.arm(self.belief, sizes, today)
        # The bar must just exceed the claim's probability after the nearest result that has to fail.
        failing = (cutoffs - (arm.whole and rule.wants_high)).clip(arm.least, arm.most)
        claims = rule.claim(arm.likelihood(failing))
        bars = np.where(cutoffs == lenient, rule.probability, claims + 1e-9 * np.minimum(claims, 1 - claims) + 1e-15)
        require_bar(np.all(bars <= GREATEST_BAR))
        return cutoffs, bars
