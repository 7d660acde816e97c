"""A table's answer as JSON or CSV, and as a forest plot."""

from typing import Literal

import numpy as np

from conjugate_api import limits
from conjugate_api.errors import require
from conjugate_api.families.base import Family
from conjugate_api.operations.base import Tabular
from conjugate_api.operations.batch.csv import tabular
from conjugate_api.operations.common.figure import DEFAULT_FIGURE, threshold_marks, warning_note
from conjugate_api.operations.common.forest import forest_panel
from conjugate_api.operations.common.wording import percent
from conjugate_api.operations.compare.chart import compare_plot
from conjugate_api.operations.compare.run import compare
from conjugate_api.operations.series.chart import series_chart
from conjugate_api.operations.table.comparison import compared, comparison_columns
from conjugate_api.operations.table.one_result import as_update, with_included_parts
from conjugate_api.operations.table.request import TableRequest
from conjugate_api.operations.table.run import tabulate
from conjugate_api.operations.update.chart import plot
from conjugate_api.plots.chart import Chart


def table(family: Family, request: TableRequest) -> Tabular:
    answer, result, grouped, series, _ = tabulate(family, request)
    answer = with_included_parts(answer, family, request, grouped)
    if not request.compare:
        return (series.tabular() if series else tabular(result))._replace(answer=answer)
    comparison = compared(compare, family, request, grouped)
    return tabular(result, comparison_columns(comparison))._replace(answer={**answer, "comparison": comparison})


def table_plot(family: Family, request: TableRequest) -> Chart:
    answer, _, grouped, series, file_warnings = tabulate(family, request)
    figure = request.figure or DEFAULT_FIGURE
    one_density = "view" in figure.model_fields_set and answer["rows"] == 1 and not series
    if figure.view != "posterior" or one_density:
        chart = plot(family, as_update(family, request, grouped, "figure", "view"))
        # `plot` sees only the rows that were kept, so it cannot give the warnings about the file.
        return chart._replace(warnings=[*chart.warnings, *map(warning_note, file_warnings)])
    if series:
        return series_chart(series, request.figure)
    if request.compare:
        return compared(compare_plot, family, request, grouped)
    require(
        answer["rows"] <= limits.FOREST_ROWS,
        f"gives {answer['rows']:,} results, and a picture holds {limits.FOREST_ROWS:,}: pool them with group_by",
        "file",
    )
    posterior = answer["posterior"]
    centre: Literal["median", "mean"] = "median" if "median" in posterior else "mean"
    columns = np.array([posterior[centre], posterior["interval"]["lower"], posterior["interval"]["upper"]])
    legend = f"Posterior {centre} and {percent(request.level)} interval"
    if codes := [warning["code"] for warning in answer["warnings"]]:
        legend += f". Warnings: {', '.join(codes)}"
    marks = threshold_marks(request.shared_thresholds) + figure.own_marks()
    names = list(map(str, answer["ids"] or ()))
    return figure.chart("", forest_panel(family.axis_label(answer["quantity"]), legend, names, columns, marks))
