"""Errors against the reference values, beyond what rounding the inputs to doubles explains."""

import json
from pathlib import Path

import numpy as np

from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, InverseGamma
from conjugate_api.distributions.continuous.gamma_ratio import GammaRatio
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.continuous.pareto import Pareto
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.discrete.beta_binomial import beta_binomial
from conjugate_api.distributions.discrete.beta_negative_binomial import BetaNegativeBinomial
from conjugate_api.distributions.discrete.negative_binomial import NegativeBinomial

VALUES = Path(__file__).with_name("values.json")
ROUNDING = 2 * np.finfo(float).eps  # half an ulp each for x, two shapes and a scale
DISTRIBUTIONS = {
    "beta": Beta,
    "gamma": Gamma,
    "inverse_gamma": InverseGamma,
    "normal": Normal,
    "student_t": StudentT,
    "pareto": Pareto,
    "gamma_ratio": GammaRatio,
    "negative_binomial": NegativeBinomial,
    "beta_binomial": beta_binomial,
    "beta_negative_binomial": BetaNegativeBinomial,
}


def load(file=VALUES):
    return json.loads(Path(file).read_text())


def errors(distribution, x, below, above, log_density):
    """Of the tails, the quantile and the log density. The arguments may be columns."""
    small = np.minimum(below, above)
    leverage = np.exp(np.log(abs(x)) + log_density - np.log(small))  # the tail's relative change for one in x
    got_below, got_above = distribution.tails(x)
    tail = np.maximum(abs(got_below / below - 1), abs(got_above / above - 1)) - ROUNDING * leverage
    if distribution.discrete:  # ask just inside the step up to x
        inside = np.minimum(np.exp(log_density), small) / 2
        quantile = abs(distribution.inverse(below - inside, above + inside) - x) / np.maximum(x, 1)
    else:
        quantile = abs(distribution.inverse(below, above) / x - 1) - ROUNDING / leverage
    density = (abs(distribution.log_density(x) - log_density) - ROUNDING * leverage) / np.maximum(1, abs(log_density))
    return np.nan_to_num([tail, np.where(small >= 1e-12, quantile, 0), density], nan=np.inf, posinf=np.inf).clip(0)


def row_errors(make, rows):
    return np.array([errors(make(*np.array(parameters)), *np.array(rest)) for parameters, *rest in rows])
