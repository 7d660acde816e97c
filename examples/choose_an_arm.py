"""Ship the best arm of an experiment once the expected cost of being wrong is small."""

import os

import httpx

TOLERABLE_LOSS = 0.0005  # in conversion rate
arms = {"A": (1000, 20_000), "B": (1060, 20_000), "C": (1150, 20_000)}
request = {
    "prior": {"name": "uniform"},
    "control": "A",
    "split": dict.fromkeys(arms, 1),
    "groups": {name: {"data": {"successes": orders, "trials": visitors}} for name, (orders, visitors) in arms.items()},
}
with httpx.Client(base_url=os.environ.get("API_URL", "http://127.0.0.1:8000")) as api:
    answer = api.post("/v1/beta-binomial/compare", json=request).raise_for_status().json()
groups = answer["groups"]
leader = min(groups, key=lambda name: groups[name]["expected_loss"])
# An arm with little traffic can lead on its prior alone, and a broken split biases every figure.
if warnings := answer["warnings"]:
    print(*(warning["message"] for warning in warnings), "do not ship", sep="\n")
else:
    print(f"ship {leader}" if groups[leader]["expected_loss"] < TOLERABLE_LOSS else "keep testing")
