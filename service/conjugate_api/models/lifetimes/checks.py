"""Whether lifetimes follow their law, and whether the other law is clearly better."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate_api.likelihoods.checks import WITH_REFERENCE, Check
from conjugate_api.models.lifetimes.belief import LifetimeBelief
from conjugate_api.models.lifetimes.laws import OTHER_LAW, Law
from conjugate_api.models.lifetimes.probability_line import ProbabilityLine
from conjugate_api.models.lifetimes.tally import LifetimeTally, LogLifetimes
from conjugate_api.numerics.elementwise import Array

_FEWEST_FAILURES = 5  # Each piece of a broken line holds at least this many.
_MOST_PIECES = 3  # A broken line of three pieces can follow a bow or an S.
_DOUBT = 0.2  # The other law is tried only where the p-value is under this. Elsewhere it cannot be clearly better.
_CLEARLY_BETTER = np.log(10)  # This is a difference of log likelihoods.
_FITS = 0.01  # The other law is named only if its own p-value is above this, so that it will raise no warning.
_UNSOUND = "Quantiles and shares in the tails, such as B10 life, are unsound."


class Finding(NamedTuple):
    z: float
    p_value: float
    other_is_better: bool = False


class _Sample:
    """One group's lifetimes, under one law."""

    def __init__(self, law: Law, tally: LifetimeTally) -> None:
        self.law, self.tally = law, tally

    @cached_property
    def _logs(self) -> LogLifetimes:
        return LogLifetimes(self.tally)

    @cached_property
    def straight(self) -> tuple[float, Array]:
        return ProbabilityLine(self.law, self._logs).fitted()

    def test(self) -> Finding:
        """A likelihood-ratio test against a broken line, each piece of which holds an equal share of the failures."""
        logs = self._logs
        placed = [logs.exact, logs.starts] if self.tally.bracketed else [logs.early]
        values, repeats = map(np.concatenate, zip(*placed, strict=True))
        count = min(repeats.sum(), self.tally.bounded_below)
        pieces = int(min(count // _FEWEST_FAILURES, _MOST_PIECES))
        if pieces < 2:
            return Finding(np.nan, np.nan)
        # A knot lies midway between two times, so that tied times cannot favour one side of it.
        times = np.unique(np.concatenate([values, logs.ends.values]))
        cuts = np.quantile(values, np.arange(1, pieces) / pieces, method="inverted_cdf", weights=repeats)
        places = np.unique(times.searchsorted(cuts).clip(max=times.size - 2))
        line = ProbabilityLine(self.law, logs, (times[places] + times[places + 1]) / 2)
        if (freedom := line.free_parameters - 2) < 1:
            return Finding(np.nan, np.nan)
        (straight, start), correction = self.straight, 1 + 4 / count  # It is Bartlett's, found by simulation.
        broken, theta = line.fitted(start)
        p = float(special.chdtrc(freedom, max(2 * (broken - straight) / correction, 0)))
        return Finding(np.copysign(special.ndtri(max(p, 1e-300) / 2), theta[2:].sum()), p)


def _examine(law: Law, tally: LifetimeTally) -> Finding:
    if not LifetimeBelief(law, seen=tally).proper:
        return Finding(np.nan, np.nan)
    own, other = _Sample(law, tally), _Sample(OTHER_LAW[law], tally)
    if not (found := own.test()).p_value < _DOUBT:
        return found
    lead = other.straight[0] - own.straight[0]
    if lead < _CLEARLY_BETTER or other.test().p_value <= _FITS:
        return found
    # Under the family's own law, such a lead has a probability of at most about Φ(-√(2 · lead)) (Royall 2000). That is
    # doubled, since it is a second test.
    return Finding(found.z, min(found.p_value, 2 * special.ndtr(-np.sqrt(2 * lead))), other_is_better=True)


def lifetime_checks(law: Law, tallies: Sequence[LifetimeTally]) -> Iterator[Check]:
    """Each group is in one of two checks, which differ in their advice. It has a p-value of 1 in the other."""
    z, p, better = np.array([_examine(law, tally) for tally in tallies], float).T
    other = OTHER_LAW[law]
    advice = {
        True: f"The {other.title} fits them clearly better: send the same `data` to {other.name}, {WITH_REFERENCE}.",
        False: "Look at the `probability` view for slips and mixed groups. If there are mixed failure modes, analyse "
        "each apart, with the others censored.",
    }
    for named, words in advice.items():
        if (among := better == named).any():
            message = f"The values are not {law.title}: their probability plot is not straight. {_UNSOUND} {words}"
            name = "z of the probability plot's upward bend"
            yield Check("poor-fit", name, z, np.where(among | np.isnan(p), p, 1.0), message)
