"""Long text wraps, and a narrow picture's text can be read."""

import re
from xml.etree import ElementTree

import pytest

from conjugate_api.plots import lettering
from tests.calls import send

CLICKS = {"prior": {"alpha": 4, "beta": 3}, "data": {"successes": 20, "trials": 100}, "thresholds": [0.25]}


def texts(**figure):
    """Each line of text, with its size in pixels."""
    picture = ElementTree.fromstring(send("beta-binomial", "plot", CLICKS | {"figure": figure}, "svg").content)
    lines = picture.iter("{http://www.w3.org/2000/svg}text")
    return [(line.text, float(re.search(r"([\d.]+)px", line.get("style"))[1])) for line in lines]


@pytest.mark.parametrize(
    ("title", "gap", "width"),
    [
        (
            "Share of first visits that ended in a purchase, in the four weeks after the new checkout went live",
            " ",
            800,
        ),
        ("Share of first visits that ended in a purchase, after the new checkout", " ", 340),
        ("Donaudampfschifffahrtsgesellschaftskapitänsmützenhersteller", "", 340),
    ],
)
def test_a_long_title_wraps_and_loses_nothing(title, gap, width):
    lines = [text for text, size in texts(title=title, width=width) if size == 17]
    assert len(lines) > 1
    assert gap.join(lines) == title
    assert max(lettering.width(line, True) * 17 for line in lines) < width


def test_a_picture_as_wide_as_a_phone_keeps_its_text_whole_and_at_full_size():
    label = "The rate at which the campaign pays for itself within a year"
    lines = texts(width=340, marks=[{"value": 0.3, "label": label}])
    assert min(size for _, size in lines) == 12
    assert label in " ".join(text for text, _ in lines)
