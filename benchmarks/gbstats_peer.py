"""GrowthBook's statistics engine behind stock FastAPI. It needs older libraries, so it has its own environment."""

from fastapi import FastAPI
from gbstats.bayesian.tests import EffectBayesianABTest, EffectBayesianConfig
from gbstats.models.statistics import ProportionStatistic
from pydantic import BaseModel

app = FastAPI()


class Data(BaseModel):
    successes: int
    trials: int


class Compare(BaseModel):
    control: str
    groups: dict[str, dict[str, Data]]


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
