"""Thompson sampling among 10,000 items: one call a round learns from the clicks and picks what to show next."""

import os
import random

import httpx

ITEMS, SHOWN, VIEWS, ROUNDS = 10_000, 200, 200, 40
world = random.Random(1)
true_rates = [world.betavariate(2, 38) for _ in range(ITEMS)]  # what the bandit has to find out

prior = belief = {"alpha": 2, "beta": 38}
clicks, views = [0] * ITEMS, [0] * ITEMS
with httpx.Client(base_url=os.environ.get("API_URL", "http://127.0.0.1:8000")) as api:
    for seed in range(ROUNDS):
        request = {
            "prior": belief,
            "data": {"successes": clicks, "trials": views},
            "forget": {"keep": 0.99, "toward": prior},  # tastes change
            "draws": {"n": 1, "seed": seed},
            "summaries": False,
        }
        answer = api.post("/v1/beta-binomial/batch", json=request).raise_for_status().json()
        belief, draws = answer["posterior"]["params"], answer["draws"]["probability"]
        shown = sorted(range(ITEMS), key=draws.__getitem__)[-SHOWN:]

        clicks, views = [0] * ITEMS, [0] * ITEMS
        for item in shown:
            clicks[item], views[item] = sum(world.random() < true_rates[item] for _ in range(VIEWS)), VIEWS
        if seed in (0, ROUNDS - 1):
            print(f"round {seed + 1}: {sum(clicks) / sum(views):.0%} of views are clicked")
