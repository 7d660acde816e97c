"""A series from a file runs in time order, however the file is sorted."""

import random
from datetime import datetime, timedelta

import pytest

from tests.calls import ask, codes, error_of, upload

PRIOR = {"shape": 1, "rate": 1}
FORGET = {"forget": {"keep": 0.5, "toward": PRIOR}}
DAYS = [datetime(2025, 12, 9, 13) + timedelta(days=4 * step) for step in range(9)]
MONTHS = [datetime(2025 + month // 12, month % 12 + 1, 1) for month in range(7, 16)]
COUNTS = [3, 1, 4, 1, 5, 9, 2, 6, 12]
SPELLINGS = {
    spelling: [each.strftime(spelling) for each in dates]
    for dates, spellings in [
        (
            DAYS,
            ["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%d-%b-%y"],
        ),
        (
            DAYS,
            ["%b %d, %Y", "%A, %d %B %Y", "%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%MZ", "%Y-%m-%d %H:%M EST", "%Y年%m月%d日"],
        ),
        (DAYS, ["%d %b", "%b-%d", "%m/%d", "%b %d, %Y - Mar 1, 2027"]),
        (MONTHS, ["%Y-%m", "%m/%Y", "%B %Y", "%b-%y", "%Y%m", "%YM%m"]),
    ]
    for spelling in spellings
} | {
    "years": list(map(str, range(2011, 2020))),
    "seasons": [f"20{year:02}-{year + 1:02}" for year in range(8, 17)],
    "quarters": [f"Q{step % 4 + 1} {2024 + step // 4}" for step in range(9)],
    "weeks": [f"2026-W{step}" for step in range(5, 14)],
}


def faults(rows, **changes):
    file = "\n".join(["Day;Faults", *(f"{day};{count}" for day, count in rows)])
    form = {"prior": PRIOR, "columns": {"values": "Faults"}, "group_by": "Day", "series": FORGET} | changes
    return upload("gamma-poisson", file, **{name: value for name, value in form.items() if value})


def typed(counts):
    return ask("gamma-poisson", "series", prior=PRIOR, data={"events": counts, "exposure": 1}, **FORGET)["next_prior"]


@pytest.mark.parametrize("names", SPELLINGS.values(), ids=SPELLINGS)
def test_dates_in_any_usual_spelling_run_in_time_order(names):
    rows = list(zip(names, COUNTS, strict=True))
    shuffled = random.Random(1).sample(rows, len(rows))
    for listed in (rows, rows[::-1], shuffled):
        response = faults(listed)
        if listed is shuffled and len(names[0]) < 7 and names[0][:2] in ("09", "12", "De"):
            assert "no year" in error_of(response)[1]
        else:
            assert (response.json()["ids"], response.json()["next_prior"]) == (names, typed(COUNTS))


def test_a_day_and_month_that_could_be_swapped_are_refused_only_if_the_order_depends_on_it():
    assert faults([("03/03/2026", 1), ("01/03/2026", 2)]).json()["ids"] == ["01/03/2026", "03/03/2026"]
    rows = [("01/04/2026", 1), ("02/03/2026", 2)]
    assert error_of(faults(rows))[0] == "#/dates"
    assert faults(rows, dates="day-first").json()["next_prior"] == typed([2, 1])
    assert faults(rows, dates="month-first").json()["next_prior"] == typed([1, 2])


def test_the_files_order_can_be_kept_and_ids_follow_their_rows():
    rows = [("2026-03-02", 1), ("2026-03-01", 2)]
    assert faults(rows, dates="as-listed").json()["next_prior"] == typed([1, 2])
    assert faults(rows, ids=["Mon", "Sun"]).json()["ids"] == ["Sun", "Mon"]


def test_a_column_of_dates_that_is_not_named_still_orders_the_rows():
    answer = faults([("2 Mar 2026", 1), ("1 Mar 2026", 2)], group_by=None).json()
    assert (answer["ids"], answer["next_prior"]) == (["line 3", "line 2"], typed([2, 1]))
    assert "step-order" in codes(answer)


def test_steps_with_other_names_follow_a_column_of_dates():
    file = "Release,Shipped,Faults\nOak,2026-05-02,1\nElm,2026-01-09,2\n"
    answer = upload("gamma-poisson", file, prior=PRIOR, columns={"values": "Faults"}, group_by="Release", series={})
    assert answer.json()["ids"] == ["Elm", "Oak"]


def test_a_year_and_a_month_in_two_columns_are_one_date():
    file = "Month,Year,Faults\nJan,2026,1\nDec,2025,2\nFeb,2025,3\n"
    answer = upload(
        "gamma-poisson", file, prior=PRIOR, columns={"values": "Faults"}, group_by=["Month", "Year"], series={}
    )
    assert answer.json()["ids"] == ["Feb / 2025", "Dec / 2025", "Jan / 2026"]


@pytest.mark.parametrize(
    ("names", "warns"),
    [
        (["Mon", "Tue", "Sun"], False),
        (["Day 3", "Day 2"], True),
        (["1-2", "10-20", "3-4"], False),
        (["3 mars 2026", "2 mars 2026"], True),
    ],
)
def test_other_steps_keep_their_order(names, warns):
    answer = faults((name, 1) for name in names).json()
    assert (answer["ids"], "step-order" in codes(answer)) == (names, warns)


def test_a_slip_among_dates_is_refused():
    assert "'2026-02-30'" in error_of(faults([("2026-02-27", 1), ("2026-02-28", 1), ("2026-02-30", 1)]))[1]
