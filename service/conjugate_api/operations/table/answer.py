"""The answer from `table`."""

from typing import Annotated, Generic, NotRequired

from typing_extensions import TypedDict

from conjugate_api.operations.batch.answer import BatchAnswer
from conjugate_api.operations.common.answers import Numbers, P, about
from conjugate_api.operations.compare.answer import CompareAnswer
from conjugate_api.operations.series.answer import S, SeriesParts
from conjugate_api.operations.update.answer import IncludedParts, U


class SkippedRow(TypedDict):
    line: Annotated[int, about("The line of the file, or the row of the sheet, counted from 1.")]
    reason: Annotated[str, about("Why it was left out.")]


class TableAnswer(BatchAnswer[P], SeriesParts[P, S], IncludedParts[U], Generic[P, S, U]):
    rows_read: Annotated[int, about("How many of the file's rows were used.")]
    rows_skipped: Annotated[list[SkippedRow], about("The first 1,000 rows that were left out.")]
    rows_skipped_omitted: Annotated[int, about("How many more were left out.")]
    encoding: Annotated[str | None, about("The encoding that the text was read in. Null for a workbook.")]
    encoding_guessed: Annotated[bool, about("Whether that is a guess, which may have garbled accented letters.")]
    failures: NotRequired[Annotated[Numbers, about("With lifetimes: how many of each result's units failed.")]]
    censored: NotRequired[Annotated[Numbers, about("With lifetimes: how many were still running.")]]
    comparison: NotRequired[Annotated[CompareAnswer[S], about("With `compare`: that operation's answer.")]]
