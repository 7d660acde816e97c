"""`table`: a batch from an uploaded spreadsheet, as JSON, CSV or a forest plot."""

from collections.abc import Iterator
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
from typing_extensions import TypedDict

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import Real
from conjugate_api.operations.answers import about
from conjugate_api.operations.batch_answer import RowsAnswer, RowsPosterior, RowsPrior
from conjugate_api.operations.batch_request import rows_prior, takes_rows
from conjugate_api.operations.explanation import percent
from conjugate_api.operations.figure import DEFAULT_FIGURE
from conjugate_api.operations.forest import forest_panel
from conjugate_api.operations.operation import Operation, answer_type, pictures
from conjugate_api.operations.plot import threshold_marks
from conjugate_api.operations.table_request import TableRequest, table_examples, table_request
from conjugate_api.operations.tabulation import tabulate
from conjugate_api.plots.chart import Chart
from conjugate_api.tables.export import write_csv

P = TypeVar("P")


class SkippedRow(TypedDict):
    line: Annotated[int, about("The line of the file, or the row of the sheet, counted from 1.")]
    reason: Annotated[str, about("Why it was left out.")]


class TableAnswer(RowsAnswer, Generic[P]):
    prior: Annotated[RowsPrior[P], about("As in `batch`.")]
    posterior: Annotated[RowsPosterior[P], about("As in `batch`.")]
    rows_read: Annotated[int, about("How many of the file's rows were used.")]
    rows_skipped: Annotated[list[SkippedRow], about("The first 1,000 rows that were left out.")]
    rows_skipped_omitted: Annotated[int, about("How many more were left out.")]


def table(family: Family, request: TableRequest) -> dict[str, Any]:
    return tabulate(family, request).answer


def table_csv(family: Family, request: TableRequest) -> bytes:
    result = tabulate(family, request)
    posterior, count = result.answer["posterior"], result.answer["rows"]
    numbers = dict(_flatten(posterior["params"]))
    numbers = {f"posterior_{name}" if name in posterior else name: column for name, column in numbers.items()}
    numbers |= {name: posterior[name] for name in ("mean", "sd")} | {
        end: posterior["interval"][end] for end in ("lower", "upper")
    }
    numbers |= {f"above_{tail['threshold']:.15g}": tail["above"] for tail in posterior["exceedance"]}
    notes = np.full(count, "", object)
    for code, rows in result.flagged.items():
        notes[np.broadcast_to(rows, count)] += code + " "
    notes[np.isnan(next(iter(numbers.values())))] += "row-error "
    return write_csv(result.answer["ids"], numbers, notes.tolist())


def _flatten(tree: Any, prefix: str = "") -> Iterator[tuple[str, Real]]:
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if isinstance(value, dict | list):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def table_plot(family: Family, request: TableRequest) -> Chart:
    answer, figure = tabulate(family, request).answer, request.figure or DEFAULT_FIGURE
    require(
        answer["rows"] <= limits.FOREST_ROWS,
        f"gives {answer['rows']:,} results, and a picture holds {limits.FOREST_ROWS:,}: pool them with group_by",
        "file",
    )
    posterior = answer["posterior"]
    columns = np.array([posterior["mean"], posterior["interval"]["lower"], posterior["interval"]["upper"]])
    legend = f"Posterior mean and {percent(request.level)} interval"
    if codes := [caution["code"] for caution in answer["warnings"]]:
        legend += f". Warnings: {', '.join(codes)}"
    marks = threshold_marks(request.thresholds) + figure.own_marks()
    return figure.chart(
        "", forest_panel(family.axis_label(answer["quantity"]), legend, list(map(str, answer["ids"])), columns, marks)
    )


TABLE = Operation(
    path="table",
    summary="Update from a spreadsheet",
    description="Upload a CSV, TSV or xlsx file and name its columns. The answer is JSON, CSV or a sorted forest plot.",
    request=table_request,
    runs={"json": table, "csv": table_csv, **pictures(table_plot)},
    answer=lambda family: answer_type(TableAnswer, rows_prior(family)),
    examples=table_examples,
    serves=takes_rows,
    carriers=("form",),
)
