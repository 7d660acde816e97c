from collections.abc import Sequence

from conjugate_api.families.hierarchical import Seen
from conjugate_api.families.two_arm_units import RatioFamily, RatioPrior, TwoArmData
from conjugate_api.models.hierarchical.two_arms import RateRatioUnits
from conjugate_api.schemas.base import optional, required
from conjugate_api.schemas.numbers import CountValues, Maybe, NonNegativeValues


class SeenRates(Seen):
    """The units of earlier requests, as `posterior.params` holds them."""

    events: CountValues = required("Each distinct unit's events in the treated arm.")
    exposure: NonNegativeValues = required("Each distinct unit's exposure in the treated arm.")
    control_events: CountValues = required("Each distinct unit's events in the control arm.")
    control_exposure: NonNegativeValues = required("Each distinct unit's exposure in the control arm.")


class HierarchicalRateRatioPrior(RatioPrior):
    """The spread is the sd of the units' log rate ratios. `reference` is proper, so one arm may have all the events."""

    seen: Maybe[SeenRates] = optional("Units that were seen since this prior was set.")


class HierarchicalRateRatioData(TwoArmData):
    """Events and exposure in both arms of each unit: a study, a site, or one place after and before a change."""

    forms = ("events", "exposure", "control_events", "control_exposure"), ("events", "control_events")
    kind, raw_field = RateRatioUnits, "events"

    events: Maybe[CountValues] = optional("Each unit's events in the treated arm, or after the change.")
    exposure: Maybe[NonNegativeValues] = optional("Their exposure, such as years. If both are left out, each is 1.")
    control_events: Maybe[CountValues] = optional("Each unit's events in the control arm, or before the change.")
    control_exposure: Maybe[NonNegativeValues] = optional("Their exposure, in the same unit.")


class HierarchicalRateRatioFamily(RatioFamily[HierarchicalRateRatioData]):
    name = "hierarchical-rate-ratio"
    measures = "Events in two arms of each study or site, or before and after: meta-analysis of rate ratios"
    model = (
        "Each unit has its own rate ratio, and their logs are from one normal distribution, whose spread is integrated "
        "out. The likelihood is exact, given each unit's total."
    )
    prior_form, data_form = HierarchicalRateRatioPrior, HierarchicalRateRatioData
    unit_parameter, counts_heading = "Rate ratio", "Treated, control"

    examples = {
        "Crashes at seven junctions, after and before a redesign": {
            "prior": {"name": "reference"},
            "data": {
                "events": [4, 9, 0, 6, 13, 2, 7],
                "exposure": [2, 3, 1.5, 2, 3, 2, 2.5],
                "control_events": [17, 21, 8, 15, 40, 12, 16],
                "control_exposure": [5, 5, 5, 4, 5, 5, 5],
            },
            "thresholds": [1],
        }
    }
    example_groups = {
        "roundabouts": {"events": [4, 9, 0, 6], "control_events": [17, 21, 8, 15]},
        "signals": {"events": [13, 8, 11, 20], "control_events": [19, 12, 10, 26]},
    }

    def unit_counts(self, data: HierarchicalRateRatioData) -> Sequence[str]:
        pattern = "{0:.0f}, {2:.0f}" if data.exposure is None else "{:.0f} in {:.7g}, {:.0f} in {:.7g}"
        return [pattern.format(*row) for row in zip(*data.columns(), strict=True)]
