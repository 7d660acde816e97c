"""A series is a chain of updates, and its change points are a sum over all partitions."""

import csv
from functools import cache
from itertools import pairwise, product

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from conjugate_api.families import FAMILIES
from conjugate_api.operations.series import SERIES_PLOT, partitions
from conjugate_api.operations.series.request import takes_steps
from tests.calls import ask, close_to, codes, error_of, leaves, mixture, refused, send, upload
from tests.families.models import MODELS, part_of
from tests.operations.test_batch_questions import priors_of, row_of, summaries_of

step_families = pytest.mark.parametrize("name", [name for name in MODELS if takes_steps(FAMILIES[name])])
GAMMA = {"shape": 2, "rate": 1}
COUNTS = {"prior": GAMMA, "data": {"events": [3, 5, 4, 12, 11], "exposure": 1.5}}
FORGET = {"keep": 0.9, "toward": GAMMA}


@step_families
@pytest.mark.parametrize("forgetting", [False, True])
def test_a_series_is_a_chain_of_updates(name, forgetting):
    rows, columns = summaries_of(name, slice(2), slice(0), slice(2, 3), slice(3, 6), slice(1, 5))
    toward = {key: value * 0.7 for key, value in MODELS[name].prior.items()}
    asked = {"quantiles": [0.1], "thresholds": [0.9], "predict": {}}
    asked |= {"forget": {"keep": 0.8, "toward": toward}} if forgetting else {}
    for prior in priors_of(name)[: 1 if forgetting else 2]:
        answer = ask(name, "series", prior=prior, data=columns, include=["evidence"], **asked)
        belief = prior
        for row, data in enumerate(rows):
            single = ask(name, prior=belief, data=data, include=["evidence", "checks"], **asked)
            surprise = single["checks"][0]["p_value"] if single["checks"] else 1
            if FAMILIES[name].several_parameters:  # an update checks the variance too
                surprise = ask(name, "batch", prior=single["prior"]["params"], data=data, include=["surprise"])[
                    "surprise"
                ][0]
            got, expected = row_of(answer, row), leaves(single) | {"/surprise": surprise}
            got = {path: value for path, value in got.items() if not path.startswith(("/warnings", "/prior", "/next"))}
            assert len(got) > 12
            assert got == close_to({path: expected[path] for path in got}, rel=1e-9)
            belief = single["posterior"]["params"]
        assert leaves(answer["next_prior"]) == close_to(leaves(belief), rel=1e-10)


def test_a_long_series_follows_the_recursion_and_may_be_sent_in_two_parts():
    events = np.random.default_rng(1).poisson(100, 40_001).tolist()
    request = {"forget": {"keep": 0.95, "toward": {"name": "jeffreys"}}}
    whole = ask("gamma-poisson", "series", prior=GAMMA, data={"events": events, "exposure": 1}, **request)
    shapes = [2]
    for count in events:
        shapes.append(0.95 * shapes[-1] + 0.05 * 0.5 + count)
    np.testing.assert_allclose(whole["posterior"]["params"]["shape"], shapes[1:], rtol=1e-12)
    prior = GAMMA
    for part in (events[:-7], [], events[-7:]):
        prior = ask("gamma-poisson", "series", prior=prior, data={"events": part, "exposure": 1}, **request)[
            "next_prior"
        ]
    assert prior == pytest.approx(whole["next_prior"], rel=1e-12)


def test_forgetting_follows_a_rate_that_moves_and_its_absence_is_warned_of():
    request = {"prior": GAMMA, "data": {"events": [100] * 200 + [130] * 30, "exposure": 1}}
    stuck = ask("gamma-poisson", "series", **request)
    assert (round(stuck["posterior"]["mean"][-1]), codes(stuck)) == (103, {"prior-data-conflict"})
    moving = ask("gamma-poisson", "series", forget={"keep": 0.9, "toward": {"name": "jeffreys"}}, **request)
    assert moving["posterior"]["mean"][-1] == pytest.approx(130 - 30 * 0.9**30, abs=0.1)


def test_steps_that_surprise_by_chance_raise_no_warning():
    data = {"events": np.random.default_rng(1).poisson(100, 3000).tolist(), "exposure": 1}
    answer = ask("gamma-poisson", "series", prior={"shape": 0.001, "rate": 0.001}, data=data)
    assert (np.array(answer["surprise"]) < 0.02).sum() > 20
    assert answer["warnings"] == []


