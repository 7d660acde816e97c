import csv
import io
import zipfile

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.calls import codes, error_of, send, upload
from tests.tables.files import damaged, workbook

CLEAN = "Site,Count,Area\nKöln,2,0.5\n007,0,3\nKöln,5,1.25\nNA,11,1200\n"
FORM = {"prior": {"shape": 1, "rate": 1}, "columns": {"values": "Count", "exposures": "Area"}, "group_by": "Site"}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def counts(file, output_format="json", **changes):
    return upload("gamma-poisson", file, output_format, **FORM | changes)


ROWS = [["Site", "Count", "Area"], ["Köln", 2, 0.5], ["007", 0, 3], ["Köln", "5", 1.25], ["NA", 11, 1200]]
SAVED = {
    "clean": CLEAN,
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "european": EUROPEAN.encode("cp1252"),
    "thousands": EUROPEAN.replace("1200", "1.200,0"),
    "spaced thousands": EUROPEAN.replace("1200", "1\N{NO-BREAK SPACE}200"),
    "three decimals": EUROPEAN.replace("1,25", "1,250"),
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=;\r\n" + EUROPEAN,
    "old mac": CLEAN.replace("\n", "\r"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "title": "Survey, spring\n\n" + CLEAN.replace("\nNA", "\n,,\n\nNA"),
    "headers": CLEAN.replace("Site,Count", " SITE , count"),
    "spaces": CLEAN.replace(",", ", "),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "quoted": "".join('"' + '","'.join(line.split(",")) + '"\n' for line in CLEAN.splitlines()),
    "decomposed": CLEAN.replace("ö", "o\N{COMBINING DIAERESIS}", 1),
    "total": CLEAN + "Total,18,1204.75\n",
    "stale total": CLEAN + "TOTAL:,17,1000\n",
    "subtotals": CLEAN.replace("\nNA", "\nKöln total,7,4.75\nNA") + "Grand total,18,1204.75\n",
    "total first": CLEAN.replace("Area\n", "Area\nTotal,18,1204.75\n"),
    "total and mean": CLEAN + "Total,18,1204.75\nMean,4.5,301.19\n",
    "footnote": CLEAN + "Source: our own survey\n",
    "workbook": workbook([["Survey"], [], *ROWS], corner=(2, 1)),
    "second sheet": workbook([["Notes"]], ROWS),
}


@pytest.mark.parametrize("file", SAVED.values(), ids=SAVED)
def test_a_file_reads_the_same_however_it_was_saved(file):
    answer = counts(file).json()
    assert answer["ids"] == ["Köln", "007", "NA"]
    assert answer["posterior"]["params"] == {"shape": [8, 1, 12], "rate": [2.75, 4, 1201]}
    assert answer["rows_read"] == 4


@pytest.mark.parametrize("label", ["é", "Île d'Yeu", "Šiška €", "Müller", "ñ"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_short_files_are_decoded_rightly(label, encoding):
    assert counts(f"Site,Count,Area\n{label},1,2\n".encode(encoding)).json()["ids"] == [label]


@pytest.mark.parametrize(
    ("file", "pointer", "quoted"),
    [
        (CLEAN + "x,three,1\n", "/file", ["'three'", "line 6", "Count"]),
        (CLEAN + 'x,1,"1,234"\n', "/file", ["'1,234'", "ambiguous"]),
        ("Site;Count;Area\nx;1.000;1\n", "/file", ["'1.000'", "ambiguous"]),
        (CLEAN + "x,-1,1\n", "/file", ["'-1'", "whole number"]),
        (CLEAN + "x,1,0\n", "/file", ["line 6", "above 0"]),
        (CLEAN + "x,1,inf\n", "/file", ["'inf'"]),
        (CLEAN + "x,1_0,1\n", "/file", ["'1_0'"]),
        (CLEAN + "x,1,2,5\n", "/file", ["line 6", "4 cells"]),
        (CLEAN + '"x,1,2\ny,1,2\n', "/file", ["line 6", "quotes"]),
        (CLEAN.replace("Count", "Tally"), "/columns/values", ["Site, Tally, Area"]),
        (CLEAN.replace("Area", "Area,count"), "/columns/values", ["twice"]),
        ("Site,Count,Area\n", "/file", ["no usable rows"]),
        (workbook([*ROWS, ["x", "many", 1]], corner=(2, 1)), "/file", ["'many'", "line 8"]),
        (workbook(ROWS)[:900], "/file", ["damaged"]),
    ],
)
def test_what_is_wrong_or_ambiguous_is_quoted(file, pointer, quoted):
    found, detail = error_of(counts(file))
    assert found == f"#{pointer}"
    assert [text for text in quoted if text not in detail] == []


def test_the_decimal_mark_can_be_stated():
    file = "Site;Count;Area\nx;1;1,234\n"
    assert [counts(file, decimal=mark).json()["posterior"]["params"]["rate"] for mark in ("comma", "point")] == [
        [2.234],
        [1235],
    ]


def test_empty_and_bad_cells_are_listed_and_never_zero():
    answer = counts(CLEAN + "x,,1\n,3,1\nx,NA,1\nx,oops,1\n", on_error="skip").json()
    assert [row["line"] for row in answer["rows_skipped"]] == [6, 7, 8, 9]
    assert (answer["rows"], answer["rows_read"]) == (3, 4)
    assert "rows-skipped" in codes(answer)


def test_a_group_may_be_called_total():
    assert counts("Site,Count,Area\nShell,4,1\nTotal,3,1\nBP,5,2\n").json()["ids"] == ["Shell", "Total", "BP"]


def test_an_unlabelled_total_is_not_pooled():
    answer = counts(CLEAN + ",18,1204.75\n", group_by="").json()
    assert (answer["posterior"]["params"]["shape"], answer["rows_skipped"][0]["line"]) == ([19], 6)


def test_summary_rows_give_one_result_each():
    answer = counts(CLEAN, columns={"events": "Count"}, constants={"exposure": 2}, group_by="").json()
    assert (answer["ids"][0], answer["posterior"]["params"]) == ("line 2", {"shape": [3, 1, 6, 12], "rate": [3] * 4})


def test_unread_sheets_are_named():
    book = workbook(ROWS, ROWS[:2])
    assert "Sheet2" in counts(book).json()["warnings"][-1]["message"]
    assert counts(book, sheet="sheet2").json()["rows_read"] == 1
    assert error_of(counts(book, sheet="other"))[0] == "#/sheet"


def test_labels_stay_text_in_the_csv():
    labels = ["=1+1", "-100123", "-2+3", "@sum", "a;b", "x;=1+1", "x\t @a"]
    response = counts("Site,Count,Area\n" + "".join(f"{label},1,3\n" for label in labels), "csv", thresholds=0.5)
    rows = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert [row["id"] for row in rows] == ["'=1+1", "-100123", "'-2+3", "'@sum", "a;b", "x;'=1+1", "x\t' @a"]
    assert ",".join(rows[0]) == "id,mean,lower,upper,sd,above_0.5,posterior_shape,posterior_rate,warnings"
    assert (float(rows[0]["mean"]), float(rows[0]["above_0.5"])) == pytest.approx((0.5, 3 * np.exp(-2)))


def test_oversize_workbooks_are_refused_before_they_are_read():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "Site")
        sheet.write("XFD1048576", 1)
    assert "spans over" in error_of(counts(file.getvalue()))[1]
    file = io.BytesIO(workbook(ROWS))
    with (
        zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/padding.xml", "w") as member,
    ):
        for _ in range(257):
            member.write(bytes(2**20))
    assert "256 MiB" in error_of(counts(file.getvalue()))[1]


@pytest.mark.parametrize(("clumping", "warns"), [(0, False), (1, True)])
def test_checks_run_within_groups_and_warn_once(clumping, warns):
    rng = np.random.default_rng(3)
    sites = np.repeat(np.arange(300), 12)
    values = rng.poisson((3 + sites / 10) * rng.lognormal(0, 0.3 * clumping, sites.size))
    answer = counts(
        "Site,Count,Area\n" + "".join(f"s{site},{value},1\n" for site, value in zip(sites, values, strict=True))
    ).json()
    assert [warning["code"] for warning in answer["warnings"]].count("overdispersion") == warns


@given(st.sampled_from([file if isinstance(file, bytes) else file.encode() for file in SAVED.values()]), st.data())
@settings(max_examples=300)
def test_damaged_files_never_give_a_500(file, data):
    assert counts(damaged(file, data, [b",", b'"', b"\n", b";", b"e9"])).status_code in (200, 422)


def test_a_body_that_is_not_a_form_is_a_400():
    assert send("gamma-poisson", "table", {}).status_code == 400
    assert (
        send(
            "gamma-poisson", "table", b"--b\r\nContent-Disp", content_type="multipart/form-data; boundary=b"
        ).status_code
        == 400
    )
