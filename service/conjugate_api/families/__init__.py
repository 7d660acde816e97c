"""The catalogue, in the order of the docs. To add a family, write its file and list it here."""

from difflib import get_close_matches
from typing import Any

from conjugate_api.errors import Refusal
from conjugate_api.families.base import Family
from conjugate_api.families.beta_binomial import BetaBinomialFamily
from conjugate_api.families.beta_negative_binomial import BetaNegativeBinomialFamily
from conjugate_api.families.dirichlet_multinomial import DirichletMultinomialFamily
from conjugate_api.families.gamma_exponential import GammaExponentialFamily
from conjugate_api.families.gamma_known_shape import GammaKnownShapeFamily
from conjugate_api.families.gamma_poisson import GammaPoissonFamily
from conjugate_api.families.hierarchical_binomial import HierarchicalBinomialFamily
from conjugate_api.families.hierarchical_normal import HierarchicalNormalFamily
from conjugate_api.families.hierarchical_odds_ratio import HierarchicalOddsRatioFamily
from conjugate_api.families.hierarchical_poisson import HierarchicalPoissonFamily
from conjugate_api.families.hierarchical_rate_ratio import HierarchicalRateRatioFamily
from conjugate_api.families.inverse_gamma_known_shape import InverseGammaKnownShapeFamily
from conjugate_api.families.lift import LiftFamily
from conjugate_api.families.linear_regression import LinearRegressionFamily
from conjugate_api.families.lognormal import LognormalFamily
from conjugate_api.families.lognormal_censored import LognormalCensoredFamily
from conjugate_api.families.multivariate_normal import MultivariateNormalFamily
from conjugate_api.families.multivariate_normal_known_covariance import MultivariateNormalKnownCovarianceFamily
from conjugate_api.families.multivariate_normal_known_mean import MultivariateNormalKnownMeanFamily
from conjugate_api.families.normal import NormalFamily
from conjugate_api.families.normal_known_mean import NormalKnownMeanFamily
from conjugate_api.families.normal_known_variance import NormalKnownVarianceFamily
from conjugate_api.families.pareto_known_minimum import ParetoKnownMinimumFamily
from conjugate_api.families.revenue import RevenueFamily
from conjugate_api.families.uniform import UniformFamily
from conjugate_api.families.weibull import WeibullFamily
from conjugate_api.families.weibull_known_shape import WeibullKnownShapeFamily


def _instances(*kinds: type[Family[Any, Any]]) -> list[Family]:
    """Operations see only the base types. That is sound because each request model takes only its family's forms."""
    return [kind() for kind in kinds]


BY_MEASUREMENT = {
    "Yes or no, and categories": _instances(BetaBinomialFamily, BetaNegativeBinomialFamily, DirichletMultinomialFamily),
    "Counts of events": _instances(GammaPoissonFamily),
    "Measurements": _instances(NormalFamily, NormalKnownVarianceFamily, NormalKnownMeanFamily),
    "Money, sizes and other positive amounts": _instances(
        RevenueFamily,
        LognormalFamily,
        GammaKnownShapeFamily,
        InverseGammaKnownShapeFamily,
        ParetoKnownMinimumFamily,
        UniformFamily,
    ),
    "Experiments, from each arm's sums": _instances(LiftFamily),
    "Units that differ": _instances(
        HierarchicalBinomialFamily,
        HierarchicalPoissonFamily,
        HierarchicalNormalFamily,
        HierarchicalOddsRatioFamily,
        HierarchicalRateRatioFamily,
    ),
    "Lifetimes and waiting times": _instances(
        GammaExponentialFamily, WeibullFamily, WeibullKnownShapeFamily, LognormalCensoredFamily
    ),
    "Several variables at once": _instances(
        LinearRegressionFamily,
        MultivariateNormalFamily,
        MultivariateNormalKnownCovarianceFamily,
        MultivariateNormalKnownMeanFamily,
    ),
}
FAMILIES = {family.name: family for families in BY_MEASUREMENT.values() for family in families}


def find_family(name: str) -> Family:
    if name not in FAMILIES:
        (nearest,) = get_close_matches(name[:100].lower(), FAMILIES, 1, cutoff=0)
        raise Refusal(f"is not known (did you mean {nearest}?)", "family")
    return FAMILIES[name]
