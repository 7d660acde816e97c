"""Updated rows as flat columns: the estimate and its interval first, and the conjugate parameters last."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.base import Tabular
from conjugate_api.operations.batch.answer import DescriptionColumns
from conjugate_api.operations.batch.column_tree import flatten
from conjugate_api.operations.batch.run import Rows
from conjugate_api.tables.export import Columns


def tabular(result: Rows, further: Mapping[str, Array] | None = None) -> Tabular:
    """`further` holds an operation's own columns."""
    return Tabular(result.answer, partial(_columns, result, further or {}))


def _columns(result: Rows, further: Mapping[str, Array]) -> Columns:
    answer, count = result.answer, result.answer["rows"]
    numbers = {"median": answer["posterior"]["median"]} if "median" in answer["posterior"] else {}
    numbers |= dict(_described(answer["posterior"]))
    numbers |= {name: answer[name] for name in ("surprise", "log_marginal_likelihood") if name in answer}
    numbers |= further
    if new_data := answer.get("predictive"):
        numbers |= {f"predicted_{name}": column for name, column in _described(new_data)}
        for each in new_data.get("probabilities", ()):
            numbers[f"predicted_exactly_{each['value']:.15g}"] = each["probability"]
    for name, draws in answer.get("draws", {}).items():
        require(
            draws.shape[1] <= limits.POINTS, f"must be at most {limits.POINTS:,} in CSV: each is a column", "draws", "n"
        )
        numbers |= {f"draw_{name}_{number}": column for number, column in enumerate(draws.T, 1)}
    # The prefix keeps a gamma's `rate` from being taken for the estimated rate.
    numbers |= {f"posterior_{name}": column for name, column in flatten(answer["posterior"].get("params", {}))}
    notes = np.full(count, "", object)
    for code, rows in result.flagged.items():
        notes[np.broadcast_to(rows, count)] += code + " "
    notes[result.skipped] += "row-error "
    return Columns(answer["ids"] or range(count), numbers, list(map(str.strip, notes.tolist())))


def _described(columns: DescriptionColumns) -> Iterator[tuple[str, Array]]:
    if "mean" in columns:
        yield "mean", columns["mean"]
    if interval := columns.get("interval"):
        yield from (("lower", interval["lower"]), ("upper", interval["upper"]))
    if "sd" in columns:
        yield "sd", columns["sd"]
    for number, tail in enumerate(columns.get("exceedance", ()), 1):
        if isinstance(threshold := tail["threshold"], np.ndarray):
            yield from ((f"threshold_{number}", threshold), (f"above_threshold_{number}", tail["above"]))
        else:
            yield f"above_{threshold:.15g}", tail["above"]
    for quantile in columns.get("quantiles", ()):
        yield f"quantile_{quantile['p']:.15g}", quantile["value"]
