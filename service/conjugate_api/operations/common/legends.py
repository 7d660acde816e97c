"""What a legend says of a curve."""

from conjugate_api.distributions.base import Distribution, brief
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.distributions.continuous.gamma import Gamma, GammaPower, InverseGamma
from conjugate_api.distributions.continuous.normal import Normal
from conjugate_api.distributions.continuous.pareto import Pareto
from conjugate_api.distributions.continuous.student_t import StudentT
from conjugate_api.distributions.continuous.transformed import LogStudentT
from conjugate_api.distributions.mixtures.mixture import Mixture
from conjugate_api.distributions.univariate import Univariate
from conjugate_api.numerics.elementwise import absolute


def curve_label(role: str, curve: Distribution) -> str:
    """Such as "Posterior: Beta(24, 83)". It names the quantity's own distribution, where that has a name."""
    return f"{role}: {name}" if (name := _name(curve)) else role


def _name(curve: Univariate) -> str:
    match curve:
        case Mixture() if len(curve.parts) > 3:
            return f"mixture of {len(curve.parts)}"
        case Mixture():
            names = [f"{weight:.3g} {name}" for weight, part in curve.parts if (name := _name(part))]
            return " + ".join(names)
        case Beta() | Gamma() | InverseGamma() | Normal() | Pareto():
            return curve.label
        case GammaPower():
            base = (Gamma if curve.power > 0 else InverseGamma)(curve.shape, curve.rate).label
            factor, power = brief(curve.factor), brief(absolute(curve.power))
            return f"{factor} · " * (factor != "1") + base + f"^{power}" * (power != "1")
        case StudentT():
            return f"Student t(df {brief(curve.df)}, location {brief(curve.location)}, scale {brief(curve.scale)})"
        case LogStudentT():
            return f"exp of {_name(curve.linked)}"
    return ""
