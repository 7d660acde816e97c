"""Every operation of every family, over HTTP and through the library: `python -m benchmarks.wide [WORD]`."""

import sys
from functools import partial

from benchmarks import cases, experiments, series
from benchmarks.load import duration, table
from benchmarks.timing import over_http, through_library, varied
from conjugate_api.families import FAMILIES
from conjugate_api.operations.catalogue import OPERATIONS
from tests.calls import ROUTES
from tests.servers import serve


def all_cases():
    yield from cases.CASES.items()
    yield from experiments.CASES.items()
    for name, (route, request), _yardstick in series.contests():
        yield name.partition(" / ")[0], (route.removeprefix("/v1/"), request.copy)


def example(name, path):
    """An operation's first example. An update gets plain summary data and one threshold."""
    family = FAMILIES[name]
    body = next(iter(OPERATIONS[path].examples(family).values()))
    if path == "update":
        return {"prior": body["prior"], "data": next(iter(family.example_groups.values())), "thresholds": [0.1]}
    return body


def by_family(measure, name):
    def milliseconds(path):
        return f"{1e3 * measure(f'{name}/{path}', [example(name, path)], 0.1 if path == 'update' else 0.01):.3g}"

    return name, *(milliseconds(path) if (name, path) in ROUTES else "" for path in OPERATIONS)


def main(wanted=""):
    with serve(job_processes=1) as server:
        ways = {"HTTP": partial(over_http, server), "Library": through_library}
        if wanted in "families":
            for way, measure in ways.items():
                table([f"{way} (ms)", *OPERATIONS], (by_family(measure, name) for name in FAMILIES))
        chosen = ((name, route, varied(make)) for name, (route, make) in all_cases() if wanted in name)
        table(
            ["Request", *ways],
            ((name, *(duration(measure(*case, 0.05)) for measure in ways.values())) for name, *case in chosen),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
