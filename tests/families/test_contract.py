"""What must hold for every family."""

from functools import partial

import numpy as np
import pytest
from scipy import integrate, stats

from conjugate_api import families
from conjugate_api.operations.batch.request import takes_rows
from tests.calls import ask, close_to, leaves, mixture, refused, send, upload
from tests.families.models import MODELS, part_of, sample

# `lift` has no raw values for a model to be written of, and SciPy has no likelihood for a unit with
# two arms, so those families have tests of their own.
FAMILIES = {name: family for name, family in families.FAMILIES.items() if name != "lift" and "-ratio" not in name}
every_family = pytest.mark.parametrize("name", FAMILIES)
scalar_families = pytest.mark.parametrize(
    "name", [name for name, family in FAMILIES.items() if not family.several_parameters]
)
row_families = pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if takes_rows(family)])


def same(one, other, rel=1e-10):
    assert leaves(one) == close_to(leaves(other), rel=rel, abs=1e-13)


def update(name, **changes):
    return ask(name, **{"prior": MODELS[name].prior, "data": MODELS[name].data} | changes)


@every_family
def test_prior_times_likelihood_is_evidence_times_posterior(name):
    model, answer = MODELS[name], update(name, include=["evidence"])
    prior, posterior = model.belief(model.prior), model.belief(answer["posterior"]["params"])
    for point in sample(posterior, 4):
        joint = prior.logpdf(point) + model.log_likelihood(point, model.data).sum()
        assert joint - posterior.logpdf(point) == pytest.approx(answer["log_marginal_likelihood"], rel=1e-10)


@every_family
def test_two_updates_equal_one_and_their_evidence_adds_up(name):
    whole = update(name, include=["evidence"])
    first = update(name, data=part_of(MODELS[name].data, slice(2)), include=["evidence"])
    second = update(
        name, prior=first["posterior"]["params"], data=part_of(MODELS[name].data, slice(2, None)), include=["evidence"]
    )
    same(second["posterior"], whole["posterior"])
    assert first["log_marginal_likelihood"] + second["log_marginal_likelihood"] == pytest.approx(
        whole["log_marginal_likelihood"]
    )


@every_family
def test_a_posterior_comes_back_unchanged_without_observations(name):
    posterior = update(name)["posterior"]
    same(update(name, prior=posterior["params"], data=part_of(MODELS[name].data, slice(0)))["posterior"], posterior)
    extras = {"predict": {"x": {"b": 1}} if name == "linear-regression" else {}, "draws": {"n": 2, "seed": 0}}
    bare = ask(name, prior=posterior["params"], include=["evidence", "hdi", "checks", "explanation"], **extras)
    assert bare["posterior"]["params"] == posterior["params"]
    assert bare["log_marginal_likelihood"] == 0


@every_family
def test_half_weight_twice_is_full_weight(name):
    half = MODELS[name].data | {"weight": 0.5}
    first = update(name, data=half, include=["evidence"])
    same(update(name, prior=first["posterior"]["params"], data=half)["posterior"], update(name)["posterior"])
    assert first["log_marginal_likelihood"] is None


@every_family
def test_summaries_draws_and_predictions_follow_the_posterior(name):
    model, ps = MODELS[name], [0.2, 0.5, 0.8]
    predict = {"predict": {"thresholds": [0.5, 2.5]}} if model.new_value else {}
    answer = update(name, quantiles=ps, draws={"n": 4000, "seed": 7}, **predict)
    points = sample(model.belief(answer["posterior"]["params"]), 400)
    quantiles = np.array([[quantile["value"]] for quantile in answer["posterior"]["quantiles"]])
    assert (np.array([model.quantity(point) for point in points]) <= quantiles).mean(axis=1) == pytest.approx(
        ps, abs=0.08
    )
    for quantity, draws in answer["draws"].items():
        summary = update(name, quantity=quantity, level=0.6)["posterior"]
        inside = (np.array(draws) > summary["interval"]["lower"]) & (np.array(draws) < summary["interval"]["upper"])
        assert inside.mean() == pytest.approx(0.6, abs=0.03)
        assert summary["mean"] is None or np.mean(draws) == pytest.approx(summary["mean"], abs=0.07 * summary["sd"])
    if model.new_value:
        tails = np.array([model.new_value(point).sf([0.5, 2.5]) for point in points])
        got = [tail["above"] for tail in answer["predictive"]["exceedance"]]
        assert (abs(tails.mean(axis=0) - got) <= 4 * stats.sem(tails) + 1e-12).all()


