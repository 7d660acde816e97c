"""Worst errors against mpmath, beside plain scipy.stats on the same points: `python -m benchmarks.accuracy [FILE]`."""

import sys
import warnings

import numpy as np
from scipy import stats

from benchmarks.load import table
from tests.reference.errors import DISTRIBUTIONS, load, row_errors

SCIPY = {
    "beta": stats.beta,
    "gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "inverse_gamma": lambda shape, scale: stats.invgamma(shape, scale=scale),
    "normal": stats.norm,
    "student_t": stats.t,
    "pareto": lambda minimum, shape: stats.pareto(shape, scale=minimum),
    "gamma_ratio": lambda top, bottom, scale: stats.betaprime(top, bottom, scale=scale),
    "negative_binomial": lambda shape, rate, exposure: stats.nbinom(shape, rate / (rate + exposure)),
    "beta_binomial": lambda trials, a, b: stats.betabinom(int(trials), a, b),
}


class Plain:
    """A frozen SciPy distribution, used as well as it can be."""

    def __init__(self, frozen):
        self.frozen, self.discrete = frozen, hasattr(frozen.dist, "pmf")
        self.log_density = frozen.logpmf if self.discrete else frozen.logpdf

    def tails(self, x):
        return self.frozen.cdf(x), self.frozen.sf(x)

    def inverse(self, below, above):
        if self.discrete or min(below, above) < 1e-12:  # not scored, and SciPy's search may not end
            return np.nan
        return self.frozen.ppf(below) if below < above else self.frozen.isf(above)


def line(name, rows):
    ours = [f"{error:.0e}" if error else "0" for error in row_errors(DISTRIBUTIONS[name], rows).max(axis=0)]
    if name not in SCIPY:
        return name.replace("_", " "), *ours, "", "", "", ""
    errors = row_errors(lambda *parameters: Plain(SCIPY[name](*parameters)), rows)
    if name.endswith("binomial"):
        errors[:, 1] = 0
    theirs = ["≥ 1" if error >= 1 else f"{error:.0e}" if error else "" for error in errors.max(axis=0)]
    return name.replace("_", " "), *ours, *theirs, f"{(errors.max(axis=1) > 1e-9).mean():.1%}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header = [
        "Distribution",
        "Tail",
        "Quantile",
        "Log density",
        "SciPy tail",
        "SciPy quantile",
        "SciPy log density",
        "SciPy past 1e-9",
    ]
    table(header, (line(name, rows) for name, rows in load(*sys.argv[1:]).items()))
