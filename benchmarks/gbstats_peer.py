"""GrowthBook's statistics engine behind stock FastAPI. It needs older libraries, so it has its own environment."""

from fastapi import FastAPI
from gbstats.bayesian.tests import EffectBayesianABTest, EffectBayesianConfig
from gbstats.models.statistics import (
    ProportionStatistic,
    RatioStatistic,
    RegressionAdjustedStatistic,
    SampleMeanStatistic,
    compute_theta,
)
from pydantic import BaseModel

app = FastAPI()


class Data(BaseModel):
    successes: int
    trials: int


class Compare(BaseModel):
    control: str
    groups: dict[str, dict[str, Data]]


class Lifts(BaseModel):
    data: dict[str, list[float]]


@app.get("/healthz")
async def health():
    return {}


@app.post("/compare")
async def compare(request: Compare):
    """Each group's difference and lift, with their intervals and risks, by normal approximation."""
    arms = {
        name: ProportionStatistic(sum=group["data"].successes, n=group["data"].trials)
        for name, group in request.groups.items()
    }
    control = arms.pop(request.control)
    return {
        name: {
            kind: EffectBayesianABTest(control, arm, EffectBayesianConfig(difference_type=kind)).compute_result()
            for kind in ("absolute", "relative")
        }
        for name, arm in arms.items()
    }


def statistic(row, arm):
    """`arm` is what stands before that arm's fields."""
    if "trials" in row:
        return ProportionStatistic(sum=row[f"{arm}successes"], n=row[f"{arm}trials"])
    n = row[f"{arm}n"]

    def mean(name):
        return SampleMeanStatistic(n=n, sum=row[f"{arm}{name}"], sum_squares=row[f"{arm}{name}_squares"])

    if "denominator_sum" in row:
        return RatioStatistic(n, mean("sum"), mean("denominator_sum"), row[f"{arm}sum_products"])
    if "covariate_sum" in row:
        return RegressionAdjustedStatistic(n, mean("sum"), mean("covariate_sum"), row[f"{arm}sum_products"], 0)
    return mean("sum")


@app.post("/lifts")
async def lifts(request: Lifts):
    """Each row's lift, with its interval and its chance to win. gbstats has no way to take columns."""
    results = []
    for values in zip(*request.data.values(), strict=True):
        row = dict(zip(request.data, values, strict=True))
        control, treatment = statistic(row, "control_"), statistic(row, "")
        if "covariate_sum" in row:
            control.theta = treatment.theta = compute_theta(control, treatment)
        test = EffectBayesianABTest(control, treatment, EffectBayesianConfig(difference_type="relative"))
        result = test.compute_result()
        results.append({"expected": result.expected, "ci": result.ci, "chance_to_win": result.chance_to_win})
    return results
