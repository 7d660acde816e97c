import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from conjugate_api.plots.ticks import ticks
from tests.calls import ask, send, upload

CLICKS = {"prior": {"alpha": 4, "beta": 3}, "data": {"successes": 20, "trials": 100}}


def texts(response):
    assert response.status_code == 200, response.text
    return [
        element.text for element in ElementTree.fromstring(response.content).iter("{http://www.w3.org/2000/svg}text")
    ]


def test_text_is_drawn_as_typed():
    title = r"$5 or $6 \frac{ <script>&amp; 日本"
    found = texts(send("beta-binomial", "plot", CLICKS | {"figure": {"title": title, "x_label": "a\x00b"}}, "svg"))
    assert {title, "a b", "Prior: Beta(4, 3)", "Posterior: Beta(24, 83)", "95% interval: 0.151 to 0.308"} <= set(found)


@pytest.mark.parametrize("size", [(100, 100), (801, 333), (100, 4000), (2400, 1500)])
def test_a_png_has_the_size_asked_and_shows_the_posterior(size):
    response = send("beta-binomial", "plot", CLICKS | {"figure": {"width": size[0], "height": size[1]}}, "png")
    pixels = np.asarray(Image.open(io.BytesIO(response.content)), int)
    assert pixels.shape[1::-1] == size
    assert (abs(pixels - [0x00, 0x72, 0xB2]).sum(axis=2) < 60).sum() > 10


@pytest.mark.parametrize("image_format", ["png", "svg"])
def test_the_same_request_gives_the_same_bytes(image_format):
    assert len({send("beta-binomial", "plot", CLICKS, image_format).content for _ in range(2)}) == 1


def test_curves_can_be_left_out():
    found = " ".join(texts(send("beta-binomial", "plot", CLICKS | {"figure": {"curves": ["posterior"]}}, "svg")))
    assert ("Posterior" in found, "Prior" in found, "Likelihood" in found) == (True, False, False)


@pytest.mark.parametrize(
    ("family", "prior", "data"),
    [
        ("beta-binomial", {"alpha": 0.5, "beta": 0.5}, {"successes": 0, "trials": 1}),
        ("beta-binomial", {"alpha": 2, "beta": 50}, {"successes": 3e7, "trials": 1e9}),
        ("beta-binomial", {"alpha": 900, "beta": 100}, {"successes": 10, "trials": 100}),
        (
            "normal-known-mean",
            {"shape": 0.001, "scale": 0.001},
            {"known_mean": 0, "n": 9, "sum_squared_deviations": 900},
        ),
        ("normal-known-variance", {"mean": 0, "sd": 1e6}, {"known_sd": 1, "n": 9, "mean": 4}),
    ],
)
def test_the_default_range_keeps_the_posterior_readable(family, prior, data):
    answer = ask(family, prior=prior, data=data, include=["curves"])
    x, interval = np.array(answer["curves"]["x"]), answer["posterior"]["interval"]
    assert x[0] <= interval["lower"] < interval["upper"] <= x[-1]
    assert (interval["upper"] - interval["lower"]) / np.ptp(x) > 0.03
    assert ((x > interval["lower"]) & (x < interval["upper"])).sum() > 15


@pytest.mark.parametrize("span", [(0, 1), (0.029982, 0.030018), (1e9 - 3, 1e9 + 3), (0, 4e-7), (-5e20, 5e20)])
def test_tick_labels_say_their_values(span):
    found = ticks(span, 8)
    assert len(found) > 2
    for value, label in found:
        assert float(label.replace(",", "").replace("\N{MINUS SIGN}", "-")) == pytest.approx(
            value, abs=1e-3 * (span[1] - span[0])
        )


@pytest.mark.parametrize("count", [3, 30])
def test_a_comparison_names_every_group(count):
    groups = {f"arm {index}": {"data": {"successes": 20 + index, "trials": 200}} for index in range(count)}
    found = texts(
        send(
            "beta-binomial", "compare/plot", {"prior": {"name": "uniform"}, "groups": groups, "control": "arm 0"}, "svg"
        )
    )
    assert all(any(text.startswith(name) for text in found) for name in groups)
    assert "Probability: difference from arm 0" in found


def test_a_forest_plot_names_200_groups_in_order():
    file = "site,n\n" + "".join(f"site {index},{index}\n" for index in range(200))
    found = texts(
        upload("gamma-poisson", file, "svg", prior={"name": "jeffreys"}, columns={"values": "n"}, group_by="site")
    )
    assert [text for text in found if text.startswith("site")] == [f"site {index}" for index in range(199, -1, -1)]


def test_a_plan_shows_its_target():
    rule = {"direction": "above", "threshold": 0.3, "probability": 0.9}
    found = texts(
        send(
            "beta-binomial",
            "plan/plot",
            {"prior": {"alpha": 8, "beta": 12}, "rule": rule, "target": 0.6, "max_size": 400},
            "svg",
        )
    )
    assert {"Target 60%", "First reached at 43", "Stays above from 60"} <= set(found)


def test_a_pole_with_no_mass_is_not_drawn():
    data = {"n": 6, "log_mean": 1, "log_sd": 0.9}
    curves = ask("lognormal", prior={"name": "reference"}, data=data, include=["curves"])["curves"]
    heights = [height for height in curves["posterior"] if height is not None]
    assert heights[0] == min(heights[:20]) < 0.01 * max(heights)
