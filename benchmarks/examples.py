"""A small and a large request for any route, both made from the route's first example."""

import numpy as np

from conjugate_api.families import FAMILIES
from conjugate_api.operations.catalogue import OPERATIONS

ROWS, GROUPS, SIZES = 10_000, 20, list(range(50, 1001, 50))
BATCH_ROWS = 2_000  # the most that `revenue` takes


def _first_example(name, path):
    return next(iter(OPERATIONS[path].examples(FAMILIES[name]).values()))


def small(name, path):
    """An update gets plain summary data and one threshold."""
    body = _first_example(name, path)
    if path == "update":
        return {"prior": body["prior"], "data": next(iter(FAMILIES[name].example_groups.values())), "thresholds": [0.1]}
    return body


def _longer(data, rows=ROWS):
    """The same rows, over and over."""
    if isinstance(data, dict):
        return {name: each if name.startswith("known_") else _longer(each, rows) for name, each in data.items()}
    return np.resize(data, rows).tolist() if isinstance(data, list) else data


def large(name, path):
    """With many rows, groups or sizes. An update or a plot takes the family's example of raw data, if it has one."""
    body = _first_example(name, path)
    if "plan" in path:
        return body | {"sizes": SIZES}
    if "compare" in path:
        groups = list(body["groups"].values())
        return body | {"groups": body["groups"] | {str(i): groups[i % len(groups)] for i in range(len(groups), GROUPS)}}
    if path == "table":
        header, *lines = body["text"].splitlines()
        return body | {"text": "\n".join([header, *np.resize(lines, ROWS)])}
    if path in ("update", "plot"):
        raw = (each for each in FAMILIES[name].examples.values() if "values" in each.get("data", ()))
        body = next(raw, body)
        return {"prior": body["prior"], "data": _longer(body["data"])}
    data = _longer(body["data"], BATCH_ROWS if path == "batch" else ROWS)
    return {field: each for field, each in body.items() if field != "ids"} | {"data": data}
