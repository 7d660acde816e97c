"""Every example, with fields swapped for extreme or wrong values, is answered or refused. FUZZ_EXAMPLES adds more."""

import copy
import io
import os
import random
import re
import zipfile

import pytest

from conjugate_api.families import FAMILIES
from tests.calls import ROUTES, send, upload
from tests.tables.test_table import ROWS, counts, workbook

ROUNDS = 2 * int(os.environ.get("FUZZ_EXAMPLES", "3"))
NUMBERS = [0, 1, 2, -1, 0.5, 1e-3, 1e-12, 1e-160, 5e-324, 1 - 1e-16, 1e9, 1e15, 1e160, 1.7e308, -1.7e308]
OTHERS = [None, "", "jeffreys", True, [], {}, [0], [1, 1], [[]], {"name": "jeffreys"}]
SCALED = {"alpha", "beta", "shape", "rate", "kappa", "n", "successes", "trials", "failures", "events", "exposure", "sd"}
EXTRAS = {
    "update": {
        "include": ["hdi", "evidence", "checks", "explanation", "curves"],
        "draws": {"n": 2, "seed": 0},
        "quantiles": [0.1],
    },
    "batch": {"on_error": "skip"},
}


def slots(tree):
    for key, value in list(tree.items() if isinstance(tree, dict) else enumerate(tree)):
        yield tree, key
        if isinstance(value, dict | list):
            yield from slots(value)


def mutated(example, rng):
    body = copy.deepcopy(example)
    for _ in range(rng.randint(1, 3)):
        holder, key = rng.choice(list(slots(body)))
        if type(holder[key]) in (int, float) and rng.random() < 0.9:
            holder[key] = rng.choice(NUMBERS)
        elif rng.random() < 0.5:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(rng.choice(OTHERS))
    return body


@pytest.mark.parametrize(("family", "path"), ROUTES)
def test_no_request_gives_a_500(family, path):
    operation, rng = ROUTES[family, path], random.Random(family + path)
    for _ in range(ROUNDS):
        example = rng.choice(list(operation.examples(FAMILIES[family]).values()))
        extras = {"level": 0.9, "thresholds": [0.5]} if "plan" not in path else {"true_value": 0.5}
        body = mutated(extras | EXTRAS.get(path, {}) | example, rng)
        output_format = rng.choice(list(operation.formats))
        if path == "table":
            text = re.sub(
                r"\d+",
                lambda found: str(rng.choice(NUMBERS)) if rng.random() < 0.1 else found[0],
                str(body.pop("text", "")),
            )
            response = upload(family, text, output_format, **body)
        else:
            response = send(family, path, body, output_format)
        assert response.status_code in (200, 422), body


def test_no_damage_inside_a_workbook_gives_a_500():
    rng = random.Random(0)
    with zipfile.ZipFile(io.BytesIO(workbook(ROWS))) as archive:
        parts = {
            name: archive.read(name) for name in archive.namelist() if name.startswith("xl/") and "theme" not in name
        }
    for _ in range(50 * ROUNDS):
        file, victim = io.BytesIO(), rng.choice(["xl/worksheets/sheet1.xml", *parts])
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in parts.items():
                start, end = rng.choice([found.span() for found in re.finditer(rb"\w+|<[^>]*>", content)])
                swap = rng.choice(
                    [b"", b"0", b"99999999999", b"A0", b"A9", b"ZZZZZZZ1", b"e", b"d", b"1e999", b"\xff", b"&#0;"]
                )
                archive.writestr(name, content[:start] + swap + content[end:] if name == victim else content)
        assert counts(file.getvalue()).status_code in (200, 422)


def rescaled(tree, rng):
    """Priors and data of another ordinary size. Whole numbers share one factor, so that their order holds."""
    factor = rng.randint(1, 30)

    def walk(value):
        if isinstance(value, dict):
            return {key: walk(item) if key in SCALED or isinstance(item, dict) else item for key, item in value.items()}
        if isinstance(value, list):
            return list(map(walk, value))
        return value * factor if type(value) is int else value * rng.uniform(0.5, 2) if type(value) is float else value

    return walk(tree)


@pytest.mark.parametrize(("family", "path"), [route for route in ROUTES if route[1] != "table"])
def test_ordinary_requests_are_answered(family, path):
    operation, rng = ROUTES[family, path], random.Random(family + path)
    for _ in range(ROUNDS // 2):
        example = rng.choice(list(operation.examples(FAMILIES[family]).values()))
        body = EXTRAS.get(path, {}) | {"level": rng.uniform(0.5, 0.999)} | rescaled(example, rng)
        if "plan" in path:  # other data could meet the rule already
            body = example
        response = send(family, path, body, rng.choice(list(operation.formats)))
        assert response.status_code == 200, (body, response.text)
