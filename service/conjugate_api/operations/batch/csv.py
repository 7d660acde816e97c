"""Updated rows as CSV: the estimate and its interval first, and the conjugate parameters last."""

from collections.abc import Iterator, Mapping

import numpy as np

from conjugate_api.distributions.base import Tree
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.batch.run import Rows
from conjugate_api.tables.export import write_csv


def rows_csv(result: Rows, further: Mapping[str, Array] | None = None) -> bytes:
    """`further` holds an operation's own columns."""
    posterior, count = result.answer["posterior"], result.answer["rows"]
    numbers = {
        "mean": posterior["mean"],
        "lower": posterior["interval"]["lower"],
        "upper": posterior["interval"]["upper"],
        "sd": posterior["sd"],
        **{f"above_{tail['threshold']:.15g}": tail["above"] for tail in posterior["exceedance"]},
        **(further or {}),
        # The prefix keeps a gamma's `rate` from being taken for the estimated rate.
        **{f"posterior_{name}": column for name, column in flatten(posterior["params"])},
    }
    notes = np.full(count, "", object)
    for code, rows in result.flagged.items():
        notes[np.broadcast_to(rows, count)] += code + " "
    notes[np.isnan(posterior["interval"]["lower"])] += "row-error "
    return write_csv(result.answer["ids"] or range(count), numbers, notes.tolist())


def flatten(tree: Tree, *path: str) -> Iterator[tuple[str, Array]]:
    """Each column in a nested answer, named by its dotted path."""
    if isinstance(tree, np.ndarray):
        yield ".".join(path), tree
    elif isinstance(tree, dict | list):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from flatten(value, *path, str(key))
