"""The probability of success at each size, and the sizes that reach a target."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Conjugate
from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.errors import NumericalError, require
from conjugate_api.families.base import Family
from conjugate_api.families.scalar import ScalarFamily
from conjugate_api.likelihoods.studies import SuccessRule
from conjugate_api.numerics.elementwise import Array, absolute
from conjugate_api.operations.common.diagnostics import diagnose
from conjugate_api.operations.common.inference import Inference, infer
from conjugate_api.operations.plan.answer import PlanAnswer, SampleSize
from conjugate_api.operations.plan.request import PlanRequest

LISTED_SIZES = 100  # enough points to draw the curve


@dataclass
class Planner:
    inference: Inference
    quantity: str
    goal: SuccessRule
    truth: float | None

    @classmethod
    def of(cls, family: Family, request: PlanRequest) -> "Planner":
        require(request.target is None or request.max_size is not None, "is required with target", "max_size")
        require(request.max_size is None or request.target is not None, "is required with max_size", "target")
        require(
            request.target is not None or request.sizes is not None,
            "is required, unless you send target and max_size",
            "sizes",
        )
        inference, rule = infer(family, request.prior, request.data), request.rule
        quantity = inference.choose(request.quantity)
        low, high = inference.marginal(quantity).support
        inside = f"must be between {low:g} and {high:g}, where the {quantity} lies"
        require(low < rule.threshold < high, inside, "rule", "threshold")
        assert isinstance(family, ScalarFamily)
        assert isinstance(inference.posterior, Conjugate)
        change, truth = family.transform(quantity, inference.posterior, inference.data), request.true_value
        if truth is not None:
            require(low <= truth <= high and absolute(change.parameter(truth)) < np.inf, inside, "true_value")
            truth = cast(float, change.parameter(truth))
        wants_high = (rule.direction == "above") == bool(change.power > 0)
        return cls(
            inference,
            quantity,
            SuccessRule(
                inference.posterior, cast(float, change.parameter(rule.threshold)), rule.probability, wants_high
            ),
            truth,
        )

    def curve(self, sizes: Array, field: str) -> tuple[Array, Array]:
        """The probability of success and the boundary at each size."""
        study, today, goal = self.inference.family.study, self.inference.likelihood, self.goal
        assert study
        sizes, positions = np.unique(sizes, return_inverse=True)
        most = limits.PLAN_WORK // component_count(goal.belief)
        require(study.work(sizes) <= most, f"must be at most {most:,} with this prior", field)
        chances, boundaries = np.empty((2, sizes.size))
        if (some := sizes > 0).any():
            cutoffs = study.cutoffs(goal, sizes[some], today)
            chances[some] = study.chances(goal.belief, self.truth, sizes[some], cutoffs, today)[goal.wants_high]
            boundaries[some] = study.boundaries(sizes[some], cutoffs, goal.wants_high)
        chances[~some], boundaries[~some] = goal.met, study.empty_result if goal.met else np.nan
        if np.isnan(chances).any():
            raise NumericalError("a probability of success is undefined")
        return chances[positions], boundaries[positions]


def sample_size(chances: Array, target: float) -> SampleSize:
    """From the chances at sizes 1, 2, 3, …"""
    reached = chances >= target
    misses = np.flatnonzero(~reached)
    return {
        "first_reaches": int(reached.argmax()) + 1 if reached.any() else None,
        "stays_above": None if not reached[-1] else int(misses[-1]) + 2 if misses.size else 1,
    }


def plan(family: Family, request: PlanRequest) -> PlanAnswer:
    planner, sizes = Planner.of(family, request), request.sizes
    answer: PlanAnswer = {
        "family": family.name,
        "quantity": planner.quantity,
        "curve": [],
        "warnings": diagnose(planner.inference),
    }
    if request.target is not None:
        searched = planner.curve(np.arange(1, request.max_size + 1), "max_size")
        answer["sample_size"] = sample_size(searched[0], request.target)
    if sizes is None:
        sizes = np.unique(np.ceil(np.linspace(0, request.max_size, LISTED_SIZES + 1)[1:]))
        chances, boundaries = (column[sizes.astype(int) - 1] for column in searched)
    else:
        chances, boundaries = planner.curve(sizes, "sizes")
    answer["curve"] = [
        {"size": _tidy(size), "probability_of_success": chance, "boundary": _tidy(boundary)}
        for size, chance, boundary in zip(sizes.tolist(), chances.tolist(), boundaries.tolist(), strict=True)
    ]
    return answer


def _tidy(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
