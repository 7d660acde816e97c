"""The probability of success at each size, and the sizes that reach a target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Conjugate
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.errors import NumericalError, require
from conjugate_api.families.base import Family
from conjugate_api.families.scalar import ScalarFamily
from conjugate_api.numerics.elementwise import Array, absolute
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.operations.plan.answer import PlanAnswer, PlanPoint, SampleSize
from conjugate_api.operations.plan.out_of_reach import above_ceiling, beyond_max_size
from conjugate_api.operations.plan.request import PlanRequest
from conjugate_api.studies.kinds import Study, SuccessRule
from conjugate_api.studies.two_arms.arms import strictest

LISTED_SIZES = 100  # enough points to draw the curve


@dataclass
class Planner:
    """Thresholds and true values are held as values of the parameter."""

    study: Study
    inference: Inference
    quantity: str
    rules: list[SuccessRule]
    truth: float | None
    truths: list[float]

    @classmethod
    def of(cls, family: Family, request: PlanRequest) -> "Planner":
        request.check_sizes()
        inference = infer(family, request.prior, request.data, improper=True)
        quantity, belief, study = inference.choose(request.quantity), inference.posterior, family.study
        assert study
        assert isinstance(family, ScalarFamily)
        assert isinstance(belief, Conjugate)
        study.check(inference.likelihood)
        change = family.transform(quantity, belief, inference.data)
        low, high = inference.marginal(quantity).support
        inside = f"must be between {low:g} and {high:g}, where the {quantity} lies"

        def parameter(value: float, *path: str | int) -> float:
            require(low <= value <= high and absolute(change.parameter(value)) < np.inf, inside, *path)
            return cast(float, change.parameter(value))

        wants_high, rules = (request.rule.direction == "above") == bool(change.power > 0), []
        for path, each in request.rule.criteria.items():
            require(low < each.threshold < high, inside, *path, "threshold")
            rules.append(
                SuccessRule(belief, parameter(each.threshold, *path, "threshold"), each.probability, wants_high)
            )
        require(
            not study.passes_while_improper(rules[0]),
            "is improper until there is an event, so a study with none would pass however short it was. Send the "
            'prior {"name": "uniform"}, which gives the classical test plan, or a proper prior',
            "prior",
        )
        truth = None if request.true_value is None else parameter(request.true_value, "true_value")
        truths = [parameter(value, "true_values", index) for index, value in enumerate(request.true_values or ())]
        request.check_belief(
            met=all(map(study.needs_no_evidence, rules)), has_chance=bool(belief.proper or truths) or truth is not None
        )
        return cls(study, inference, quantity, rules, truth, truths)

    def curves(self, sizes: Array, truths: Sequence[float | None], field: str) -> tuple[Array, Array]:
        """The probabilities of success, with a row for each truth (None is the average), and the boundaries."""
        study, today, rules = self.study, self.inference.likelihood, self.rules
        belief, wants_high, met = rules[0].belief, rules[0].wants_high, all(rule.met for rule in rules)
        sizes, positions = np.unique(sizes, return_inverse=True)
        most = limits.PLAN_WORK // (component_count(belief) * len(rules))
        require(study.work(sizes) <= most, f"must be at most {most:,} with this prior and rule", field)
        some, defined = sizes > 0, np.array([truth is not None or belief.proper for truth in truths])
        chances = np.full((len(truths), sizes.size), float(met))
        boundaries = np.full(sizes.size, study.empty_result if met else np.nan)
        if some.any():
            cutoffs = strictest([study.cutoffs(rule, sizes[some], today) for rule in rules], wants_high)
            boundaries[some] = study.boundaries(sizes[some], cutoffs, wants_high)
            for row in np.flatnonzero(defined).tolist():
                chances[row, some] = study.chances(belief, truths[row], sizes[some], cutoffs, today)[wants_high]
        if np.isnan(chances).any():
            raise NumericalError("a probability of success is undefined")
        chances[~defined] = np.nan
        return chances[:, positions], boundaries[positions]

    def sample_size(self, target: float, max_size: float) -> tuple[SampleSize, list[ModelWarning]]:
        """Tries every whole size. An improper belief has no average, so its first power serves."""
        truth = self.truths[0] if self.truth is None and not self.inference.posterior.proper else self.truth
        nowhere: SampleSize = {"first_reaches": None, "stays_above": None}
        if truth is None and (ceiling := min(rule.ceiling for rule in self.rules)) < target:
            return nowhere, [above_ceiling(ceiling, "true_value")]
        reached = self.curves(np.arange(1, max_size + 1), [truth], "max_size")[0][0] >= target
        if not reached.any():
            return nowhere, [beyond_max_size(max_size)]
        misses = np.flatnonzero(~reached)
        lasting = None if not reached[-1] else int(misses[-1]) + 2 if misses.size else 1
        return {"first_reaches": int(reached.argmax()) + 1, "stays_above": lasting}, []


def plan(family: Family, request: PlanRequest) -> PlanAnswer:
    planner, sizes, field = Planner.of(family, request), request.sizes, "sizes"
    if sizes is None:
        sizes, field = np.unique(np.ceil(np.linspace(0, request.max_size, LISTED_SIZES + 1)[1:])), "max_size"
    chances, boundaries = planner.curves(sizes, [planner.truth, planner.rules[0].threshold, *planner.truths], field)
    answer: PlanAnswer = {
        "family": family.name,
        "quantity": planner.quantity,
        "warnings": diagnose(planner.inference),
        "curve": list(map(_point, sizes.tolist(), chances.T.tolist(), boundaries.tolist())),
    }
    if request.target is not None:
        answer["sample_size"], reasons = planner.sample_size(request.target, request.max_size)
        answer["warnings"] += reasons
    return answer


def _point(size: float, chances: list[float], boundary: float) -> PlanPoint:
    main, false_success, *powers = chances
    point: PlanPoint = {
        "size": int_if_whole(size),
        "probability_of_success": main,
        "false_success": false_success,
        "boundary": int_if_whole(boundary),
    }
    if powers:
        point["power"] = powers
    return point


def int_if_whole(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
