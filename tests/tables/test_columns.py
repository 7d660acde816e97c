"""A file's headers and first rows, before any column is named."""

import pytest

import conjugate_api
from conjugate_api import Refusal
from tests.tables.files import workbook
from tests.tables.test_exports import EXPORTS

HEADERS = ["Ad", "Clicks", "Views"]


def columns(file, **options):
    return conjugate_api.columns(file.encode() if isinstance(file, str) else file, **options)


@pytest.mark.parametrize("name", sorted(EXPORTS.keys() - {"long table above"}))
def test_the_header_is_found_in_each_export(name):
    assert [header for header in columns(EXPORTS[name])["headers"] if header in HEADERS] == HEADERS


@pytest.mark.parametrize(
    ("file", "headers", "rows"),
    [
        ("Observer,Ann\nYear,2026\n\nPond,Newts\nMill,4\nOak,0\n", ["Pond", "Newts"], [["Mill", "4"], ["Oak", "0"]]),
        (",Count,Count,\nWren,4,11,\n", ["[1]", "Count [1]", "Count [2]"], [["Wren", "4", "11"]]),
        ("Bird counts\nSite name,2025,2026\nOld Mill,4,5\n", ["Site name", "2025", "2026"], [["Old Mill", "4", "5"]]),
        ("Weights\n\nWet weight\n1,5\n2,25\n", ["Wet weight"], [["1,5"], ["2,25"]]),
        ("Site;Weight, g\nMill;1,5\n", ["Site", "Weight, g"], [["Mill", "1,5"]]),
        ("Name,Cured\nAl,yes\nBo,no\n", ["Name", "Cured"], [["Al", "yes"], ["Bo", "no"]]),
    ],
)
def test_headers_are_the_names_that_table_takes(file, headers, rows):
    answer = columns(file)
    assert (answer["headers"], answer["rows"], answer["row_count"]) == (headers, rows, len(rows))


def test_a_workbook_shows_its_first_table_or_the_sheet_that_is_asked_for():
    book = workbook([["Read me"], ["Counts of newts"]], [["Pond", "Newts"], *[["Mill", n] for n in range(30)]])
    answer = columns(book)
    assert (answer["sheet"], answer["sheets"], answer["row_count"]) == ("Sheet2", ["Sheet1", "Sheet2"], 30)
    assert answer["rows"] == [["Mill", str(n)] for n in range(20)]
    assert columns(book, sheet="Sheet1")["headers"] == ["Read me"]


@pytest.mark.parametrize("file", ["", "\n\n", ",,\n,,\n", 'a,b\n"1,2\n'])
def test_a_file_with_no_table_is_refused(file):
    with pytest.raises(Refusal) as caught:
        columns(file)
    assert caught.value.path == ("file",)
