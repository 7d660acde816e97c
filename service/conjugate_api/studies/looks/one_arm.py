"""Several looks at one arm."""

import numpy as np

from conjugate_api.distributions.mixtures.mixture import component_count
from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.numerics.elementwise import Array, Indices
from conjugate_api.studies.arms import Arm, Criteria, strictest
from conjugate_api.studies.kinds import Study, SuccessRule
from conjugate_api.studies.looks.recursion import Boundary, Scenario, StoppingRule
from conjugate_api.studies.looks.sequential import Sequential, StoppingResults
from conjugate_api.studies.looks.totals import Totals

SPACING = 0.4  # one arm has few nodes, so they can be close


class OneArmBoundary(Boundary):
    few_claims = 5000

    def __init__(self, study: Study, arm: Arm, rule: StoppingRule, today: Likelihood) -> None:
        super().__init__(Totals(arm.resized(0 * arm.size), 0.0, SPACING), rule)
        self.study, self.arm, self.today, self.exact = study, arm, today, arm.whole
        self.work = 800 * component_count(arm.belief) * (1 + len(rule.also))

    def cutoffs(self, criteria: Criteria) -> Array:
        arm, wants_high = self.arm, self.rule.wants_high
        rules = [SuccessRule(arm.belief, threshold, probability, wants_high) for threshold, probability in criteria]
        results = strictest([self.study.cutoffs(rule, np.asarray(arm.size), self.today) for rule in rules], wants_high)
        return np.asarray(arm.total(results))

    def claims(self, rows: Indices, x_counts: Array, *, precise: bool) -> tuple[Array, Array]:
        rule = SuccessRule(self.arm.belief, self.rule.threshold, self.rule.least_bar, self.rule.wants_high)
        return rule.claim(self.arm.at(rows).likelihood(x_counts)), np.zeros(rows.size)


class OneArmLooks(Sequential[float]):
    def __init__(self, study: Study, arm: Arm, rule: StoppingRule, today: Likelihood) -> None:
        super().__init__(study, arm, rule, rule.threshold)
        self._boundary = OneArmBoundary(study, arm, rule, today)

    def scenario(self, truths: float) -> Scenario:
        return Scenario(Totals(self.arm, truths, 0 if self.arm.has_few_counts(truths) else SPACING), self._boundary)

    def stopping_results(self) -> StoppingResults:
        return self._stopping_results(self._boundary, slice(None))
