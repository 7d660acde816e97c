"""An experiment's two arms, as the sums that a warehouse gives."""

from typing import ClassVar, Self

import numpy as np

from conjugate_api.errors import require
from conjugate_api.likelihoods import log_ratio
from conjugate_api.likelihoods.gaussian import Gaussian
from conjugate_api.likelihoods.log_ratio import Arm, Estimate, LogRatio
from conjugate_api.likelihoods.sums import IMPOSSIBLE_SQUARES, SHORT_ROUNDING, Sums
from conjugate_api.numerics.elementwise import ONE, ZERO, Mask, Real, absolute, where
from conjugate_api.schemas.base import Form, optional
from conjugate_api.schemas.numbers import Count, Finite, Maybe, NonNegative
from conjugate_api.schemas.tabular import Columns, TabularData

ARMS = "", "control_"  # what stands before each arm's fields
MEAN = "n", "sum", "sum_squares"
METRICS = (
    ("successes", "trials"),
    MEAN,
    (*MEAN, "covariate_sum", "covariate_sum_squares", "sum_products"),
    (*MEAN, "denominator_sum", "denominator_sum_squares", "sum_products"),
)

FEWEST_EVENTS = 10
# Amounts can be skewed, which their sums do not show, so they need more. In arms of one size the two skews cancel.
FEWEST_AMOUNTS, MORE_IF_LOPSIDED = 30, 10
PLENTY = 300  # An arm that is worth this much by itself is enough, however unlike it the other arm is.
TO_COMPARE = "for the normal approximation of a lift. Send the two arms as groups to `compare`, in"
FEW_EVENTS = f"must leave at least {FEWEST_EVENTS} successes and {FEWEST_EVENTS} failures {TO_COMPARE} beta-binomial"
FEW_AMOUNTS = (
    f"rests on too few users, or on a few large values, {TO_COMPARE} revenue for spend, normal for measurements or "
    "hierarchical-binomial for clicks per view. Or cap each user's value"
)
NOT_POSITIVE = "must be above 0, since a lift is a ratio. For a difference of means, use `compare` in normal"
NO_DIGITS = (
    "shows no spread between users: either there is none, or rounding has taken it. Add up in double precision and "
    "send every digit, or send each arm's mean and sd to `compare` in normal"
)


