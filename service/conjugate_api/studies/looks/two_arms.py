"""Several looks at two arms."""

from typing import cast

import numpy as np

from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.numerics.elementwise import Array, Indices
from conjugate_api.studies.arms import Arm, Budget, Criteria, GapRule, Pair
from conjugate_api.studies.kinds import Study
from conjugate_api.studies.looks.count_cutoffs import count_cutoffs
from conjugate_api.studies.looks.recursion import Boundary, Scenario, StoppingRule
from conjugate_api.studies.looks.sequential import Sequential, StoppingResults
from conjugate_api.studies.looks.totals import Totals
from conjugate_api.studies.two_arms.cutoffs import CutoffSearch
from conjugate_api.studies.two_arms.means import LEAST_SIZE, MeansArm, mean_cutoffs
from conjugate_api.studies.two_arms.outcomes import CountArm

COUNTS_SPACING, MEANS_SPACING = 0.6, 0.5  # in sds of what one look adds; at 0.8 the error can pass 0.001
STEEP = 1.2  # the boundary's slope, in sds of X for each sd of Y


class TwoArmBoundary(Boundary):
    def __init__(self, x: Arm, y: Totals, rule: StoppingRule, budget: Budget) -> None:
        super().__init__(y, rule)
        self.x, self.budget, self.exact = x, budget, y.exact
        pairs, looks = component_count(x.belief) * component_count(y.arm.belief), y.lengths.size
        if x.whole:
            solved = np.minimum(y.lengths, 60).sum() if y.exact else looks * (8 if pairs == 1 else 30)
            work = 1500 + 120 * pairs * solved
        else:
            work = 400 * looks if pairs == 1 else 5000 * looks + 4 * pairs * y.point_lengths.sum()
        self.work = float(work * (1 + len(rule.also)))
        self.few_claims = self.work / (40 * pairs)

    def _search(self, criteria: Criteria) -> CutoffSearch:
        rule = GapRule(criteria, self.rule.wants_high)
        return CutoffSearch(cast(CountArm, self.x), cast(CountArm, self.y.arm), rule, self.budget)

    def cutoffs(self, criteria: Criteria) -> Array:
        if self.x.whole:
            return count_cutoffs(self._search(criteria), self.y)
        return np.concatenate([self._mean_cutoffs(criteria, look) for look in range(self.y.lengths.size)])

    def _mean_cutoffs(self, criteria: Criteria, look: int) -> Array:
        x, y = (cast(MeansArm, arm.resized(max(arm.at(look).size, LEAST_SIZE))) for arm in (self.x, self.y.arm))
        rule = GapRule(criteria, self.rule.wants_high).at(look)
        return np.asarray(x.total(mean_cutoffs(x, y, rule, np.asarray(y.result(self.y.points[look])), self.budget)))

    def claims(self, rows: Indices, x_counts: Array, *, precise: bool) -> tuple[Array, Array]:
        y_counts = np.concatenate(self.y.nodes)[rows]
        search = self._search([])
        above, errors = search.above(self.rule.threshold, x_counts, y_counts, self.looks[rows], precise=precise)
        return above if self.rule.wants_high else 1 - above, errors


class TwoArmLooks(Sequential[Pair]):
    """Every pair is in the order (group, control)."""

    def __init__(self, study: Study, arms: tuple[Arm, Arm], rule: StoppingRule, null: Pair, budget: Budget) -> None:
        super().__init__(study, arms[0], rule, null)
        self.arms, self.budget = arms, budget
        self._scenarios: dict[Pair, Scenario] = {}
        self._boundaries: dict[tuple[bool, float, float], Boundary] = {}
        self._spacing = COUNTS_SPACING if self.arm.whole else MEANS_SPACING

    def scenario(self, truths: Pair) -> Scenario:
        if truths not in self._scenarios:
            self._scenarios[truths] = self._scenario(truths)
        return self._scenarios[truths]

    def _scenario(self, truths: Pair) -> Scenario:
        if all(arm.has_few_counts(truth) for arm, truth in zip(self.arms, truths, strict=True)):
            return Scenario(Totals(self.arm, truths[0], 0), self._boundary(False, truths[1], 0))
        # With a point at each of its counts, Y can follow any boundary. Otherwise it needs one that is not steep, so
        # it is the arm that moves its posterior less. Where it matters little, it is the control.
        totals = [Totals(arm, truth, self._spacing) for arm, truth in zip(self.arms, truths, strict=True)]
        group, control = (each.arm.whole and each.point_widths.max() == 1 for each in totals)
        moves = list(map(_posterior_move, self.arms, truths))
        swapped = bool(not control and (group or moves[1] > STEEP * moves[0]))
        return Scenario(totals[swapped], self._boundary(swapped, truths[not swapped], self._spacing))

    def _boundary(self, swapped: bool, y_truth: float, spacing: float) -> Boundary:
        """True values that agree on Y share one."""
        if (key := (swapped, y_truth, spacing)) not in self._boundaries:
            mixtures = any(component_count(arm.belief) > 1 for arm in self.arms)
            straight = not (self.arm.whole or mixtures or self.rule.also)
            y = Totals(self.arms[not swapped], y_truth, spacing, straight=straight)
            rule = self.rule.mirrored() if swapped else self.rule
            self._boundaries[key] = TwoArmBoundary(self.arms[swapped], y, rule, self.budget)
        return self._boundaries[key]

    def stopping_differences(self, control_truth: float) -> StoppingResults:
        """The differences between the arms' own estimates that stop the study, if the control's is near its truth."""
        boundary, control = self._boundary(False, control_truth, self._spacing), self.arms[1]
        points, expected = np.concatenate(boundary.y.points), control.moments(control_truth)[0]
        by_distance = np.lexsort((abs(points - np.take(expected, boundary.looks)), boundary.looks))
        rows = by_distance[boundary.y.point_lengths.cumsum() - boundary.y.point_lengths]
        estimates = np.where(control.size > 0, points[rows] / control.size, control_truth)
        results = self._stopping_results(boundary, rows)
        return StoppingResults(*(self.arm.total(each) / self.sizes - estimates for each in results))


def _posterior_move(arm: Arm, truth: float) -> float:
    """About how far one sd of the arm's whole total moves its posterior mean."""
    arm = arm.at(-1)
    return float(arm.moments(truth)[1] / (arm.size + arm.worths.max())) if arm.size else 0.0
