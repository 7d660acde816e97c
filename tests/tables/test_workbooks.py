import datetime
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.calls import error_of
from tests.tables.files import clicks, damaged, edited, workbook

ROWS = [["Ad", "Clicks", "Views", "Note"], ["Red", 10, 200], ["Red", 5, 100], ["Blue", 30, 900]]
PARAMS = {"alpha": [16, 31], "beta": [286, 871]}
SHEET = "xl/worksheets/sheet1.xml"
ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]


def awkward(book, sheet):
    sheet.merge_range("B3:B4", "Red")
    sheet.write_formula("E3", "=1/0", None, "#DIV/0!")
    sheet.write_formula("C3", "=4+6", None, 10)
    sheet.write_formula("E4", "=C4/D4")
    sheet.write("E5", "n" * 32_000)
    sheet.write_row("B6", ["Total", "=SUM(C3:C5)", "=SUM(D3:D5)"])
    sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))


AWKWARD = workbook([*ROWS[:1], ["", 10, 200], ["", 5, 100], ROWS[3]], corner=(1, 1), finish=awkward)


def test_merged_labels_errors_formulas_and_far_formatting_are_read():
    answer = clicks(AWKWARD).json()
    assert (answer["posterior"]["params"], answer["encoding"]) == (PARAMS, None)
    assert answer["rows_skipped"] == [{"line": 6, "reason": "It is a totals row."}]


@pytest.mark.parametrize("error", ERRORS)
def test_an_error_cell_is_a_missing_value(error):
    book = workbook([*ROWS, ["Red", 0, 7]], finish=lambda _, sheet: sheet.write_formula("B5", "=X1", None, error))
    answer = clicks(book).json()
    assert (answer["posterior"]["params"], answer["rows_skipped"][0]["line"]) == (PARAMS, 5)


def test_a_merged_number_counts_once():
    book = workbook(
        [*ROWS, ["Blue", "", 50]], finish=lambda _, sheet: (sheet.merge_range("B4:B5", ""), sheet.write("B4", 30))
    )
    assert clicks(book).json()["posterior"]["params"] == PARAMS


@pytest.mark.parametrize("stored", [b"<v>0</v>", b"<v></v>", b"<v/>", b""])
@pytest.mark.parametrize("row", [["Red", "=2+3", 100], ["=A2", 5, 100]])
@pytest.mark.parametrize("on_error", ["refuse", "skip"])
def test_uncalculated_formulas_are_refused(stored, row, on_error):
    book = workbook([["Notes"]], [*ROWS, row], corner=(1, 2))
    book = edited(book, "xl/worksheets/sheet2.xml", lambda xml: xml.replace(b"</f><v>0</v>", b"</f>" + stored))
    detail = error_of(clicks(book, on_error=on_error))[1]
    assert "never calculated" in detail
    assert "line 6" in detail


def test_a_calculated_zero_is_read():
    book = edited(
        workbook([*ROWS, ["Red", "=1-1", 10]]), "xl/workbook.xml", lambda xml: xml.replace(b' fullCalcOnLoad="1"', b"")
    )
    assert clicks(book).json()["posterior"]["params"]["beta"] == [296, 871]


def test_a_long_note_repeated_down_a_column_is_refused_before_it_is_read():
    def book(note):
        return workbook([ROWS[0], *[["Red", 1, 2, note]] * 4500, ["Red", 1, 2, "n" * 32_000]])

    assert "128 MiB of text" in error_of(clicks(book("n" * 32_000)))[1]
    assert clicks(book("short")).json()["rows_read"] == 4501


CELLS = st.sampled_from([*ERRORS, "", "Total", "Ad", "1,204", "=A1", True, 0, 3, 1e300, -1, datetime.date(2026, 1, 1)])


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4), CELLS), max_size=8), st.sampled_from(["refuse", "skip"])
)
@settings(max_examples=60)
def test_no_cell_gives_a_500(cells, on_error):
    def scatter(_, sheet):
        for row, column, cell in cells:
            sheet.write(row, column, *(("=X1", None, cell) if cell in ERRORS else (cell,)))

    assert clicks(workbook(ROWS, finish=scatter), on_error=on_error).status_code in (200, 422)


@given(st.sampled_from([SHEET, "xl/workbook.xml", "xl/sharedStrings.xml", "xl/_rels/workbook.xml.rels"]), st.data())
@settings(max_examples=150)
def test_damaged_xml_never_gives_a_500(part, data):
    pieces = [b"<", b'"', b"/>", b"9", b"0", b' t="e"', b' t="s"', b"<f>1</f>", b"<v>NaN</v>"]
    assert clicks(edited(AWKWARD, part, lambda xml: damaged(xml, data, pieces))).status_code in (200, 422)


def without_addresses(book):
    return edited(book, "xl/worksheets/sheet1.xml", lambda xml: re.sub(rb'(<c|<row) r="\w+"', rb"\1", xml))


ADS = [["Ad", "Clicks", "Views"], ["Red", 10, 200], ["Red", 5, 100], ["Blue", 30, 1900]]


@pytest.mark.parametrize("saved", [bytes, without_addresses])
def test_hidden_rows_need_a_choice(saved):
    book = saved(workbook(ADS, finish=lambda _, sheet: sheet.set_row(2, options={"hidden": True})))
    assert error_of(clicks(book))[0] == "#/hidden_rows"
    assert clicks(book, hidden_rows="include").json()["posterior"]["params"]["alpha"] == [16, 31]
    answer = clicks(book, hidden_rows="skip").json()
    assert (answer["posterior"]["params"]["alpha"], answer["rows_skipped"]) == (
        [11, 31],
        [{"line": 3, "reason": "It is hidden."}],
    )


def test_a_hidden_total_needs_none():
    book = workbook([*ADS, ["Total", 45, 2200]], finish=lambda _, sheet: sheet.set_row(4, options={"hidden": True}))
    assert clicks(book).json()["rows_read"] == 3


@pytest.mark.parametrize("saved", [bytes, without_addresses])
@pytest.mark.parametrize("stored", [b"<v>0</v>", b"<v/>", b""])
def test_uncalculated_formulas_in_the_last_rows_are_refused(saved, stored):
    book = workbook([["Clicks", "Views"], [10, 200], ["=3+4", "=9*9"]])
    book = edited(book, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"</f><v>0</v>", b"</f>" + stored))
    detail = error_of(clicks(saved(book), group_by=""))[1]
    assert "line 3" in detail
    assert "never calculated" in detail
