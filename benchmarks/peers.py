"""The usual way to build each feature: a well-known library behind stock FastAPI."""

import io
import json

import fast_bocpd
import numpy as np
from bayesian_testing.experiments import BinaryDataTest
from conjugate.distributions import Beta
from conjugate.models import binomial_beta
from fastapi import FastAPI, Request, Response
from matplotlib.figure import Figure
from pydantic import BaseModel
from scipy import stats

app = FastAPI()


class Prior(BaseModel):
    alpha: float
    beta: float


class Data(BaseModel):
    successes: int
    trials: int


class Update(BaseModel):
    prior: Prior
    data: Data
    thresholds: list[float] = []


class Compare(BaseModel):
    prior: Prior
    groups: dict[str, dict[str, Data]]


def summarise(belief, thresholds):
    frozen, a, b = belief.dist, belief.alpha, belief.beta
    lower, median, upper = frozen.ppf([0.025, 0.5, 0.975]).tolist()
    mean, variance = map(float, frozen.stats())
    return {
        "params": {"alpha": a, "beta": b},
        "mean": mean,
        "median": median,
        "mode": (a - 1) / (a + b - 2),
        "variance": variance,
        "sd": variance**0.5,
        "interval": {"level": 0.95, "lower": lower, "upper": upper},
        "exceedance": [
            {"threshold": t, "above": float(frozen.sf(t)), "below": float(frozen.cdf(t))} for t in thresholds
        ],
    }


@app.get("/healthz")
@app.post("/empty")
async def empty():
    return {}


@app.post("/update")
async def update(request: Update):
    prior = Beta(request.prior.alpha, request.prior.beta)
    posterior = binomial_beta(n=request.data.trials, x=request.data.successes, prior=prior)
    return {"prior": summarise(prior, request.thresholds), "posterior": summarise(posterior, request.thresholds)}


@app.post("/batch")
async def batch(request: Request):
    body = json.loads(await request.body())
    trials, successes = np.array(body["data"]["trials"]), np.array(body["data"]["successes"])
    posterior = binomial_beta(n=trials, x=successes, prior=Beta(**body["prior"]))
    frozen = posterior.dist
    columns = {"alpha": posterior.alpha, "beta": posterior.beta, "mean": frozen.mean(), "sd": frozen.std()}
    columns |= {"lower": frozen.ppf(0.025), "upper": frozen.ppf(0.975), "above": frozen.sf(body["thresholds"][0])}
    return Response(
        json.dumps({name: column.tolist() for name, column in columns.items()}), media_type="application/json"
    )


@app.post("/changes/{family}")
async def changes(family: str, request: Request):
    """The online pass alone, with no limit on a run's length: no backward pass, partition or moments."""
    body = json.loads(await request.body())
    prior, data = body["prior"].values(), body["data"]
    if family == "beta-binomial":
        model, values = fast_bocpd.BinomialBeta(*prior, data["trials"]), data["successes"]
    elif family == "gamma-poisson":
        model, values = fast_bocpd.PoissonGamma(*prior), data["events"]
    else:
        model, values = fast_bocpd.GaussianNIG(*prior), data["mean"]
    detector = fast_bocpd.BOCPD(model, fast_bocpd.ConstantHazard(1 / body["changes"]["probability"]), len(values))
    return Response(json.dumps(detector.batch_update(np.array(values, float)).tolist()), media_type="application/json")


@app.post("/compare")
async def compare(request: Compare):
    test = BinaryDataTest()
    for name, group in request.groups.items():
        test.add_variant_data_agg(
            name, group["data"].trials, group["data"].successes, request.prior.alpha, request.prior.beta
        )
    return test.evaluate()


@app.post("/plot")
async def plot(request: Update):
    a, b, successes, failures = (
        request.prior.alpha,
        request.prior.beta,
        request.data.successes,
        request.data.trials - request.data.successes,
    )
    figure, x = Figure(figsize=(8, 5), dpi=100), np.linspace(0, 1, 400)
    axes = figure.subplots()
    for label, shapes in {
        "prior": (a, b),
        "likelihood": (successes + 1, failures + 1),
        "posterior": (a + successes, b + failures),
    }.items():
        axes.plot(x, stats.beta.pdf(x, *shapes), label=label)
    axes.set(xlabel="Probability", ylabel="Probability density")
    axes.legend(loc="upper right")
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return Response(file.getvalue(), media_type="image/png")
