"""Clients generated from a live server's whole document. Each program in clients/ makes the same five requests."""

import json
import os
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from tests.servers import BIN

pytestmark = pytest.mark.builds
PROGRAMS = Path(__file__).parent / "clients"
GENERATOR = str(files("openapi_generator_cli") / "openapi-generator.jar")
QUICK_START = "-XX:TieredStopAtLevel=1"


@pytest.fixture
def run(server, tmp_path):
    """Runs a command beside the programs and openapi.json."""
    shutil.copytree(PROGRAMS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "openapi.json").write_bytes(server.client.get("/openapi.json").raise_for_status().content)
    (temporary := tmp_path / "temporary").mkdir()
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "TMPDIR": str(temporary), "GOPROXY": "off"}

    def command(*words):
        result = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
        return result.stdout + result.stderr

    return command


@pytest.fixture(scope="module")
def expected(server):
    """Numbers that 32 bits cannot hold, to their last digit."""

    def post(path, **body):
        return server.client.post(f"/v1/beta-binomial/{path}", json=body).raise_for_status()

    flat, data = {"alpha": 1, "beta": 1}, {"successes": 123456769, "trials": 5000000001}
    chained = {"prior": {"alpha": 123456770, "beta": 4876543233}, "data": data, "thresholds": [0.024715]}
    second = post("update", **chained).json()["posterior"]
    tail = second["exceedance"][0]["above"]
    assert 0 < tail < 1e-46
    groups = post("compare", prior=flat, groups={"A": {"prior": second["params"]}, "B": {}}).json()["groups"]
    best, size = groups["A"]["probability_best"], len(post("plot", **chained).content)
    return [123456770, 9753086465, tail, best, 123456770 / 5000000003, size]


def numbers(output):
    return list(map(float, output.split()))


def generate(run, java, *options):
    only_code = (
        "--global-property=apis,models,supportingFiles,apiDocs=false,modelDocs=false,apiTests=false,modelTests=false"
    )
    run(java, QUICK_START, "-jar", GENERATOR, "generate", "-i", "openapi.json", "-o", "client", only_code, *options)


def test_python(server, run, expected, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"post_hooks": []}))
    options = "--path", "openapi.json", "--meta", "none", "--output-path", "client", "--config", "config.json"
    assert "WARNING" not in run("openapi-python-client", "generate", *options)
    assert numbers(run(sys.executable, "main.py", server.url)) == expected


def test_typescript(server, run, expected, tmp_path, program):
    (tmp_path / "package.json").write_text(json.dumps({"type": "module"}))
    run(program("npm"), "install", "--no-audit", "openapi-typescript@7", "openapi-fetch@0.14", "typescript@5")
    run("node_modules/.bin/openapi-typescript", "openapi.json", "-o", "api.ts")
    run("node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "main.ts")
    assert numbers(run(program("node"), "main.js", server.url)) == expected


def test_go(server, run, expected, program):
    go = program("go")
    generate(run, program("java"), "-g", "go", "-p", "withGoMod=false")
    run(go, "mod", "init", "example.com/conjugate")
    assert numbers(run(go, "run", "main.go", server.url)) == expected


def test_java(server, run, expected, tmp_path, program):
    """The `native` library calls through Java's own HttpClient, which offers HTTP/2 with each request."""
    java, javac = program("java"), program("javac")
    # The generator's jar holds Jackson and the other libraries that its client needs, apart from these two.
    jars = [Path(f"/usr/share/java/{name}.jar") for name in ("httpmime", "geronimo-annotation-1.3-spec")]
    if not all(jar.exists() for jar in jars) and not os.environ.get("REQUIRE_PROGRAMS"):
        pytest.skip("libhttpmime-java or libgeronimo-annotation-1.3-spec-java is not installed")
    generate(run, java, "-g", "java", "--library", "native", "-p", "openApiNullable=false")
    class_path = os.pathsep.join([GENERATOR, *map(str, jars), "classes"])
    sources = (tmp_path / "client/src/main").rglob("*.java")
    run(javac, f"-J{QUICK_START}", "-proc:none", "-cp", class_path, "-d", "classes", "Main.java", *sources)
    output = run(java, QUICK_START, f"-Djava.io.tmpdir={tmp_path}", "-cp", class_path, "Main", server.url)
    assert numbers(output) == expected
