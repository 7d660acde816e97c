"""Clients generated from the OpenAPI file, used against a live server."""

import os
import subprocess
import sys

from tests.servers import BIN, ROOT

SPEC = ROOT / "openapi/openapi.json"
PYTHON = """
import sys
from client import Client
from client.api.beta_binomial import beta_binomial_compare, beta_binomial_update
from client.models import (
    BetaBinomialCompareRequest, BetaBinomialData, BetaBinomialGroup,
    BetaBinomialCompareRequestGroups, BetaBinomialUpdateRequest, BetaPrior,
)

api, data, flat = Client(sys.argv[1]), BetaBinomialData(successes=1, trials=1), BetaPrior(alpha=1, beta=1)
first = beta_binomial_update.sync(client=api, body=BetaBinomialUpdateRequest(prior=flat, data=data))
second = beta_binomial_update.sync(client=api, body=BetaBinomialUpdateRequest(prior=first.posterior.params, data=data))
groups = BetaBinomialCompareRequestGroups()
groups["A"], groups["B"] = BetaBinomialGroup(prior=second.posterior.params), BetaBinomialGroup()
answer = beta_binomial_compare.sync(client=api, body=BetaBinomialCompareRequest(prior=flat, groups=groups))
print(f"{second.posterior.params.alpha:.0f} {answer.groups['A'].probability_best:.6f}")
"""
TYPESCRIPT = """
import createClient from "openapi-fetch";
import type { paths } from "./api.js";

const api = createClient<paths>({ baseUrl: "URL" });
const data = { successes: 1, trials: 1 }, flat = { alpha: 1, beta: 1 };
const first = await api.POST("/v1/beta-binomial/update", { body: { prior: flat, data } });
const second = await api.POST("/v1/beta-binomial/update", { body: { prior: first.data!.posterior.params, data } });
const prior = second.data!.posterior.params;
const answer = await api.POST("/v1/beta-binomial/compare", { body: { prior: flat, groups: { A: { prior }, B: {} } } });
console.log(prior.alpha, answer.data!.groups.A.probability_best.toFixed(6));
"""
EXPECTED = "3 0.750000\n"  # Beta(3, 1) beats a uniform with probability equal to its mean


def run(folder, *command):
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def test_python(server, tmp_path):
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    log = run(
        tmp_path,
        "openapi-python-client",
        "generate",
        "--path",
        SPEC,
        "--meta",
        "none",
        "--output-path",
        "client",
        "--config",
        "config.json",
    )
    assert "Unable" not in log
    assert run(tmp_path, sys.executable, "-c", PYTHON, server.url) == EXPECTED


def test_typescript(server, tmp_path, program):
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "main.ts").write_text(TYPESCRIPT.replace("URL", server.url))
    run(tmp_path, program("npm"), "install", "--no-audit", "openapi-typescript@7", "openapi-fetch@0.14", "typescript@5")
    run(tmp_path, "node_modules/.bin/openapi-typescript", SPEC, "-o", "api.ts")
    run(
        tmp_path,
        "node_modules/.bin/tsc",
        "--strict",
        "--skipLibCheck",
        "--module",
        "nodenext",
        "--target",
        "es2022",
        "main.ts",
    )
    assert run(tmp_path, program("node"), "main.js") == EXPECTED