def test_surprise_is_the_negative_binomial_tail():
    answer = ask("gamma-poisson", "series", **COUNTS)
    before = stats.nbinom(2 + 12, 5.5 / 7)
    assert answer["surprise"][3] == pytest.approx(2 * before.sf(11), rel=1e-10)


def test_steps_before_the_belief_is_proper_have_no_figures_and_still_count():
    values = [3.0, 5.0, 4.5, 8.0]
    answer = ask("normal", "series", prior={"name": "reference"}, data={"n": 1, "mean": values})
    assert [value is None for value in answer["surprise"]] == [True, True, False, False]
    assert (answer["posterior"]["interval"]["lower"][0], codes(answer)) == (None, {"improper-steps"})
    pooled = ask("normal", prior={"name": "reference"}, data={"values": values})
    assert answer["next_prior"] == pytest.approx(pooled["posterior"]["params"])
    alone = ask("normal", "series", prior={"name": "reference"}, data={"values": [3]})
    assert (codes(alone), "next_prior" in alone) == ({"improper-steps"}, False)


def test_a_flat_prior_may_fade_toward_itself():
    flat, data = {"name": "jeffreys"}, {"n": 1, "mean": [1, 4], "known_sd": 1}
    answer = ask("normal-known-variance", "series", prior=flat, data=data, forget={"keep": 0.5, "toward": flat})
    assert answer["next_prior"] == pytest.approx({"mean": 3, "sd": 1.5**-0.5})


def test_known_constants_may_vary_unless_the_belief_depends_on_them():
    data = {"n": 1, "mean": [1, 2, 4], "known_sd": [1, 2, 0.5]}
    answer = ask("normal-known-variance", "series", prior={"name": "jeffreys"}, data=data)
    assert answer["next_prior"] == pytest.approx({"mean": 17.5 / 5.25, "sd": 5.25**-0.5})
    answer = ask("gamma-known-shape", "series", prior=GAMMA, data={"n": 2, "sum": 1, "known_shape": [1, 2, 4]})
    assert answer["posterior"]["params"]["shape"] == [4, 8, 16]
    data = {"events": 1, "sum_powers": 1, "known_shape": [1, 2]}
    assert (
        refused("weibull-known-shape", "series", prior={"shape": 2, "scale": 1}, data=data)[0] == "#/data/known_shape"
    )


def test_a_skipped_step_passes_on_the_belief_that_came_to_it():
    request = {"prior": GAMMA, "data": {"events": [None, 3, -1, 5], "exposure": 1}, "forget": FORGET}
    assert refused("gamma-poisson", "series", **request)[0] == "#/data/events/0"
    answer = ask("gamma-poisson", "series", on_error="skip", **request)
    assert answer["posterior"]["params"]["shape"] == pytest.approx([2, 5, 5, 9.7])
    assert [mean is None for mean in answer["posterior"]["mean"]] == [True, False, True, False]
    assert [error["row"] for error in answer["row_errors"]] == [0, 2]
    request = {"prior": GAMMA, "data": {"events": [None, 3, -1, 50], "exposure": 1}, "changes": {"probability": 0.1}}
    answer = ask("gamma-poisson", "series", on_error="skip", **request)
    assert [(each["first"], each["last"]) for each in answer["segments"]] == [(1, 1), (3, 3)]
    assert answer["change_probability"] == [None, None, None, pytest.approx(1, abs=1e-3)]


