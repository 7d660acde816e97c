"""Reasons to doubt a series. Where several have one cause, only the cause is named."""

import numpy as np

from conjugate_api.likelihoods.base import Caution
from conjugate_api.likelihoods.step_dispersion import step_dispersion
from conjugate_api.numerics.elementwise import Flags, Indices
from conjugate_api.operations.batch.run import Rows
from conjugate_api.operations.common.diagnostics import (
    ALARM,
    CONFLICT,
    CONFLICT_SHIFT,
    CONFLICT_SURPRISE,
    PRIOR_DECIDES,
    beyond_chance,
    conflict,
)
from conjugate_api.operations.common.inference import stays_improper
from conjugate_api.operations.common.wording import p_value
from conjugate_api.operations.series.hidden_change import hidden_changes, spanning_advice, spanning_prior
from conjugate_api.operations.series.steps import Steps

FADED = Caution(
    PRIOR_DECIDES.code,
    "the belief has faded to almost nothing",
    "The estimate and the interval come from its tiny shape, not from the data. "
    "Send a `forget.toward` that you believe, or for counts with no events the prior named `uniform`.",
)


def warn_of_overdispersion(result: Rows, steps: Steps) -> bool:
    """Whether it warned. The remedy is a quasi-likelihood (Wedderburn 1974): the data are worth 1 / dispersion."""
    weight = 1.0 if steps.data.weight is None else steps.data.weight
    ratio, p = step_dispersion(steps.data.likelihood(), weight)
    if not (p < ALARM and ratio > 1):
        return False
    if np.ndim(weight):
        remedy = f"divide each `data.weight` by {ratio:.3g}"
    else:
        remedy = f"set `data.weight` (in a table, `constants.weight`) to {weight / ratio:.2g}"
    result.warn(
        "overdispersion",
        f"From step to step the data vary about {ratio:.3g} times as much as this family allows ({p_value(p)}). So the "
        "intervals are too narrow, and ordinary steps look like surprises or changes. "
        f"To count each step for what it is worth, {remedy}, and keep the rest of the request.",
    )
    return True


def warn_of_null_steps(result: Rows, steps: Steps, null: Flags) -> None:
    if not null.any():
        return
    message = (
        f"In {result.name(null, 'steps')} the figures are null: the belief is improper, as it is with too few data or "
        "once they have faded. Their data still count."
    )
    lasts = "next_prior" not in result.answer
    if lasts:
        message += " There is no `next_prior` yet: to carry on, send these steps again with the later ones."
    if steps.request.forget:
        message += " To avoid this, send a proper prior as `prior` and as `forget.toward`."
    elif lasts:
        message += f" The prior {stays_improper(steps.data, steps.total)}."
    else:
        message += " To avoid this, send a proper `prior`."
    result.warn("improper-steps", message, null)


def warn_of_surprises(result: Rows, steps: Steps, changes: list[int]) -> bool:
    """Whether it warned. Steps surprise by chance, or by starting a segment, and the warning needs more than that."""
    surprise = result.answer["surprise"].copy()
    surprise[changes] = np.nan
    if not beyond_chance(surprise, CONFLICT_SURPRISE):
        return False
    surprising = np.flatnonzero(surprise < CONFLICT_SURPRISE)
    # As in an update, a vague belief may be surprised and yet do no harm.
    each = steps.inference(steps.at(surprising))
    shifts = np.array([check.shift for check in each.likelihood.prior_checks(each.prior, each.posterior)])
    surprise[surprising] = np.where((shifts > CONFLICT_SHIFT).any(axis=0), surprise[surprising], 1)
    if not beyond_chance(surprise, CONFLICT_SURPRISE):
        return False
    flagged = surprise < CONFLICT_SURPRISE
    where = f"In {result.name(flagged, 'steps')} the surprise is below {CONFLICT_SURPRISE}"
    result.warn(CONFLICT, f"{where}, beyond what chance explains. {_surprise_advice(result, steps, flagged)}", flagged)
    return True


def warn_of_moved_level(result: Rows, steps: Steps) -> None:
    """For a series that forgets nothing. Where steps are small, the level can move far with no step a surprise."""
    if steps.rows.size > 1 and (spanning := spanning_prior(steps)):
        for row in hidden_changes(steps, [range(steps.rows.size)], spanning):
            moved = np.arange(result.answer["rows"]) == row
            finding = f"The data before and after {result.name(moved, 'steps')} differ by more than chance explains."
            result.warn(CONFLICT, f"{finding} {_moved_advice(forgets=False)}", moved)


def _surprise_advice(result: Rows, steps: Steps, flagged: Flags) -> str:
    forget = steps.request.forget
    if flagged[steps.rows[0]]:
        fields = "`prior` and `forget.toward`" if forget else "`prior`"
        return (
            "The first step is among them, so the prior is at odds with the data, and holds the estimates back. "
            f"Check its units and source. If it is in doubt, send a vaguer {fields}."
        )
    if "segments" in result.answer:
        return (
            "Within the segments found, the data vary more than the model allows, so the intervals are too narrow. "
            "Check those steps for wrong values. For a drift, send `forget` in place of `changes`."
        )
    return _moved_advice(forgets=bool(forget))


def _moved_advice(*, forgets: bool) -> str:
    for_drift = (
        "lower `forget.keep`" if forgets else "send `forget`, with a `keep` such as 0.8 and your prior as `toward`"
    )
    return (
        f"The parameter may have moved, so that the intervals lag behind it. For a drift, {for_drift}. For jumps, "
        f"send `changes`{' in place of `forget`' * forgets}, with a `probability` such as 0.01 and a proper prior."
    )


def warn_of_segment_prior(result: Rows, steps: Steps, segments: list[range], probability: float) -> bool:
    """Whether it warned that the prior, from which each segment is drawn, does not suit these data."""
    spanning = spanning_prior(steps)
    hidden = np.zeros(result.answer["rows"], bool)
    if spanning:
        hidden[list(hidden_changes(steps, segments, spanning, probability))] = True
    advice = f"{spanning_advice(spanning)}."
    vague = steps.likelihood[0].prior_decides(steps.prior, steps.prior)  # with no data, so of the prior alone
    if hidden.any():
        result.warn(
            PRIOR_DECIDES.code,
            f"The prior hides a change that the data show, at {result.name(hidden, 'steps')}. Each segment is drawn "
            f"from the prior, so one that is too narrow, or far too vague, rules out a new level. {advice}",
            hidden,
        )
    elif vague:
        result.warn(
            PRIOR_DECIDES.code,
            "The prior is nearly improper, and each segment is drawn from it. Almost all of its mass is far from the "
            f"data, so it can hide changes, and may take a run of zeros for one. {advice}",
        )
    if at_odds := _conflicts_with_segments(steps, np.array([segment.stop for segment in segments])):
        result.warn(
            CONFLICT,
            "The prior makes the segments' levels very unlikely, so it pulls their estimates toward itself, and can "
            f"hide changes. {advice}",
        )
    return bool(hidden.any() or vague or at_odds)


def _conflicts_with_segments(steps: Steps, last_steps: Indices) -> bool:
    surprise, _ = conflict(steps.pooled_and_own(last_steps)[0])
    return beyond_chance(np.broadcast_to(surprise, last_steps.shape), CONFLICT_SURPRISE)
