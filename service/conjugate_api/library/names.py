"""The names that an editor offers as a function's first argument. A type checker cannot read the catalogue."""

from typing import Literal, TypeAlias

KnownFamily: TypeAlias = Literal[
    "beta-binomial",
    "beta-negative-binomial",
    "dirichlet-multinomial",
    "gamma-exponential",
    "gamma-known-shape",
    "gamma-poisson",
    "hierarchical-binomial",
    "hierarchical-normal",
    "hierarchical-odds-ratio",
    "hierarchical-poisson",
    "hierarchical-rate-ratio",
    "inverse-gamma-known-shape",
    "lift",
    "linear-regression",
    "lognormal",
    "lognormal-censored",
    "multivariate-normal",
    "multivariate-normal-known-covariance",
    "multivariate-normal-known-mean",
    "normal",
    "normal-known-mean",
    "normal-known-variance",
    "pareto-known-minimum",
    "revenue",
    "uniform",
    "weibull",
    "weibull-known-shape",
]
FamilyName: TypeAlias = KnownFamily | str  # a name that is held in a variable is as good
