from typing import Literal, cast

import numpy as np

from conjugate_api.distributions.base import Tree
from conjugate_api.families.lifetimes import LifetimeData, LifetimeFamily, LifetimePrior, spread_prior
from conjugate_api.models.lifetimes.belief import LifetimeBelief, Lifetimes
from conjugate_api.models.lifetimes.laws import WEIBULL
from conjugate_api.models.lifetimes.tally import NO_LIFETIMES, LifetimeTally
from conjugate_api.schemas.base import Model, optional, required
from conjugate_api.schemas.numbers import Maybe, Positive, Shape
from conjugate_api.schemas.scalar_priors import PlainGammaPrior


class LifeGuess(Model):
    """What is believed of the characteristic life, by which 63% have failed."""

    guess: Positive = required("The characteristic life, in the data's unit.")
    failures: Shape = required("How many failures the guess is worth. With 1, it may be out by a factor of ten or so.")


class LifeAndShapePrior(LifetimePrior):
    """A prior for the shape, for the life, or for both. A part that is left out is as in `reference`."""

    forms = ("name",), ("shape",), ("life",), ("shape", "life")

    name: Literal["reference"] | None = optional("The default: nearly flat on both log scales. It needs two failures.")
    shape: Maybe[PlainGammaPrior] = optional("A gamma prior on the shape, which is above 1 for wear-out.")
    life: Maybe[LifeGuess] = optional("A guess at the characteristic life, and its worth.")

    def distribution(self, likelihood: Lifetimes) -> LifetimeBelief:
        life = self.life
        guess = LifetimeTally(*np.array([[life.guess], [life.guess], [life.failures]])) if life else NO_LIFETIMES
        return LifetimeBelief(WEIBULL, spread_prior(WEIBULL, self.shape), guess, self.tally())


class WeibullData(LifetimeData):
    """Lifetimes. Each is exact, is still running, or ended between two inspections."""

    law = WEIBULL


class WeibullFamily(LifetimeFamily):
    name = WEIBULL.name
    measures = "Lifetimes that age in an unknown way, some perhaps censored"
    model = "Lifetimes are Weibull with an unknown life and shape, and the shape is integrated out."
    prior_form, data_form = LifeAndShapePrior, WeibullData
    quantities = ("characteristic_life", "shape", "mean_time")
    lives = ("characteristic_life", "mean_time", "quantile")

    examples = {
        "Pump seals, with four still running": {
            "prior": {"name": "reference"},
            "data": {
                "values": [410, 640, 780, 950, 1080, 1200, 1390, 1500],
                "observed": [1, 1, 1, 1, 1, 1, 1, 0],
                "repeats": [1, 1, 1, 1, 1, 1, 1, 4],
            },
            "predict": {"thresholds": [500]},
        },
        "B10 life, from cracks found at inspections": {
            "prior": {"name": "reference"},
            "data": {
                "lower": [0, 250, 500, 750, 1000],
                "upper": cast(Tree, [250, 500, 750, 1000, None]),
                "repeats": [1, 4, 7, 9, 39],
            },
            "quantity": "quantile",
            "at": 0.1,
        },
        "Reliability at 2,000 hours, from one failure and a known kind of wear": {
            "prior": {"shape": {"mean": 2.5, "sd": 0.6}},
            "data": {"values": [1650, 2400], "observed": [1, 0], "repeats": [1, 19]},
            "quantity": "share_above",
            "at": 2000,
        },
    }
    example_groups = {
        "steel": {"values": [410, 640, 780, 950, 1080, 1200, 1390]},
        "ceramic": {"values": [820, 1150, 1420, 1610, 1900, 2000, 2000], "observed": [1, 1, 1, 1, 1, 0, 0]},
    }
    example_ranking = {"quantity": "share_above", "at": 1000}
