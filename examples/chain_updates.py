"""Track a conversion rate day by day. Only `posterior.params` is kept between days."""

import os

import httpx

belief = {"mean": 0.05, "sample_size": 20}
with httpx.Client(base_url=os.environ.get("API_URL", "http://127.0.0.1:8000")) as api:
    for day, (orders, visitors) in enumerate([(14, 310), (22, 402), (17, 288)], 1):
        request = {"prior": belief, "data": {"successes": orders, "trials": visitors}}
        posterior = api.post("/v1/beta-binomial/update", json=request).raise_for_status().json()["posterior"]
        belief = posterior["params"]
        print("day {}: {lower:.2%} to {upper:.2%}".format(day, **posterior["interval"]))
print(belief)
