"""Every operation of every family, over HTTP and through the library: `python -m benchmarks.wide [WORD ...]`.

It times a small and a large request to every route ("small families", "large families"), and then the named cases.
With words, it runs only the cases whose name holds one, and the sets that they name, such as `analyses`.
"""

import sys
from functools import partial
from itertools import product

from benchmarks import analyses, cases, examples, experiments, series
from benchmarks.load import duration, table
from benchmarks.timing import over_http, through_library, varied
from conjugate_api.families import FAMILIES
from conjugate_api.operations.catalogue import OPERATIONS
from tests.calls import ROUTES
from tests.servers import serve


def named_cases():
    """Each is its set, its name, its route, and a function that makes a request."""
    sets = {
        "core": cases.CASES,
        "experiments": experiments.CASES,
        "analyses": analyses.CASES | analyses.FRAME_CASES,
        "yardsticks": {
            name.partition(" / ")[0]: (route.removeprefix("/v1/"), request.copy)
            for name, (route, request), _yardstick in series.contests()
        },
    }
    return ((label, name, *case) for label, each in sets.items() for name, case in each.items())


def by_case(server, name, route, make):
    if name in analyses.FRAME_CASES:
        return name, "", duration(through_library(route, [make()], 0.05))
    bodies = varied(make)
    return name, duration(over_http(server, route, bodies, 0.05)), duration(through_library(route, bodies, 0.05))


def by_family(measure, request, name):
    def milliseconds(path):
        return f"{1e3 * measure(f'{name}/{path}', [request(name, path)], 0.1 if path == 'update' else 0.01):.3g}"

    return name, *(milliseconds(path) if (name, path) in ROUTES else "" for path in OPERATIONS)


def main(*words):
    def is_wanted(name):
        return not words or any(word in name for word in words)

    with serve(job_processes=1) as server:
        ways = {"HTTP": partial(over_http, server), "Library": through_library}
        for request, (way, measure) in product((examples.small, examples.large), ways.items()):
            if is_wanted(f"{request.__name__} families"):
                rows = (by_family(measure, request, name) for name in FAMILIES)
                table([f"{way}, {request.__name__} (ms)", *OPERATIONS], rows)
        chosen = (case for label, *case in named_cases() if label in words or is_wanted(case[0]))
        table(["Request", *ways], (by_case(server, *case) for case in chosen))


if __name__ == "__main__":
    main(*sys.argv[1:])
