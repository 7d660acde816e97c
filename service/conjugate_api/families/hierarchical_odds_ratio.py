from collections.abc import Sequence

from conjugate_api.families.hierarchical import Seen
from conjugate_api.families.two_arm_units import RatioFamily, RatioPrior, TwoArmData
from conjugate_api.models.hierarchical.two_arms import OddsRatioUnits
from conjugate_api.numerics.elementwise import Array
from conjugate_api.schemas.base import optional, required
from conjugate_api.schemas.numbers import CountValues, Maybe


class SeenTables(Seen):
    """The units of earlier requests, as `posterior.params` holds them."""

    successes: CountValues = required("Each distinct unit's successes in the treated arm.")
    trials: CountValues = required("Each distinct unit's trials in the treated arm.")
    control_successes: CountValues = required("Each distinct unit's successes in the control arm.")
    control_trials: CountValues = required("Each distinct unit's trials in the control arm.")


class HierarchicalOddsRatioPrior(RatioPrior):
    """The spread is the sd of the units' log odds ratios. `reference` is proper, so one arm may have all the events."""

    seen: Maybe[SeenTables] = optional("Units that were seen since this prior was set.")


class HierarchicalOddsRatioData(TwoArmData):
    """Successes out of trials in both arms of each unit: a study, a site, a matched set."""

    forms = (
        ("successes", "trials", "control_successes", "control_trials"),
        ("successes", "failures", "control_successes", "control_failures"),
    )
    kind, raw_field = OddsRatioUnits, "successes"

    successes: Maybe[CountValues] = optional("Each unit's successes, or events, in the treated arm.")
    trials: Maybe[CountValues] = optional("Each unit's trials in the treated arm, successes included.")
    control_successes: Maybe[CountValues] = optional("Each unit's successes, or events, in the control arm.")
    control_trials: Maybe[CountValues] = optional("Each unit's trials in the control arm, successes included.")
    failures: Maybe[CountValues] = optional("Each unit's failures in the treated arm, in place of `trials`.")
    control_failures: Maybe[CountValues] = optional("The same in the control arm, in place of `control_trials`.")

    def sent_columns(self) -> list[Array | None]:
        trials = self.trials if self.failures is None else self.successes + self.failures
        control = (
            self.control_trials if self.control_failures is None else self.control_successes + self.control_failures
        )
        return [self.successes, trials, self.control_successes, control]


class HierarchicalOddsRatioFamily(RatioFamily[HierarchicalOddsRatioData]):
    name = "hierarchical-odds-ratio"
    measures = "Successes in two arms of each study or site: meta-analysis of odds ratios"
    model = (
        "Each unit has its own odds ratio, and their logs are from one normal distribution, whose spread is integrated "
        "out. The likelihood is exact, given each unit's total."
    )
    prior_form, data_form = HierarchicalOddsRatioPrior, HierarchicalOddsRatioData
    unit_parameter, counts_heading = "Odds ratio", "Treated, control"

    examples = {
        "Infections in six trials of a dressing": {
            "prior": {"name": "reference"},
            "data": {
                "successes": [12, 5, 31, 0, 18, 9],
                "trials": [150, 80, 410, 45, 220, 130],
                "control_successes": [21, 11, 44, 4, 35, 10],
                "control_trials": [148, 82, 395, 44, 226, 127],
            },
            "thresholds": [1],
        }
    }
    example_groups = {
        "adults": {
            "successes": [12, 31, 18, 9],
            "trials": [150, 410, 220, 130],
            "control_successes": [21, 44, 35, 10],
            "control_trials": [148, 395, 226, 127],
        },
        "children": {
            "successes": [5, 0, 7, 3],
            "trials": [80, 45, 160, 90],
            "control_successes": [11, 4, 22, 12],
            "control_trials": [82, 44, 158, 95],
        },
    }

    def unit_counts(self, data: HierarchicalOddsRatioData) -> Sequence[str]:
        return ["{:.0f}/{:.0f}, {:.0f}/{:.0f}".format(*row) for row in zip(*data.columns(), strict=True)]
