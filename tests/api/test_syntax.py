"""Slips in JSON that is typed by hand."""

import pytest

from tests.calls import error_of, send, upload


@pytest.mark.parametrize(
    ("typed", "place", "advice"),
    [
        ('{"level": .25}', '"level": ▶.25', "0.25, not .25"),
        ('{"thresholds": [-.25]}', "▶.25", "0.25, not .25"),
        ('{"level": 25%}', "25▶%", "0.25, not 25%"),
        ('{"data": {"values": [9, 12+, 3]}}', "12▶+", '"observed": [1, 0]'),
        ('{"level": 0,25}', "0,▶25", "not 0,25"),
        ('{"prior": jeffreys}', "▶jeffreys", '{"name": "jeffreys"}'),
        ('{"prior": {"name": flat}}', "lat", '{"name": "jeffreys"}'),
        ('{"prior": {"alpha": 4\n  "beta": 3}}', "line 2, column 3", '{"alpha": 4, "beta": 3}'),
        ('{"thresholds": [1 2]}', "1 ▶2", "A comma goes between"),
        ('{"thresholds": [1, 2,]}', ",▶]", "[1, 2], not"),
        ("{prior: 1}", "▶prior", "name goes in double quotes"),
        ("{'prior': 1}", "▶'prior", "straight double quotes"),
        ('{"größe": “a”}', "line 1, column 11", "straight double quotes"),
        ('{"prior" = 1}', "▶=", "A colon follows"),
        ('{"prior" 1}', "▶1", "A colon follows"),
        ('{"intercept": False}', "▶False", "lower case"),
        ('{"prior": {"alpha": 1}', "ends too soon", "Close every"),
        ("", "ends too soon", '{"prior": '),
        ('{"level": 1, "level": 2}', "line 1", 'duplicate key "level"'),
    ],
)
def test_the_place_is_shown_with_the_right_form(typed, place, advice):
    response = send("beta-binomial", "update", typed.encode())
    assert response.status_code == 400
    assert place in response.json()["detail"]
    assert advice in response.json()["detail"]


@pytest.mark.parametrize(
    ("field", "typed", "advice"),
    [("prior", "jeffreys", '{"name": "jeffreys"}'), ("thresholds", ".25", "0.25"), ("level", "95%", "0.25, not 25%")],
)
def test_a_form_names_the_field_too(field, typed, advice):
    pointer, detail = error_of(upload("beta-binomial", "a\n1", **{field: typed}))
    assert pointer == f"#/{field}"
    assert advice in detail
