"""Lifetimes as they are recorded: each is known to lie between two times."""

from typing import NamedTuple

import numpy as np

from conjugate_api.distributions.base import Params
from conjugate_api.distributions.links import log_ratio
from conjugate_api.numerics.elementwise import Array, Flags, Real


class LifetimeTally(NamedTuple):
    """Equal ends are an exact time, a `lower` of 0 is left-censored, and an infinite `upper` is still running."""

    lower: Array
    upper: Array
    repeats: Array  # This is how many units each row stands for.

    @classmethod
    def of_times(cls, times: Array, observed: Real, repeats: Array) -> "LifetimeTally":
        return cls(times, np.where(observed > 0, times, np.inf), repeats)

    def take(self, rows: Flags | slice) -> "LifetimeTally":
        return LifetimeTally(*(column[rows] for column in self))

    def merged(self, *others: "LifetimeTally") -> "LifetimeTally":
        """One tally of them all, in order of time. A unit that was censored at 0 says nothing, and is left out."""
        rows = LifetimeTally(*map(np.concatenate, zip(self, *others, strict=True)))
        lower, upper, repeats = rows.take(((rows.lower > 0) | rows.failed) & (rows.repeats > 0))
        order = np.lexsort((-upper, lower))
        lower, upper = lower[order], upper[order]
        is_new = np.append(True, (lower[1:] != lower[:-1]) | (upper[1:] != upper[:-1]))[: order.size]
        totals = np.asarray(np.bincount(is_new.cumsum() - 1, repeats[order]), float)
        return LifetimeTally(lower[is_new], upper[is_new], totals)

    @property
    def failed(self) -> Flags:
        return self.upper < np.inf

    @property
    def exact(self) -> Flags:
        return np.equal(self.lower, self.upper)

    @property
    def has_intervals(self) -> bool:
        """Whether any failure's time is not known exactly."""
        return bool((self.failed & ~self.exact).any())

    @property
    def units(self) -> float:
        return float(self.repeats.sum())

    @property
    def failures(self) -> float:
        return float(self.repeats @ self.failed)

    @property
    def bounded_below(self) -> float:
        """How many units are known to have lasted for some time."""
        return float(self.repeats @ (self.lower > 0))

    @property
    def bracketed(self) -> float:
        """How many failures have an exact time, or lie between two times above 0."""
        return float(self.repeats @ (self.failed & (self.lower > 0)))

    @property
    def overlap(self) -> float:
        """Above 0 if a stretch of times suits every unit, 0 if one time does, and below 0 if the units must differ."""
        return float(self.upper.min(initial=np.inf) - self.lower.max(initial=0))

    @property
    def last_times(self) -> Array:
        """When each row was last looked at."""
        return np.where(self.failed, self.upper, self.lower)

    @property
    def params(self) -> Params:
        if self.has_intervals:
            return self._asdict()
        return {"values": self.lower, "observed": self.failed * 1.0, "repeats": self.repeats}


NO_LIFETIMES = LifetimeTally(*np.empty((3, 0)))


class Logs(NamedTuple):
    values: Array
    repeats: Array


class LogLifetimes:
    """A tally's logs, by kind of censoring. They are measured from `unit`, which is a typical time of failure."""

    def __init__(self, tally: LifetimeTally) -> None:
        (lower, upper, repeats), failed, exact = tally, tally.failed, tally.exact
        self.unit = float(np.exp(np.average(np.log(tally.last_times), weights=repeats * (failed | ~failed.any()))))
        if tally.overlap == 0:  # The likelihood then has a peak at this time, however small the scale.
            self.unit = float(lower.max())
        elif 0 < tally.overlap < upper.min():  # It then has a plateau about this one.
            self.unit = float(lower.max() + tally.overlap / 2)
        early, between = lower == 0, failed & ~exact & (lower > 0)

        def logs(times: Array, rows: Flags) -> Logs:
            return Logs(np.asarray(log_ratio(times[rows], self.unit)), repeats[rows])

        self.exact, self.running, self.starts = (logs(lower, rows) for rows in (exact, ~failed, between))
        self.early = logs(upper, early)  # These are left-censored.
        self.ends = logs(upper, between)  # Each of these, and each width, belongs to one of `starts`.
        self.widths = np.asarray(log_ratio(upper[between], lower[between]))
        # Each unit that is not left-censored is known to have lasted this long.
        self.lasted = Logs(*map(np.concatenate, zip(self.exact, self.running, self.starts, strict=True)))
        self.failures, self.units = tally.failures, tally.units

    @property
    def spread(self) -> float:
        """The sd of all the times that the tally names."""
        values, repeats = map(np.concatenate, zip(self.lasted, self.early, self.ends, strict=True))
        return float(np.sqrt(np.cov(values, aweights=repeats, bias=True)))
