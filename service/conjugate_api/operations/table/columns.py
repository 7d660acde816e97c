"""`columns`: a file's headers and first rows, from which a caller chooses what to send to `table`."""

from typing import Annotated

from typing_extensions import TypedDict

from conjugate_api.operations.common.answers import about
from conjugate_api.operations.table.upload import Upload
from conjugate_api.schemas.validation import validate
from conjugate_api.tables.preview import preview


class ColumnsRequest(Upload):
    """A spreadsheet to look at."""


class ColumnsAnswer(TypedDict):
    headers: Annotated[list[str], about("Each column's name, as `table` takes it: such as `[1]` if it has none.")]
    row_count: Annotated[int, about("How many rows stand under the headers, with any totals and hidden rows.")]
    rows: Annotated[list[list[str]], about("The first 20 of them, with a text for each header.")]
    hidden_row_count: Annotated[int, about("How many of them a workbook hides. `table` then needs `hidden_rows`.")]
    sheet: Annotated[str | None, about("The sheet that was read. Null for text.")]
    sheets: Annotated[list[str], about("A workbook's visible sheets. Empty for text.")]
    encoding: Annotated[str | None, about("The encoding that the text was read in. Null for a workbook.")]
    encoding_guessed: Annotated[bool, about("Whether that is a guess, which may have garbled accented letters.")]


def columns(fields: object) -> ColumnsAnswer:
    source, headers, row_count, rows, hidden_row_count = preview(validate(ColumnsRequest, fields).uploaded())
    return {
        "headers": headers,
        "row_count": row_count,
        "rows": rows,
        "hidden_row_count": hidden_row_count,
        "sheet": source.sheet,
        "sheets": list(source.sheets),
        "encoding": source.encoding,
        "encoding_guessed": source.encoding_guessed,
    }
