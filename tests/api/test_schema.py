"""Schemathesis against the server's own OpenAPI document. FUZZ_EXAMPLES makes the run longer."""

import os
import subprocess

import pytest

from tests.servers import BIN

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.parametrize("half", ["--include-path-regex", "--exclude-path-regex"])
def test_no_request_gives_a_500_and_every_answer_matches_its_schema(server, tmp_path, half):
    options = [
        "--url",
        server.url,
        "--checks",
        CHECKS,
        "--phases",
        "examples,fuzzing",
        "--seed",
        "1",
        "--suppress-health-check",
        "all",
    ]
    options += [
        "--max-examples",
        os.environ.get("FUZZ_EXAMPLES", "3"),
        "--generation-database",
        "none",
        "--request-timeout",
        "70",
        half,
        "normal",
    ]
    result = subprocess.run(
        [BIN / "schemathesis", "run", f"{server.url}/openapi.json", *options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-6000:]
