"""Distributions in mpmath, written from their textbook densities and sharing no code with the service."""

import mpmath as mp

mp.mp.dps = 45


def _tail(log_density, u, direction):
    """Integrates outward from u, in pieces that grow from the density's local scale."""
    top = log_density(u)
    step = mp.mpf(1)
    while abs(log_density(u + direction * step) - top) > 2:
        step /= 2
    edges = [mp.mpf(0), step]
    while log_density(u + direction * edges[-1]) - top > -70:
        edges.append(2 * edges[-1])
    return mp.quad(
        lambda s: mp.exp(log_density(u + direction * s) - top), edges, method="gauss-legendre", maxdegree=4
    ) * mp.exp(top)


def _tails(log_density, u, peak):
    """The side away from the peak is integrated, and the other is its complement."""
    if u < peak:
        below = _tail(log_density, u, -1)
        return below, 1 - below
    above = _tail(log_density, u, 1)
    return 1 - above, above


def beta(a, b, x):
    """P(X ≤ x), P(X > x), and the log density."""
    a, b, x = map(mp.mpf, (a, b, x))
    norm = mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)

    def of_logit(u):
        return norm - a * mp.log1p(mp.exp(-u)) - b * mp.log1p(mp.exp(u))

    u = mp.log(x) - mp.log1p(-x)
    return *_tails(of_logit, u, mp.log(max(a, 1) / max(b, 1))), of_logit(u) - mp.log(x) - mp.log1p(-x)


def gamma(shape, rate, x):
    shape, rate, x = map(mp.mpf, (shape, rate, x))
    norm = -mp.loggamma(shape)

    def of_log(u):
        return norm + shape * u - mp.exp(u)

    u = mp.log(rate * x)
    return *_tails(of_log, u, mp.log(max(shape, 1))), of_log(u) - mp.log(x)


def inverse_gamma(shape, scale, x):
    above, below, log_density = gamma(shape, scale, 1 / mp.mpf(x))
    return below, above, log_density - 2 * mp.log(x)


def normal(mean, sd, x):
    z = (mp.mpf(x) - mean) / sd
    return mp.ncdf(z), mp.ncdf(-z), -z * z / 2 - mp.log(sd * mp.sqrt(2 * mp.pi))


def student_t(df, location, scale, x):
    df, z = mp.mpf(df), (mp.mpf(x) - location) / scale
    outside = beta(df / 2, 0.5, df / (df + z * z))[0] / 2
    log_density = (
        mp.loggamma((df + 1) / 2) - mp.loggamma(df / 2) - mp.log(df * mp.pi) / 2 - (df + 1) / 2 * mp.log1p(z * z / df)
    )
    return (*((outside, 1 - outside) if z < 0 else (1 - outside, outside)), log_density - mp.log(scale))


def pareto(minimum, shape, x):
    log_above = shape * mp.log(mp.mpf(minimum) / x)
    return -mp.expm1(log_above), mp.exp(log_above), log_above + mp.log(mp.mpf(shape) / x)


def negative_binomial(shape, rate, exposure, k):
    shape, k, p = mp.mpf(shape), mp.mpf(k), mp.mpf(rate) / (mp.mpf(rate) + exposure)
    log_mass = mp.loggamma(shape + k) - mp.loggamma(shape) - mp.loggamma(k + 1) + shape * mp.log(p) + k * mp.log1p(-p)
    return *beta(shape, k + 1, p)[:2], log_mass


def _log_beta_binomial(n, a, b, k):
    return mp.log(mp.binomial(n, k)) + mp.log(mp.beta(a + k, b + (n - k)) / mp.beta(a, b))


def _beta_binomial_masses(n, a, b, count):
    mass = mp.exp(_log_beta_binomial(n, a, b, 0))
    for k in range(count):
        yield mass
        if k < n:
            mass *= (n - k) * (k + a) / ((k + 1) * (n - k - 1 + b))


def beta_binomial(n, a, b, k):
    n, k, a, b = int(n), int(k), mp.mpf(a), mp.mpf(b)
    masses = list(_beta_binomial_masses(n, a, b, n + 1))
    return mp.fsum(masses[: k + 1]), mp.fsum(masses[k + 1 :]), _log_beta_binomial(n, a, b, k)


def beta_negative_binomial(r, a, b, k):
    with mp.workdps(450):
        r, k, a, b = int(r), int(k), mp.mpf(a), mp.mpf(b)
        above = mp.fsum(_beta_binomial_masses(r + k, a, b, r))
        return 1 - above, above, mp.log(mp.mpf(r) / (r + k)) + _log_beta_binomial(r + k, a, b, r)


def gamma_ratio(top, bottom, scale, x):
    with mp.workdps(60):
        odds = mp.mpf(x) / scale
        if odds > 1:
            above, below, log_density = beta(bottom, top, 1 / (1 + odds))
        else:
            below, above, log_density = beta(top, bottom, odds / (1 + odds))
        return below, above, log_density - 2 * mp.log1p(odds) - mp.log(scale)
