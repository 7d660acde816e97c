from typing import Literal

from conjugate_api.families.lifetimes import LifetimeData, LifetimeFamily, LifetimePrior, spread_prior
from conjugate_api.models.lifetimes.belief import LifetimeBelief, Lifetimes
from conjugate_api.models.lifetimes.laws import LOGNORMAL
from conjugate_api.schemas.base import optional
from conjugate_api.schemas.numbers import Maybe
from conjugate_api.schemas.scalar_priors import PlainGammaPrior


class LogSdPrior(LifetimePrior):
    """A prior for the sd of the logs. The median is always flat on the log scale."""

    forms = ("name",), ("log_sd",)

    name: Literal["reference"] | None = optional(
        "The default: nearly flat on both log scales. It needs two failures, or two amounts that were detected."
    )
    log_sd: Maybe[PlainGammaPrior] = optional("A gamma prior on the sd of the natural logs.")

    def distribution(self, likelihood: Lifetimes) -> LifetimeBelief:
        return LifetimeBelief(LOGNORMAL, spread_prior(LOGNORMAL, self.log_sd), seen=self.tally())


class LognormalCensoredData(LifetimeData):
    """Lifetimes or amounts. Each is exact, or lies beyond a time, below a detection limit, or between two times."""

    law = LOGNORMAL


class LognormalCensoredFamily(LifetimeFamily):
    name = LOGNORMAL.name
    measures = "Lifetimes that vary by factors, some perhaps censored, or amounts with some below a detection limit"
    model = "The natural logs of the values are normal with an unknown mean and sd. Both are integrated out."
    prior_form, data_form = LogSdPrior, LognormalCensoredData
    quantities = ("median", "log_sd", "mean")
    lives = ("median", "mean", "quantile")
    ranking_advice = (
        "Groups can rank differently in their low and high values. Send median to rank typical values; mean to rank "
        "totals; share_above with a time or a limit as `at`; or quantile with 0.1 as `at`, to rank B10 life"
    )

    examples = {
        "Insulation life in hours, with five still running": {
            "prior": {"name": "reference"},
            "data": {
                "values": [310, 460, 590, 720, 980, 1240, 1650, 2000],
                "observed": [1, 1, 1, 1, 1, 1, 1, 0],
                "repeats": [1, 1, 1, 1, 1, 1, 1, 5],
            },
            "predict": {"thresholds": [500]},
        },
        "Arsenic in wells, in µg/L, with six below the detection limit": {
            "prior": {"name": "reference"},
            "data": {
                "lower": [0, 1.2, 1.6, 2.1, 2.9, 3.4, 5.2, 7.7, 14],
                "upper": [1, 1.2, 1.6, 2.1, 2.9, 3.4, 5.2, 7.7, 14],
                "repeats": [6, 1, 1, 1, 1, 1, 1, 1, 1],
            },
            "quantity": "share_above",
            "at": 10,
        },
    }
    example_groups = {
        "enamel": {"values": [310, 460, 590, 720, 980, 1240, 1650]},
        "polyimide": {"values": [690, 1010, 1380, 1720, 1950, 2000, 2000], "observed": [1, 1, 1, 1, 1, 0, 0]},
    }
    example_ranking = {"quantity": "median"}
