"""Life tests, where the status decides everything."""

import pytest

from tests.calls import ask, codes, error_of, upload


def life_test(header, failed, running, family="gamma-exponential", **changes):
    file = f"hours,{header}\n" + f"100,{failed}\n" * 150 + f"900,{running}\n" * 2
    prior = {"name": "reference" if family == "weibull" else "jeffreys"}
    return upload(family, file, **{"prior": prior, "columns": {"values": "hours", "observed": header}} | changes)


def counts(response):
    return response.json()["failures"], response.json()["censored"]


@pytest.mark.parametrize("header", ["CNSR", "right_censored", "Censor", "Censored (1=yes)", "is_suspended", "cens"])
@pytest.mark.parametrize(("failed", "running"), [("0", "1"), ("no", "yes"), ("F", "T")])
def test_a_flag_under_a_header_about_censoring_needs_codes(header, failed, running):
    assert "`codes`" in error_of(life_test(header, failed, running))[1]
    assert counts(life_test(header, failed, running, codes={"observed": {failed: 1, running: 0}})) == ([150], [2])


def test_zeros_alone_under_such_a_header_need_codes_too():
    assert "`codes`" in error_of(life_test("CNSR", 0, 0))[1]


@pytest.mark.parametrize("status", [("Censor", "Failed", "Censored"), ("Censor", "F", "S"), ("Event", 1, 0)])
def test_a_plain_status_is_read_and_counted(status):
    assert counts(life_test(*status)) == ([150], [2])


@pytest.mark.parametrize(
    "status",
    [
        ("State", "Failed", "Censored"),
        ("Result", "Failed", "OK"),
        ("Code", "F", "S"),
        ("Note", "", "right censored"),
        ("CNSR", 0, 1),
        ("status", 2, 1),
        ("Died", "yes", "no"),
    ],
)
def test_a_status_that_is_left_out_is_refused_and_the_advice_works(status):
    header, failed, running = status
    assert f'"observed": "{header}"' in error_of(life_test(*status, columns={"values": "hours"}))[1]
    assert counts(life_test(*status, codes={"observed": {failed: 1, running: 1}})) == ([152], [0])


@pytest.mark.parametrize(
    "column",
    [
        ("State", "Failed", "Failed"),
        ("Failure mode", "wear", "crack"),
        ("Side", "Left", "Right"),
        ("Rig", 0, 1),
        ("Censored", 0, 0),
    ],
)
def test_other_columns_are_no_status(column):
    assert counts(life_test(*column, columns={"values": "hours"})) == ([152], [0])


@pytest.mark.parametrize(("running", "warns"), [("Censored", True), ("Failed", False)])
def test_a_family_with_no_status_warns_of_one(running, warns):
    answer = life_test(
        "State", "Failed", running, "lognormal", prior={"name": "reference"}, columns={"values": "hours"}
    )
    assert ("unread-status" in codes(answer.json())) == warns


@pytest.mark.parametrize("columns", [{"values": "hours"}, {"values": "hours", "observed": "Status"}])
def test_inspections_are_pointed_to_lower_and_upper(columns):
    assert "`lower` and `upper`" in error_of(life_test("Status", "Interval", "Right", "weibull", columns=columns))[1]


ENDS = {"prior": {"name": "reference"}, "columns": {"lower": "from", "upper": "to", "repeats": "n"}}
INSPECTED = {"lower": [0, 100, 200, 300], "upper": [100, 200, 300, None], "repeats": [2, 3, 6, 41]}


def inspections(first="0,100", last="300,", **changes):
    return upload("weibull", f"from,to,n\n{first},2\n100,200,3\n200,300,6\n{last},41\n", **ENDS | changes)


def same_interval(response, family, data):
    typed = ask(family, prior={"name": "reference"}, data=data)["posterior"]["interval"]
    return response.json()["posterior"]["interval"]["upper"] == pytest.approx([typed["upper"]], rel=1e-12)


@pytest.mark.parametrize(("first", "last"), [("0,100", "300,"), (",100", "300,NA"), ("NA,100", "300,Inf")])
def test_an_empty_end_is_open(first, last):
    response = inspections(first, last)
    assert counts(response) == ([11], [41])
    assert same_interval(response, "weibull", INSPECTED)
    assert not codes(response.json())


@pytest.mark.parametrize("first", [",", "50,#REF!"])
def test_a_row_with_neither_end_or_a_broken_formula_is_skipped_aloud(first):
    assert [row["line"] for row in inspections(first).json()["rows_skipped"]] == [2]


@pytest.mark.parametrize(("last", "words"), [("300,soon", "'soon' on line 5"), ("300,250", "runs backwards")])
def test_a_bad_end_is_never_taken_for_a_unit_still_running(last, words):
    assert words in error_of(inspections(last=last))[1]


def test_a_laboratorys_bounds_are_read_by_following_the_refusal():
    file = "well;lead\na;<0,5\nb;1,2\nc;< 1\nd;3,4\ne;>10\nf;0,8\ng;\n"
    asked = {"prior": {"name": "reference"}, "columns": {"values": "lead"}}
    assert "as both `lower` and `upper`" in error_of(upload("lognormal", file, **asked))[1]
    response = upload("lognormal-censored", file, **asked | {"columns": {"lower": "lead", "upper": "lead"}})
    data = {"lower": [0, 1.2, 0, 3.4, 10, 0.8], "upper": [0.5, 1.2, 1, 3.4, None, 0.8]}
    assert same_interval(response, "lognormal-censored", data)