class ArmSums(TabularData[Gaussian]):
    """The treatment's sums, and the control's. Each user counts once, with the total of that user's events."""

    forms = tuple(tuple(arm + name for arm in ARMS for name in metric) for metric in METRICS)

    values: ClassVar[None] = None  # type: ignore[misc, assignment]
    repeats: ClassVar[None] = None  # type: ignore[misc, assignment]

    successes: Maybe[Count] = optional("How many of the treatment's users converted.")
    trials: Maybe[Count] = optional("How many users the treatment had, for a metric that is yes or no.")
    n: Maybe[Count] = optional("How many users the treatment had, for any other metric. Those with 0 count too.")
    sum: Maybe[Finite] = optional("The sum of each user's value. For a ratio, that is its numerator, such as clicks.")
    sum_squares: Maybe[NonNegative] = optional("The sum of each user's value squared.")
    covariate_sum: Maybe[Finite] = optional("For CUPED: the sum of each user's value from before the experiment.")
    covariate_sum_squares: Maybe[NonNegative] = optional("The sum of each user's earlier value squared.")
    denominator_sum: Maybe[NonNegative] = optional("For a ratio: the sum of each user's denominator, such as views.")
    denominator_sum_squares: Maybe[NonNegative] = optional("The sum of each user's denominator squared.")
    sum_products: Maybe[Finite] = optional("The sum of each user's value times their covariate or denominator.")
    control_successes: Maybe[Count] = optional("The control's `successes`.")
    control_trials: Maybe[Count] = optional("The control's `trials`.")
    control_n: Maybe[Count] = optional("The control's `n`.")
    control_sum: Maybe[Finite] = optional("The control's `sum`.")
    control_sum_squares: Maybe[NonNegative] = optional("The control's `sum_squares`.")
    control_covariate_sum: Maybe[Finite] = optional("The control's `covariate_sum`.")
    control_covariate_sum_squares: Maybe[NonNegative] = optional("The control's `covariate_sum_squares`.")
    control_denominator_sum: Maybe[NonNegative] = optional("The control's `denominator_sum`.")
    control_denominator_sum_squares: Maybe[NonNegative] = optional("The control's `denominator_sum_squares`.")
    control_sum_products: Maybe[Finite] = optional("The control's `sum_products`.")

    def each_value(self) -> Columns:
        raise NotImplementedError  # There are no raw values.

    @property
    def _second(self) -> str:
        """What stands before the fields of each user's second number, if there is one."""
        return next((name for name in ("covariate_", "denominator_") if self.__dict__[f"{name}sum"] is not None), "")

    def _arm(self, prefix: str) -> Arm:
        sent = {name.removeprefix(prefix): value for name, value in self.sent().items() if name.startswith(prefix)}
        if "trials" in sent:
            return Arm(Sums(sent["trials"], sent["successes"], sent["successes"]))
        y = Sums(sent["n"], sent["sum"], sent["sum_squares"])
        if not (second := self._second):
            return Arm(y)
        return Arm(y, Sums(y.n, sent[f"{second}sum"], sent[f"{second}sum_squares"]), sent["sum_products"])

    def check_summary(self) -> None:
        for prefix in ARMS:
            arm = self._arm(prefix)
            if self.trials is not None:
                require(arm.y.total <= arm.y.n, f"must not be more than {prefix}trials", f"{prefix}successes")
                continue
            require(arm.y.possible, IMPOSSIBLE_SQUARES, f"{prefix}sum_squares")
            if arm.x:
                require(arm.x.possible, IMPOSSIBLE_SQUARES, f"{prefix}{self._second}sum_squares")
                if self.denominator_sum is not None:
                    within_reach = arm.x.squares <= arm.x.total**2 * (1 + 3 * SHORT_ROUNDING)
                    advice = "fits no data: denominators are 0 or more, so it is at most their sum squared"
                    require(within_reach, advice, f"{prefix}denominator_sum_squares")
                advice = "fits no data: it gives a correlation beyond ±1. Multiply each user's two numbers, then add"
                require(arm.products_possible, advice, f"{prefix}sum_products")

    def reduced(self, prior: Form) -> Self:
        """A table's rows may be thin until they are pooled, so these rules are not in `check_summary`."""
        data = super().reduced(prior)
        arms = treatment, control = [data._arm(prefix) for prefix in ARMS]
        idle = treatment.y.n + control.y.n == 0
        if data.trials is not None:
            for prefix, arm in zip(ARMS, arms, strict=True):
                require(idle | _has_events(arm.y), FEW_EVENTS, f"{prefix}successes")
            return data
        yes_or_no = (treatment.y.total == treatment.y.squares) & (control.y.total == control.y.squares)
        for prefix, arm, other in zip(ARMS, arms, reversed(arms), strict=True):
            require(arm.y.total >= 0, NOT_POSITIVE, f"{prefix}sum")
            enough = where(yes_or_no, _has_events(arm.y), _has_amounts(arm.y, other.y))
            require(np.logical_or(idle, enough), FEW_AMOUNTS, f"{prefix}sum")
            if arm.x and data.denominator_sum is not None:
                require(idle | (arm.x.worth >= FEWEST_EVENTS), FEW_AMOUNTS, f"{prefix}denominator_sum")
        estimate = data._estimate(treatment, control)
        if data.covariate_sum is not None:
            advice = "differs so much between the arms that an adjusted mean is 0 or less. Check the assignment"
            require(idle | (estimate.value == estimate.value), advice, "covariate_sum")
        require(idle | estimate.has_digits, NO_DIGITS, "sum_squares")
        return data

    def _estimate(self, treatment: Arm, control: Arm) -> Estimate:
        if self.trials is not None:
            return log_ratio.of_proportions(treatment, control)
        methods = {
            "": log_ratio.of_means,
            "covariate_": log_ratio.of_adjusted_means,
            "denominator_": log_ratio.of_ratios,
        }
        return methods[self._second](treatment, control)

    def likelihood(self) -> Gaussian:
        """Its size is the users of both arms, so that a prior's worth is in users. A row with no estimate has none."""
        treatment, control = map(self._arm, ARMS)
        estimate, users = self._estimate(treatment, control), treatment.y.n + control.y.n
        usable = (absolute(estimate.value) < np.inf) & (estimate.variance > 0) & (estimate.variance < np.inf)
        sd = where(usable, np.sqrt(users * estimate.variance), ONE)
        return LogRatio(where(usable, users, ZERO), where(usable, estimate.value, ZERO), sd)


def _has_events(arm: Sums) -> Mask:
    return (arm.total >= FEWEST_EVENTS) & (arm.n - arm.total >= FEWEST_EVENTS)


def _has_amounts(arm: Sums, other: Sums) -> Mask:
    """An arm looks best just when its large values have not come yet, so its users' worth is judged from both arms."""
    users = arm.n + other.n
    worth_of_each: Real = users / (arm.n**2 / arm.worth + where(other.worth > 0, other.n**2 / other.worth, ZERO))
    needed: Real = FEWEST_AMOUNTS + MORE_IF_LOPSIDED * np.maximum(other.n - arm.n, 0) / users
    return (arm.worth >= FEWEST_EVENTS) & ((arm.n * worth_of_each >= needed) | (arm.worth >= PLENTY))
