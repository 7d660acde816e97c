"""A table's answer as CSV, and as a forest plot."""

from collections.abc import Iterator

import numpy as np

from conjugate_api import limits
from conjugate_api.distributions.base import Tree
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.common.figure import DEFAULT_FIGURE, threshold_marks
from conjugate_api.operations.common.forest import forest_panel
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.operations.table.run import table, tabulate
from conjugate_api.plots.chart import Chart
from conjugate_api.tables.export import write_csv


def table_csv(family: Family, request: TableRequest) -> bytes:
    result, _ = tabulate(family, request)
    posterior, count = result.answer["posterior"], result.answer["rows"]
    numbers = dict(_flatten(posterior["params"]))
    numbers = {f"posterior_{name}" if name in posterior else name: column for name, column in numbers.items()}
    interval = posterior["interval"]
    numbers |= {
        "mean": posterior["mean"],
        "sd": posterior["sd"],
        "lower": interval["lower"],
        "upper": interval["upper"],
    }
    numbers |= {f"above_{tail['threshold']:.15g}": tail["above"] for tail in posterior["exceedance"]}
    notes = np.full(count, "", object)
    for code, rows in result.flagged.items():
        notes[np.broadcast_to(rows, count)] += code + " "
    notes[np.isnan(next(iter(numbers.values())))] += "row-error "
    return write_csv(result.answer["ids"] or [], numbers, notes.tolist())


def _flatten(tree: Tree, *path: str) -> Iterator[tuple[str, Array]]:
    if isinstance(tree, np.ndarray):
        yield ".".join(path), tree
    elif isinstance(tree, dict | list):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _flatten(value, *path, str(key))


def table_plot(family: Family, request: TableRequest) -> Chart:
    answer, figure = table(family, request), request.figure or DEFAULT_FIGURE
    require(
        answer["rows"] <= limits.FOREST_ROWS,
        f"gives {answer['rows']:,} results, and a picture holds {limits.FOREST_ROWS:,}: pool them with group_by",
        "file",
    )
    posterior = answer["posterior"]
    columns = np.array([posterior["mean"], posterior["interval"]["lower"], posterior["interval"]["upper"]])
    legend = f"Posterior mean and {percent(request.level)} interval"
    if codes := [warning["code"] for warning in answer["warnings"]]:
        legend += f". Warnings: {', '.join(codes)}"
    marks = threshold_marks(request.thresholds) + figure.own_marks()
    return figure.chart(
        "",
        forest_panel(
            family.axis_label(answer["quantity"]), legend, list(map(str, answer["ids"] or ())), columns, marks
        ),
    )
