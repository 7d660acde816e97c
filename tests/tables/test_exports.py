"""Made-up files in the manner of ad platforms, analytics tools, R and reliability handbooks."""

import csv
import gzip
import io

import pytest

from tests.calls import ask, codes, error_of, upload
from tests.tables.files import clicks

HEAD = "Ad,Clicks,Views\n"
DATA = "Red,10,200\nRed,5,100\nBlue,30,1900\n"
CLEAN = HEAD + DATA
EXPORTS = {
    "ads report": (
        'Campaign report\n"May 1, 2026 - May 31, 2026"\nStatus\tAd\tClicks\tViews\tCTR\nOn\tRed\t10\t200\t5%\n'
        'On\tRed\t5\t100\t5%\nOff\tBlue\t30\t"1,900"\t1.6%\nTotal: Account\t --\t61\t"2,870"\t2%\n'
        "Total: Search\tRed\t15\t300\t5%\n"
    ).encode("utf-16"),
    "german report": "Ad;Clicks;Views\nRed;10,00;200\nRed;5,00;100\nBlue;30,00;1.900\nGesamt: Konto;45,00;2.200\n",
    "totals in a later column": "Ad,Kind,Clicks,Views\nRed,a,10,200\nRed,b,5,100\nRed,Total,15,300\n"
    "Blue,a,30,1900\nBlue,Total,30,1900\n",
    "unlabelled subtotals": "Ad,Kind,Clicks,Views\nRed,a,10,200\nRed,b,5,100\nRed,,15,300\n"
    "Blue,a,30,1900\nBlue,,30,1900\n",
    "unlabelled total first": "Ad,Set,Clicks,Views\nRed,,45,2200\nRed,a,10,200\nRed,b,5,100\nBlue,c,30,1900\n",
    "totals first and last": HEAD + "All ads,45,2200\n" + DATA + "Total,45,2200\n",
    "total beyond the header": "# ----\n# Ads, by day\n" + HEAD + ",45,2200,Grand total\n" + DATA,
    "statistics": CLEAN + "\nMean,15,733.3\nSD,13.2,1011.6\n",
    "footnote": CLEAN + '\n"©2026 Example, Inc."\n',
    "wider table below": CLEAN + "\n# By day\nDay,Users,New,Old\n1,4,2,2\n",
    "same table below": CLEAN + "\nLast year\n" + CLEAN,
    "table straight below": CLEAN + "Ad,Likes,Fans\nRed,1,2\n",
    "long table above": "Day,Views\n" + "1,2\n" * 400 + "\n" + CLEAN,
    "double spaced": CLEAN.replace("\n", "\r\r\n"),
    "sections": HEAD + "Spring,,\nRed,10,200\nRed,5,100\n\nSummer,,\nBlue,30,1900\n",
    "write.table": '"Ad" "Clicks" "Views"\n"1" "Red" 10 200\n"2" "Red" 5 100\n"7" "Blue" 30 1.9e+03\n"8" "Blue" NA 4\n',
    "write.table with tabs": "Ad\tClicks\tViews\na\tRed\t10\t200\nb\tRed\t5\t100\nc\tBlue\t30\t1900\n",
    "printed frame": "    Ad Clicks Views\n1  Red     10   200\n2  Red      5   100\n3 Blue     30  1900\n",
    "missing values": CLEAN + "Red,NaN,1\nRed,n/a,1\nRed, --,1\nRed,.,1\n",
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "long note": "Ad,Clicks,Views,Note\n" + DATA.replace("200\n", f"200,{'n' * 200_000}\n"),
    "late conversion": HEAD + "Red,12,300\nRed,3,0\nBlue,30,1900\n",
}


@pytest.mark.parametrize("file", EXPORTS.values(), ids=EXPORTS)
@pytest.mark.parametrize("on_error", ["refuse", "skip"])
def test_each_export_gives_the_same_groups(file, on_error):
    answer = clicks(file, on_error=on_error).json()
    assert (answer["ids"], answer["posterior"]["params"]) == (["Red", "Blue"], {"alpha": [16, 31], "beta": [286, 1871]})


@pytest.mark.parametrize(
    ("file", "code"),
    [
        (EXPORTS["same table below"], "other-tables"),
        (EXPORTS["late conversion"], "impossible-rows"),
        (CLEAN + "Yhteensä,45,2200\n", "possible-totals"),
        (HEAD + "Red,2,90\nRed,70,90\nRed,5,90\n", "overdispersion"),
    ],
)
def test_what_is_doubtful_warns(file, code):
    assert code in codes(clicks(file).json())
    assert code not in codes(clicks(CLEAN).json())


@pytest.mark.parametrize("name", ["Total Fitness", "All Saints", "Summer", "Max"])
@pytest.mark.parametrize("row", [1, 2, 4])
def test_names_that_sound_like_totals_are_data(name, row):
    lines = CLEAN.splitlines()
    lines.insert(row, f"{name},10,200")
    assert clicks("\n".join(lines)).json()["rows_read"] == 4


