"""Data too large to send: reduce them where they live, and send one batch. SQLite stands in for the warehouse."""

import contextlib
import os
import sqlite3

import httpx

SUMMARY = """
SELECT ad, COALESCE(SUM(CAST(clicked AS INTEGER)), 0) AS successes, COUNT(clicked) AS trials
FROM impressions GROUP BY ad ORDER BY ad
"""

with contextlib.closing(sqlite3.connect(":memory:")) as warehouse:
    warehouse.execute("CREATE TABLE impressions (ad TEXT, clicked INTEGER)")
    made_up = ((f"ad-{row % 4}", row // 4 % (10 + 10 * (row % 4)) == 0) for row in range(120_000))
    warehouse.executemany("INSERT INTO impressions VALUES (?, ?)", made_up)
    ads, successes, trials = zip(*warehouse.execute(SUMMARY), strict=True)

request = {"prior": {"name": "empirical"}, "data": {"successes": successes, "trials": trials}, "ids": ads}
with httpx.Client(base_url=os.environ.get("API_URL", "http://127.0.0.1:8000"), timeout=60) as api:
    answer = api.post("/v1/beta-binomial/batch", json=request).raise_for_status().json()
for ad, rate in zip(answer["ids"], answer["posterior"]["mean"], strict=True):
    print(f"{ad}: {rate:.1%}")
