"""The catalogue. To add a family, write its file and list it here."""

from conjugate_api.families.base import Family
from conjugate_api.families.beta_binomial import BetaBinomialFamily
from conjugate_api.families.gamma_poisson import GammaPoissonFamily
from conjugate_api.families.normal_known_mean import NormalKnownMeanFamily
from conjugate_api.families.normal_known_variance import NormalKnownVarianceFamily

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        BetaBinomialFamily(),
        GammaPoissonFamily(),
        NormalKnownVarianceFamily(),
        NormalKnownMeanFamily(),
    )
}
