"""`plan`: the chance that a study will succeed, and how large it must be."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from typing_extensions import TypedDict

from conjugate_api import limits
from conjugate_api.distributions.mixture import component_count
from conjugate_api.errors import require
from conjugate_api.families.base import Examples, Family, ScalarFamily
from conjugate_api.forms.base import Model, optional, required
from conjugate_api.forms.data import Data
from conjugate_api.forms.numbers import Domain, Finite, ListOf, Maybe, Probability, whole_numbers
from conjugate_api.forms.priors import Prior
from conjugate_api.likelihoods.studies import Goal
from conjugate_api.numerics.elementwise import Real
from conjugate_api.operations.answers import Caution, Number, about
from conjugate_api.operations.diagnostics import diagnose
from conjugate_api.operations.figure import Figure
from conjugate_api.operations.inference import Inference, infer
from conjugate_api.operations.operation import Operation, Request, specialise

LISTED_SIZES = 100


class Rule(Model):
    """The study succeeds if the final posterior gives at least `probability` to one side of the threshold."""

    direction: Literal["above", "below"] = required("The side of the threshold that counts as success.")
    threshold: Finite = required("In the quantity's unit.")
    probability: Probability = required("How sure the final posterior must be, such as 0.95.")


class PlanRequest(Request):
    """Today's knowledge, a rule for success, and the sizes to try."""

    prior: Prior = required("As in `update`.")
    data: Data | None = optional("The data so far, and any known constant.")
    rule: Rule = required("What counts as success.")
    sizes: Maybe[Real] = optional("Further trials, exposure, time on test or observations.")
    true_value: Maybe[Finite] = optional(
        "Gives the power at this value of the quantity, not the average over today's posterior."
    )
    target: Maybe[Probability] = optional("With `max_size`: finds the sizes that reach this probability of success.")
    max_size: Maybe[Annotated[Real, whole_numbers(1, limits.PLAN_WORK)]] = optional("The largest size to search.")
    figure: Figure | None = optional("Options for the picture.")


class PlanPoint(TypedDict):
    size: Annotated[float, about("Further trials, exposure, time on test or observations.")]
    probability_of_success: Annotated[float, about("The probability that the rule is met at this size.")]
    boundary: Annotated[
        Number, about("The least extreme total, or mean, of the new data alone that succeeds. Null if none does.")
    ]


class SampleSize(TypedDict):
    """For counts the curve is a sawtooth, so the two can differ. Null is out of reach."""

    first_reaches: Annotated[int | None, about("The smallest size that reaches the target.")]
    stays_above: Annotated[int | None, about("The smallest size from which it holds up to `max_size`.")]


class PlanAnswer(TypedDict):
    family: Annotated[str, about("The family's name.")]
    quantity: Annotated[str, about("What the rule is about.")]
    curve: Annotated[list[PlanPoint], about("One for each of `sizes`, or up to 100 even steps to `max_size`.")]
    sample_size: NotRequired[Annotated[SampleSize, about("With `target`.")]]
    warnings: Annotated[list[Caution], about("Reasons to doubt today's posterior.")]


@dataclass
class Planner:
    inference: Inference
    quantity: str
    goal: Goal
    truth: Real | None

    @classmethod
    def of(cls, family: Family, request: PlanRequest) -> "Planner":
        assert isinstance(family, ScalarFamily)
        require(request.target is None or request.max_size is not None, "is required with target", "max_size")
        require(request.max_size is None or request.target is not None, "is required with max_size", "target")
        require(
            request.target is not None or np.size(request.sizes if request.sizes is not None else []),
            "is required, unless you send target and max_size",
            "sizes",
        )
        inference, rule = infer(family, request.prior, request.data), request.rule
        quantity = inference.choose(request.quantity)
        low, high = inference.marginal(quantity).support
        inside = f"must be between {low:g} and {high:g}, where the {quantity} lies"
        require(low < rule.threshold < high, inside, "rule", "threshold")
        change, truth = family.transform(quantity, inference.posterior, inference.data), request.true_value
        if truth is not None:
            require(low <= truth <= high and abs(change.parameter(truth)) < np.inf, inside, "true_value")
            truth = change.parameter(truth)
        wants_high = (rule.direction == "above") == bool(change.power > 0)
        return cls(
            inference,
            quantity,
            Goal(inference.posterior, change.parameter(rule.threshold), rule.probability, wants_high),
            truth,
        )

    def curve(self, sizes: Real, field: str) -> tuple[Real, Real]:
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
            raise FloatingPointError("a probability of success is undefined")
        return chances[positions], boundaries[positions]


def sample_size(chances: Real, target: Real) -> SampleSize:
    """From the chances at sizes 1, 2, 3, …"""
    reached = chances >= target
    misses = np.flatnonzero(~reached)
    return {
        "first_reaches": int(reached.argmax()) + 1 if reached.any() else None,
        "stays_above": None if not reached[-1] else int(misses[-1]) + 2 if misses.size else 1,
    }


def plan(family: Family, request: PlanRequest) -> dict[str, Any]:
    planner, sizes = Planner.of(family, request), request.sizes
    answer: dict[str, Any] = {
        "family": family.name,
        "quantity": planner.quantity,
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


@cache
def plan_request(family: Family) -> type[PlanRequest]:
    assert family.study
    size = whole_numbers(0, 1e12) if family.study.whole_sizes else Domain("a number from 0 to 1e12", 0, 1e12, "[]")
    sizes = Maybe[Annotated[Real, ListOf(size, limits.PLAN_SIZES)]]
    return specialise(PlanRequest, family, prior=family.prior_form, data=family.data_form | None, sizes=sizes)


def _examples(family: Family) -> Examples:
    first, search = next(iter(family.examples.values())), family.example_plan
    today = {"prior": first["prior"], "data": first["data"]}
    listed = {key: value for key, value in search.items() if key not in ("target", "max_size")}
    return {
        "How much more data is needed?": today | search,
        "The chance of success at three sizes": today
        | listed
        | {"sizes": [search["max_size"] // n for n in (10, 4, 1)]},
    }


PLAN = Operation(
    path="plan",
    summary="Plan a study",
    description=(
        "The probability that more data will meet a rule, the result that would do it, and the size that reaches "
        "a target."
    ),
    request=plan_request,
    runs={"json": plan},
    answer=lambda _: PlanAnswer,
    examples=_examples,
    serves=lambda family: family.study is not None,
)
