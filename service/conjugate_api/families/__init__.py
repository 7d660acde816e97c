"""The catalogue, in the order of the docs. To add a family, write its file and list it here."""

from difflib import get_close_matches
from typing import cast

from conjugate_api.errors import Refusal
from conjugate_api.families.base import Family
from conjugate_api.families.beta_binomial import BetaBinomialFamily
from conjugate_api.families.beta_negative_binomial import BetaNegativeBinomialFamily
from conjugate_api.families.dirichlet_multinomial import DirichletMultinomialFamily
from conjugate_api.families.gamma_exponential import GammaExponentialFamily
from conjugate_api.families.gamma_known_shape import GammaKnownShapeFamily
from conjugate_api.families.gamma_poisson import GammaPoissonFamily
from conjugate_api.families.inverse_gamma_known_shape import InverseGammaKnownShapeFamily
from conjugate_api.families.linear_regression import LinearRegressionFamily
from conjugate_api.families.lognormal import LognormalFamily
from conjugate_api.families.multivariate_normal import MultivariateNormalFamily
from conjugate_api.families.multivariate_normal_known_covariance import MultivariateNormalKnownCovarianceFamily
from conjugate_api.families.multivariate_normal_known_mean import MultivariateNormalKnownMeanFamily
from conjugate_api.families.normal import NormalFamily
from conjugate_api.families.normal_known_mean import NormalKnownMeanFamily
from conjugate_api.families.normal_known_variance import NormalKnownVarianceFamily
from conjugate_api.families.pareto_known_minimum import ParetoKnownMinimumFamily
from conjugate_api.families.revenue import RevenueFamily
from conjugate_api.families.uniform import UniformFamily
from conjugate_api.families.weibull_known_shape import WeibullKnownShapeFamily

# Operations see only the base types. That is sound because each request model takes only its own family's forms.
FAMILIES: dict[str, Family] = {
    family.name: cast(Family, family())
    for family in (
        BetaBinomialFamily,
        GammaPoissonFamily,
        NormalFamily,
        NormalKnownVarianceFamily,
        NormalKnownMeanFamily,
        LognormalFamily,
        GammaExponentialFamily,
        WeibullKnownShapeFamily,
        GammaKnownShapeFamily,
        InverseGammaKnownShapeFamily,
        ParetoKnownMinimumFamily,
        UniformFamily,
        BetaNegativeBinomialFamily,
        DirichletMultinomialFamily,
        RevenueFamily,
        LinearRegressionFamily,
        MultivariateNormalFamily,
        MultivariateNormalKnownCovarianceFamily,
        MultivariateNormalKnownMeanFamily,
    )
}


def find_family(name: str) -> Family:
    if name not in FAMILIES:
        (nearest,) = get_close_matches(name[:100].lower(), FAMILIES, 1, cutoff=0)
        raise Refusal(f"is not known (did you mean {nearest}?)", "family")
    return FAMILIES[name]
