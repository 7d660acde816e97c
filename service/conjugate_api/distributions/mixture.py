from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Conjugate, Distribution
from conjugate_api.distributions.counts import count_quantile
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.distributions.peaks import Scan, highest_count
from conjugate_api.distributions.quadrature import Landmarks
from conjugate_api.distributions.survey import Sighting, Survey
from conjugate_api.distributions.tracks import stretch_all
from conjugate_api.numerics.elementwise import Real, Tails, clip, every, where
from conjugate_api.numerics.roots import invert_tails


class Mixture(Conjugate):
    """A weighted sum of distributions of one kind. It is a belief when they are."""

    name = "mixture"

    def __init__(self, weights: Sequence[Real], components: Sequence[Any]) -> None:
        self.weights, self.components = weights, components
        # A component with no weight stays in `params`, but its infinite moments and its poles count for nothing.
        self.parts = [(w, c) for w, c in zip(weights, components, strict=True) if type(w) is np.ndarray or w > 0]
        self._log_parts = [(np.log(weight), component) for weight, component in self.parts]
        self.discrete, self.link = components[0].discrete, components[0].link
        starts = [component.support[0] for _, component in self.parts] or [components[0].support[0]]
        self.support = (
            (reduce(np.minimum, starts) if np.ndarray in map(type, starts) else min(starts)),
            components[0].support[1],
        )

    def map(self, change: Callable[[Any], Distribution]) -> "Mixture":
        return Mixture(self.weights, [change(component) for component in self.components])

    @property
    def params(self) -> dict[str, Any]:
        return {
            "mixture": [{"weight": w, "prior": c.params} for w, c in zip(self.weights, self.components, strict=True)]
        }

    @property
    def label(self) -> str:
        if len(self.parts) > 3:
            return f"mixture of {len(self.parts)} {self.components[0].name} distributions"
        return " + ".join(f"{weight:.3g} {component.label}" for weight, component in self.parts)

    @property
    def proper(self) -> Any:
        return reduce(lambda so_far, component: so_far & component.proper, self.components, np.True_)

    @property
    def in_range(self) -> Any:
        return reduce(lambda so_far, component: so_far & component.in_range, self.components, sum(self.weights) > 0)

    def tails(self, x: Real) -> Tails:
        below = above = 0.0
        for weight, component in self.parts:
            lower, upper = component.tails(x)
            below, above = below + weight * lower, above + weight * upper
        total = below + above  # 1, but for rounding
        return below / total, above / total

    def inverse(self, below: Real, above: Real) -> Real:
        if self.discrete:
            return count_quantile(self, below, above)
        linked, link = self.linked, self.link
        if type(self.mean + self.sd) is np.ndarray:  # a column of mixtures
            return link.inverse(linked._search(below, above))
        survey = linked.survey
        if type(below) is np.ndarray or not survey.holds(below):
            return link.inverse(linked._search(below, above, survey.rough_quantile(below)))
        u, error = survey.quantile(below)
        if not link.is_sharp(u, error):
            # It lies among the parts' own quantiles, so parts with one median give exactly that.
            own = [part.inverse(below, above) for _, part in linked.parts]
            start, (low, high) = clip(u, min(own), max(own)), survey.points[[0, -1]]
            u = invert_tails(linked.tails, linked.log_density, (below, above), start, low, high)
        return link.inverse(u)

    def _search(self, below: Real, above: Real, start: Real | None = None) -> Real:
        """A linked mixture's quantile, with no bracket known: for many at once, and for far or heavy tails."""
        if not every(self.sd < np.inf):
            (track,) = stretch_all([self])
            return track.to_base(
                invert_tails(track.tails, track.log_density, (below, above), 0.0 * below, -1500.0, 1500.0)
            )[0]
        # Cantelli's inequality brackets the quantile: a tail beyond k sd holds at most 1 / (1 + k²).
        mean, sd = self.mean, self.sd
        low, high = mean - 1.001 * sd * np.sqrt(above / below), mean + 1.001 * sd * np.sqrt(below / above)
        if start is None:
            start = mean + sd * where(above < below, -special.ndtri(above), special.ndtri(below))
        low = clip(low, self.support[0], np.inf)
        return invert_tails(self.tails, self.log_density, (below, above), start, low, high)

    @cached_property
    def survey(self) -> Survey:
        """For a linked mixture."""
        return Survey(self.look, self.landmarks, self.jumps)

    def log_density(self, x: Real) -> Real:
        return reduce(np.logaddexp, self._log_terms(x))

    def _log_terms(self, x: Real) -> list[Real]:
        return [log_weight + part.log_density(x) for log_weight, part in self._log_parts]

    def look(self, x: Real) -> Sighting:
        terms = self._log_terms(x)
        log_density, overall, parts = reduce(np.logaddexp, terms), 0.0, []
        for term, (_, part) in zip(terms, self.parts, strict=True):
            share, score = np.exp(term - log_density), part.score(x)
            overall = overall + share * score
            parts.append((share, score))
        return Sighting(log_density, overall, parts)

    def score(self, x: Real) -> Real:
        return self.look(x).score

    @cached_property
    def landmarks(self) -> Landmarks:
        return [points for _, component in self.parts for points in component.landmarks]

    @property
    def jumps(self) -> list[Real]:
        return [jump for _, component in self.parts for jump in component.jumps]

    def shifted(self, by: Real) -> "Mixture":
        return self.map(lambda component: component.shifted(by))

    def _average(self, figure: Callable[[Any], Real]) -> Real:
        return sum([where(weight > 0, weight * figure(component), 0.0) for weight, component in self.parts])

    @cached_property
    def mean(self) -> Real:
        return self._average(lambda component: component.mean)

    @property
    def reciprocal_mean(self) -> Real:
        return self._average(lambda component: component.reciprocal_mean)

    @cached_property
    def sd(self) -> Real:
        # `hypot` keeps an sd whose square would overflow or underflow.
        terms = (where(w > 0, w**0.5 * np.hypot(c.sd, c.mean - self.mean), 0.0) for w, c in self.parts)
        return reduce(np.hypot, terms)

    @cached_property
    def mode(self) -> Real:
        components = [component for _, component in self.parts]
        if len(modes := {component.mode for component in components}) == 1:
            return modes.pop()
        return highest_count(self, components) if self.discrete else Scan(self, self.linked.survey).highest_point()

    def turning_points(self) -> list[float] | None:
        whole = Scan(self, self.linked.survey) if len(self.parts) > 1 else self.parts[0][1]
        return whole.turning_points()

    @property
    def relief(self) -> Distribution:
        uneven = [(weight, part) for weight, part in self.parts if not part.flat]
        return Mixture(*zip(*uneven, strict=True)) if 0 < len(uneven) < len(self.parts) else self

    @property
    def linked(self) -> "Mixture":
        return self if self.link is IDENTITY else self._linked  # caching `self` would leave a cycle to be collected

    @cached_property
    def _linked(self) -> "Mixture":
        return self.map(lambda component: component.linked)

    def draw(self, rng: np.random.Generator, n: int) -> Real:
        counts = rng.multinomial(n, [weight for weight, _ in self.parts])
        return rng.permutation(
            np.concatenate([c.draw(rng, count) for (_, c), count in zip(self.parts, counts, strict=True)])
        )


def component_count(belief: Any) -> int:
    return len(belief.components) if isinstance(belief, Mixture) else 1


def per_component(belief: Any, change: Callable[[Any], Distribution]) -> Distribution:
    """Apply a change to a plain belief, or to each component of a mixture."""
    return belief.map(change) if isinstance(belief, Mixture) else change(belief)