@scalar_families
def test_a_mixture_is_weighted_by_evidence_and_predicts_as_its_integral(name):
    model = MODELS[name]
    other = {key: value * 1.7 for key, value in model.prior.items()}
    prior = mixture((1, model.prior), (3, other))
    answer = update(
        name,
        prior=prior,
        include=["evidence", "hdi"],
        predict={"thresholds": [2.5], "quantiles": [0.7]},
        alternative_priors={"other": other},
    )
    evidence = np.exp(
        [update(name, prior=each, include=["evidence"])["log_marginal_likelihood"] for each in (model.prior, other)]
    )
    parts, weights = answer["posterior"]["params"]["mixture"], evidence * [0.25, 0.75]
    assert [part["weight"] for part in parts] == pytest.approx(weights / weights.sum(), rel=1e-10)
    assert answer["log_marginal_likelihood"] == pytest.approx(np.log(weights.sum()), rel=1e-10)
    assert answer["sensitivity"]["other"]["log_bayes_factor"] == pytest.approx(
        np.log(evidence[1] / weights.sum()), abs=1e-10
    )
    assert ask(name, prior=answer["posterior"]["params"])["posterior"]["params"] == answer["posterior"]["params"]

    def survival(x):
        def given(p, belief):
            return model.new_value(belief.ppf(p)).sf(x)

        given_each = [partial(given, belief=model.belief(part["prior"])) for part in parts]
        return weights @ [integrate.tanhsinh(each, 0, 1).integral for each in given_each] / weights.sum()

    predictive = answer["predictive"]
    assert predictive["exceedance"][0]["above"] == pytest.approx(survival(2.5), rel=1e-7)
    quantile = predictive["quantiles"][0]["value"]
    if "probabilities" in predictive:
        assert survival(quantile) <= 0.3 < survival(quantile - 1)
    else:
        assert survival(quantile) == pytest.approx(0.3, rel=1e-6)


@row_families
def test_a_summary_equals_its_raw_values(name):
    raw = update(name, include=["evidence"])
    same(update(name, data=raw["data"])["posterior"], raw["posterior"])


@row_families
def test_each_batch_row_equals_an_update(name):
    model, family = MODELS[name], FAMILIES[name]
    summaries = [update(name, data=part_of(model.data, slice(n)))["data"] for n in (6, 0, 1, 3)]
    columns = {key: [summary[key] for summary in summaries] for key in summaries[0]}
    other = {key: value * 1.7 for key, value in model.prior.items()} if not family.several_parameters else None
    for prior in [model.prior] + ([mixture((1, model.prior), (2, other))] if other else []):
        for quantity in family.quantities:
            asked = {"prior": prior, "quantity": quantity, "thresholds": [0.9]}
            batch = ask(name, "batch", data=columns, **asked)["posterior"]
            for row, summary in enumerate(summaries):
                single = leaves(ask(name, data=summary, **asked)["posterior"])
                got = {
                    path.removesuffix(f"/{row}"): value
                    for path, value in leaves(batch).items()
                    if path.endswith(f"/{row}")
                }
                assert len(got) >= 7
                assert got == close_to({path: single[path] for path in got}, rel=1e-10)
        same(ask(name, "batch", prior=batch["params"])["posterior"]["params"], batch["params"])


@row_families
def test_a_table_pools_raw_rows_and_summary_rows_alike(name):
    model, whole = MODELS[name], update(name)["posterior"]
    constants = {key: value for key, value in model.data.items() if key.startswith("known")}
    halves = [update(name, data=part_of(model.data, rows))["data"] for rows in (slice(2), slice(2, None))]
    for columns in (model.data, {key: [half[key] for half in halves] for key in halves[0]}):
        columns = {key: value for key, value in columns.items() if key not in constants}
        lines = [["site", *columns], *(["pond", *row] for row in zip(*columns.values(), strict=True))]
        text = "\n".join(",".join(map(str, line)) for line in lines)
        answer = upload(
            name, text, prior=model.prior, columns={key: key for key in columns}, constants=constants, group_by="site"
        ).json()
        assert answer["posterior"]["interval"]["upper"] == pytest.approx([whole["interval"]["upper"]], rel=1e-10)


@every_family
def test_every_quantity_can_be_compared_and_drawn(name):
    model = MODELS[name]
    groups = {"all": {"data": model.data}, "some": {"data": part_of(model.data, slice(3))}}
    draws = [
        update(name, data=group["data"], draws={"n": 20_000, "seed": seed})["draws"]
        for seed, group in enumerate(groups.values())
    ]
    for quantity in draws[0]:
        answer = ask(name, "compare", prior=model.prior, groups=groups, quantity=quantity, control="some")["groups"][
            "all"
        ]
        gaps = np.subtract(draws[0][quantity], draws[1][quantity])
        assert answer["probability_best"] == pytest.approx((gaps > 0).mean(), abs=0.015)
        assert answer["probability_best"] == pytest.approx(answer["versus_control"]["probability_better"], abs=1e-9)
        assert (gaps < answer["versus_control"]["difference"]["interval"]["upper"]).mean() == pytest.approx(
            0.975, abs=0.005
        )
        if answer["expected_loss"] is not None:
            assert answer["expected_loss"] == pytest.approx(np.maximum(-gaps, 0).mean(), rel=0.08)
        assert (
            send(name, "plot", {"prior": model.prior, "data": model.data, "quantity": quantity}, "png").status_code
            == 200
        )


@every_family
def test_an_empty_prior_is_told_its_forms(name):
    pointer, detail = refused(name, prior={})
    assert pointer == "#/prior"
    assert FAMILIES[name].prior_form.forms[0][0] in detail