@step_families
def test_changes_agree_with_enumerating_every_partition(name, monkeypatch):
    monkeypatch.setattr(partitions, "BLOCK", 2)  # so that five steps cross blocks, and leave the last one short
    model, rng = MODELS[name], np.random.default_rng(len(name))
    order = rng.permutation(6)
    values = {key: [value[i] for i in order] if isinstance(value, list) else value for key, value in model.data.items()}
    edges = [0, 1, 3, 4, 5, 6]
    rows = [ask(name, prior=model.prior, data=part_of(values, slice(*ends)))["data"] for ends in pairwise(edges)]
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    for prior, quantity in zip(priors_of(name), (FAMILIES[name].quantities[-1], None), strict=False):

        @cache
        def segment(first, stop, prior=prior, quantity=quantity):
            data = part_of(values, slice(edges[first], edges[stop]))
            return ask(name, prior=prior, data=data, quantity=quantity, include=["evidence"])

        cuts = np.array(list(product([0, 1], repeat=4)))
        parts = [list(pairwise([0, *(np.flatnonzero(cut) + 1).tolist(), 5])) for cut in cuts]
        logs = [sum(segment(*ends)["log_marginal_likelihood"] for ends in part) for part in parts]
        weights = special.softmax(logs + cuts.sum(axis=1) * np.log(0.4 / 0.6))
        held = [[segment(*ends)["posterior"] for ends in part for _ in range(*ends)] for part in parts]
        mean, sd = (np.array([[step[key] for step in steps] for steps in held], float) for key in ("mean", "sd"))

        answer = ask(name, "series", prior=prior, data=columns, quantity=quantity, changes={"probability": 0.4})
        assert answer["change_probability"] == [None, *map(pytest.approx, weights @ cuts)]
        assert list(answer["posterior"]) == ["mean", "sd"]
        got_mean, got_sd = (np.array(column, float) for column in answer["posterior"].values())
        np.testing.assert_allclose(got_mean, weights @ mean, rtol=1e-9)
        np.testing.assert_allclose(got_sd**2, weights @ (sd**2 + (mean - weights @ mean) ** 2), rtol=1e-9)
        found = [(each["first"], each["last"] + 1) for each in answer["segments"]]
        assert weights[parts.index(found)] == pytest.approx(weights.max())
        for got, ends in zip(answer["segments"], found, strict=True):
            assert leaves(got["posterior"]) == close_to(leaves(segment(*ends)["posterior"]), rel=1e-9)


@pytest.mark.parametrize("scale", [1, 1e10])
def test_long_changes_agree_with_unpruned_sums_in_high_precision(scale):
    rates = np.repeat([5, 40, 8, 11], [30, 25, 35, 20])
    events = np.random.default_rng(2).poisson(rates * scale).tolist()
    request = {"prior": {"shape": 1, "rate": 0.1}, "data": {"events": events, "exposure": scale}}
    answer = ask("gamma-poisson", "series", changes={"probability": 0.05}, **request)
    n, totals = len(events), np.cumsum([0, *events]).tolist()
    with mpmath.workdps(40):
        beliefs = {
            (i, j): (mpmath.mpf(1 + totals[j] - totals[i]), mpmath.mpf(0.1) + (j - i) * mpmath.mpf(scale))
            for j in range(n + 1)
            for i in range(j)
        }
        weight = {ends: mpmath.gamma(a) / b**a * 0.1 / 19 for ends, (a, b) in beliefs.items()}
        forward, backward = {0: 1}, {n: 1}
        for j in range(1, n + 1):
            forward[j] = sum(forward[i] * weight[i, j] for i in range(j))
            backward[n - j] = sum(weight[n - j, k] * backward[k] for k in range(n - j + 1, n + 1))
        expected = [float(forward[t] * backward[t] / forward[n]) for t in range(1, n)]
        assert answer["change_probability"][1:] == pytest.approx(expected, rel=1e-8, abs=0)
        for t in (0, 31, 64, 109):
            held = [
                (forward[i] * weight[i, j] * backward[j] / forward[n], *beliefs[i, j]) for i, j in weight if i <= t < j
            ]
            mean = sum(w * a / b for w, a, b in held)
            sd = mpmath.sqrt(sum(w * (a / b**2 + (a / b - mean) ** 2) for w, a, b in held))
            assert answer["posterior"]["mean"][t] == pytest.approx(float(mean), rel=1e-10)
            assert answer["posterior"]["sd"][t] == pytest.approx(float(sd), rel=1e-8)