@pytest.mark.parametrize(
    ("file", "changes", "advice"),
    [
        (CLEAN + "red,1,2\n", {}, "`labels`"),
        (CLEAN + "Red,1.5,2\n", {}, "`fractional` is true in `constants`"),
        (CLEAN + "Red,1.5,9\nRed,2.5,9\nRed,0.2,9\n", {"on_error": "skip"}, "coded another way"),
        (CLEAN + "Red,<5,90\n" * 3, {"on_error": "skip"}, "a bound"),
        (CLEAN + "Red,5%,90\n", {}, "percentage"),
        (CLEAN + "Green,3,2\n", {}, "line 5"),
        (HEAD + "1,3,1,5\n2,4,2,5\n", {}, "4 cells"),
        ("Ad Clicks Views\nRed 1 2\n3 4\n", {}, "Write NA"),
        (CLEAN.replace("Ad", "Ad,Clicks"), {}, "'clicks [2]'"),
        (CLEAN, {"encoding": "hex"}, "text encoding"),
        (CLEAN, {"codes": {"other": {}}}, "successes, trials"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "damaged gzip"),
        (CLEAN, {"compare": {"control": "Green"}}, "Red, Blue"),
        (HEAD + "Red,1,2\n", {"compare": {}}, "from 2 to 100 groups"),
    ],
)
def test_a_refusal_names_its_cause(file, changes, advice):
    assert advice in error_of(clicks(file, **changes))[1]


def test_fields_settle_what_is_ambiguous():
    assert clicks(CLEAN + "red,1,2\n", labels="exact").json()["ids"] == ["Red", "Blue", "red"]
    assert clicks(CLEAN + "red,1,2\n", labels="ignore-case").json()["posterior"]["params"]["alpha"] == [17, 31]
    shared = clicks(HEAD + 'Red,12.50,"1,204"\n', constants={"fractional": True}).json()
    assert shared["posterior"]["params"] == {"alpha": [13.5], "beta": [1192.5]}
    coded = clicks(CLEAN + "Red,-,7\nRed,-9,5\n", codes={"successes": {"-": 0, "-9": None}}).json()
    assert coded["posterior"]["params"]["beta"] == [293, 1871]
    second = clicks("Ad,Clicks,Clicks,Views\nRed,1,2,9\n", columns={"successes": "Clicks [2]", "trials": "Views"})
    assert second.json()["posterior"]["params"]["alpha"] == [3]


@pytest.mark.parametrize(("label", "encoding", "sent"), [("€5", "utf-8", ""), ("Łódź", "cp1250", "cp1250")])
def test_the_answer_names_the_encoding(label, encoding, sent):
    answer = clicks(f"{HEAD}{label},1,2\n".encode(encoding), encoding=sent).json()
    assert (answer["ids"], answer["encoding"]) == ([label], encoding)


def lifetimes(event, censored, header="Status", **changes):
    file = f"Hours,{header},Units\n120,{event},1\n300,{censored},40\n210,{event},2\n"
    columns = {"values": "Hours", "observed": header, "repeats": "Units"}
    return upload("gamma-exponential", file, prior={"shape": 1, "rate": 1}, columns=columns, **changes)


@pytest.mark.parametrize("status", ["Failed Censored", "dead alive", "F S", "F C", "T F", "TRUE FALSE", "1 0"])
def test_statuses_are_read(status):
    assert lifetimes(*status.split()).json()["posterior"]["params"] == {"shape": [4], "rate": [12541]}


@pytest.mark.parametrize("status", ["2 1", "1 2", "Broke OK", "Failed Removed", "0 1 Censored"])
@pytest.mark.parametrize("on_error", ["refuse", "skip"])
def test_a_status_coded_another_way_needs_codes(status, on_error):
    event, censored, *_ = words = status.split()
    assert "`codes`" in error_of(lifetimes(*words, on_error=on_error))[1]
    answer = lifetimes(*words, codes={"observed": {event: 1, censored: 0}}).json()
    assert answer["posterior"]["params"] == {"shape": [4], "rate": [12541]}


def test_groups_from_several_columns():
    answer = clicks("Ad,On,Clicks,Views\nb,x,1,9\na,y,2,9\nb,y,3,9\nb,x,4,9\n", group_by=["Ad", "On"]).json()
    assert (answer["ids"], answer["posterior"]["params"]["alpha"]) == (["b / x", "a / y", "b / y"], [6, 3, 4])


def test_a_comparison_is_that_of_the_pooled_groups():
    options = {"control": "Blue", "ratio_thresholds": [2]}
    groups = {"Red": {"data": {"successes": 15, "trials": 300}}, "Blue": {"data": {"successes": 30, "trials": 1900}}}
    expected = ask("beta-binomial", "compare", prior={"name": "uniform"}, groups=groups, level=0.9, **options)
    assert clicks(CLEAN, compare=options, level=0.9).json()["comparison"] == expected
    red, blue = csv.DictReader(io.StringIO(clicks(CLEAN, "csv", compare=options).text))
    assert float(red["probability_better"]) == expected["groups"]["Red"]["versus_control"]["probability_better"]
    assert blue["probability_better"] == ""
    assert clicks(CLEAN, "svg", compare={}).text != clicks(CLEAN, "svg").text


def test_a_comparison_of_raw_values():
    form = {"prior": {"name": "reference"}, "columns": {"values": "x"}, "group_by": "g", "compare": {}}
    answer = upload("normal", "g,x\na,1\nb,5\na,2\nb,9\na,4\nb,6\n", **form).json()
    groups = {"a": {"data": {"values": [1, 2, 4]}}, "b": {"data": {"values": [5, 9, 6]}}}
    assert answer["comparison"] == ask("normal", "compare", prior=form["prior"], groups=groups)
