"""Uploads and workbooks for the reader's tests."""

import io
import zipfile

import xlsxwriter
from hypothesis import strategies as st

from tests.calls import upload


def clicks(file, output_format="json", **changes):
    form = {"prior": {"name": "uniform"}, "columns": {"successes": "Clicks", "trials": "Views"}, "group_by": "Ad"}
    return upload("beta-binomial", file, output_format, **form | changes)


def workbook(*sheets, corner=(0, 0), finish=lambda book, sheet: None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(corner[0] + index, corner[1], row)
        finish(book, sheet)
    return file.getvalue()


def edited(book, part, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return file.getvalue()


def damaged(content, data, pieces):
    """With a few runs of bytes replaced, as Hypothesis draws them."""
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(content)))
        piece = data.draw(st.binary(max_size=3) | st.sampled_from(pieces))
        content = content[:start] + piece + content[start + data.draw(st.integers(0, 9)) :]
    return content