@pytest.mark.parametrize("lengths", [[70, 60], [2, 3] * 20], ids=["long segments", "many changes in a block"])
def test_normal_changes_agree_with_a_plain_recursion_over_the_predictive_densities(lengths):
    rng = np.random.default_rng(3)
    values = rng.normal(np.repeat(rng.normal(20, 10, len(lengths)), lengths))
    n, (mu, kappa, shape, scale) = values.size, (prior := {"mu": 20, "kappa": 0.01, "shape": 4, "scale": 4}).values()
    answer = ask("normal", "series", prior=prior, data={"n": 1, "mean": values.tolist()}, changes={"probability": 0.2})
    weight = np.full((n + 1, n + 1), -np.inf)  # of values[i:j], in logs
    for i in range(n):
        gaps, seen = values[i:] - mu, np.arange(n - i)
        sums, squares, k, a = gaps.cumsum() - gaps, (gaps**2).cumsum() - gaps**2, kappa + seen, shape + seen / 2
        spread = np.sqrt((scale + (squares - sums**2 / k) / 2) / a * (1 + 1 / k))
        weight[i, i + 1 :] = stats.t.logpdf(gaps, 2 * a, sums / k, spread).cumsum() + np.log(0.2 / 0.8)
    forward, backward, best = np.zeros((3, n + 1))
    for j in range(1, n + 1):
        forward[j], best[j] = np.logaddexp.reduce(forward + weight[:, j]), np.max(best + weight[:, j])
        backward[n - j] = np.logaddexp.reduce(weight[n - j] + backward)
    np.testing.assert_allclose(answer["change_probability"][1:], np.exp(forward + backward - forward[n])[1:n], 1e-10)
    assert sum(weight[each["first"], each["last"] + 1] for each in answer["segments"]) == pytest.approx(best[n])


CHANGES = {"changes": {"probability": 0.1}}


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        (CHANGES | {"forget": FORGET}, "/changes"),
        (CHANGES | {"prior": {"name": "jeffreys"}}, "/prior"),
        (CHANGES | {"draws": {"n": 1, "seed": 1}}, "/draws"),
        (CHANGES | {"thresholds": [[1] * 5]}, "/thresholds/0"),
        (CHANGES | {"data": {"events": [1] * 5001, "exposure": 1}}, "/changes"),
        (CHANGES | {"data": {"events": [], "exposure": 1}}, "/changes"),
        ({"changes": {"probability": 1}}, "/changes/probability"),
        ({"forget": {"keep": 0.9}}, "/forget/toward"),
        ({"forget": FORGET | {"keep": 90}}, "/forget/keep"),
        ({"forget": FORGET, "prior": mixture((1, GAMMA), (1, GAMMA))}, "/forget"),
        ({"forget": FORGET | {"toward": mixture((1, GAMMA), (1, GAMMA))}}, "/forget/toward"),
        ({"prior": {"shape": [1] * 5, "rate": 1}}, "/prior/shape"),
        ({"ids": ["a"]}, "/ids"),
    ],
)
def test_bad_series(change, pointer):
    assert refused("gamma-poisson", "series", **COUNTS | change)[0] == f"#{pointer}"


def test_csv_numbers_the_segments():
    request = CHANGES | {"prior": GAMMA, "data": {"events": [1, 2, 30], "exposure": 1}}
    rows = list(
        csv.DictReader(send("gamma-poisson", "series", request, "csv").content.decode("utf-8-sig").splitlines())
    )
    assert [float(row["segment"]) for row in rows] == [1, 1, 2]
    assert (rows[0]["change_probability"], float(rows[2]["change_probability"]) > 0.99) == ("", True)


@pytest.mark.parametrize(
    ("change", "shown"), [({}, "Posterior mean after each step"), (CHANGES, "Probability of a change")]
)
def test_the_picture_names_the_steps_and_marks_the_surprises(change, shown):
    request = COUNTS | change | {"ids": ["Mon", "Tue", "Wed", "Thu", "Fri"]}
    picture = send("gamma-poisson", "series/plot", request, "svg").text
    assert picture.index("Mon") < picture.index("Thu") < picture.index("Fri")
    assert all(text in picture for text in (shown, "Surprise below 0.02", "Each step"))


