from conjugate_api.distributions.base import Distribution
from conjugate_api.numerics.elementwise import NAN, Real, Tails


class Undefined(Distribution):
    """Stands in for an improper prior, or for a quantity whose known constant was not sent. Every figure is NaN."""

    proper = False
    mean = sd = NAN

    def tails(self, x: Real) -> Tails:
        return NAN * x, NAN * x

    def inverse(self, below: Real, above: Real) -> Real:
        return NAN * below

    def log_density(self, x: Real) -> Real:
        return NAN * x


UNDEFINED = Undefined()