def test_a_file_feeds_a_series():
    text = "Faults,Hours\n" + "".join(f"{count},1.5\n" for count in COUNTS["data"]["events"])
    form = {"prior": GAMMA, "columns": {"values": "Faults", "exposures": "Hours"}, "thresholds": [3]}
    for options in ({}, {"forget": FORGET, "level": 0.5}, CHANGES):
        expected = ask("gamma-poisson", "series", thresholds=[3], **COUNTS, **options)
        answer = upload("gamma-poisson", text, series=options, **form).json()
        assert {name: answer[name] for name in expected} == expected | {
            "ids": answer["ids"],
            "warnings": answer["warnings"],
        }
    assert "Probability of a change" in upload("gamma-poisson", text, "svg", series=CHANGES, **form).text
    assert "change_probability" in upload("gamma-poisson", text, "csv", series=CHANGES, **form).text
    for change, pointer in [
        ({"series": CHANGES | {"forget": FORGET}}, "#/series/changes"),
        ({"series": {}, "compare": {}}, "#/series"),
        ({"series": {}, "prior": {"name": "empirical"}}, "#/prior/name"),
        ({"series": {}, "prior": GAMMA | {"shape": [1] * 5}}, "#/prior/shape"),
    ]:
        assert error_of(upload("gamma-poisson", text, **form | change))[0] == pointer


def test_steps_that_a_nearly_improper_prior_decides_are_named():
    data = {"events": [0, 0, 2, 0], "exposure": 1}
    warnings = ask("gamma-poisson", "series", prior={"shape": 0.001, "rate": 0.001}, data=data)["warnings"]
    messages = {warning["code"]: warning["message"] for warning in warnings}
    assert messages["prior-decides"].startswith("In 2 of 4 steps (step 1, step 2) ")
    assert "prior-decides" not in codes(ask("gamma-poisson", "series", prior={"shape": 1, "rate": 1}, data=data))


def test_a_nearly_improper_prior_hides_a_change_and_is_warned_of():
    request = {"data": {"events": [5] * 10 + [11] * 10, "exposure": 1}, "changes": {"probability": 0.02}}
    vague, spanning = (
        ask("gamma-poisson", "series", prior=prior, **request)
        for prior in ({"shape": 0.001, "rate": 0.001}, {"shape": 2, "rate": 0.25})
    )
    assert (len(vague["segments"]), codes(vague)) == (1, {"prior-decides"})
    assert (len(spanning["segments"]), codes(spanning)) == (2, set())


def test_a_series_that_stays_improper_is_told_what_it_lacks():
    data = {"events": [0, 0], "total_time": [5, 7]}
    (warning,) = ask("gamma-exponential", "series", prior={"name": "jeffreys"}, data=data)["warnings"]
    assert (warning["code"], "`uniform`" in warning["message"]) == ("improper-steps", True)
    assert not codes(ask("gamma-exponential", "series", prior={"name": "uniform"}, data=data))


@step_families
def test_raw_values_are_one_for_each_step(name):
    model = MODELS[name]
    _, summaries = summaries_of(name, *(slice(row, row + 1) for row in range(6)))
    raw, summed = (ask(name, "series", prior=model.prior, data=data) for data in (model.data, summaries))
    assert raw["rows"] == 6
    assert leaves(raw) == close_to(leaves(summed), rel=1e-12)


@pytest.mark.parametrize(
    ("family", "data", "pointer"),
    [
        ("lognormal", {"values": [3, 4, 0, 5]}, "values/2"),
        ("gamma-poisson", {"values": [3, 4, 1], "exposures": [1, 1, 0]}, "exposures/2"),
        ("gamma-exponential", {"values": [3, 4, 0]}, "values/2"),
        ("weibull-known-shape", {"values": [3, 4, 1e200], "known_shape": 2}, "values/2"),
        ("pareto-known-minimum", {"values": [3, 4, 1], "known_minimum": 2}, "values/2"),
    ],
)
def test_a_bad_raw_value_is_named_or_skipped(family, data, pointer):
    request = {"prior": {"name": "reference" if family == "lognormal" else "jeffreys"}, "data": data}
    assert refused(family, "series", **request)[0] == f"#/data/{pointer}"
    assert [error["row"] for error in ask(family, "series", on_error="skip", **request)["row_errors"]] == [2]


def test_the_picture_counts_steps_from_one():
    family = FAMILIES["gamma-poisson"]
    request = SERIES_PLOT.validate(family, {"prior": GAMMA, "data": {"values": [1] * 8 + [30] * 8}} | CHANGES)
    with np.errstate(all="ignore"):
        above, below = SERIES_PLOT.formats["png"](family, request).panels
    assert above.points[0].x[above.points[0].y.argmax()] == 9
    assert set(below.lines[0].x[below.lines[0].y > 0.9]) == {8.5, 9.5}
