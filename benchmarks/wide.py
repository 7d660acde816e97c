"""Every operation of every family, over HTTP and through the library: `python -m benchmarks.wide [WORD]`.

It times a small and a large request to every route ("small families", "large families"), and then the named cases.
"""

import sys
from functools import partial
from itertools import product

from benchmarks import cases, examples, experiments, series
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


def by_family(measure, request, name):
    def milliseconds(path):
        return f"{1e3 * measure(f'{name}/{path}', [request(name, path)], 0.1 if path == 'update' else 0.01):.3g}"

    return name, *(milliseconds(path) if (name, path) in ROUTES else "" for path in OPERATIONS)


def main(wanted=""):
    with serve(job_processes=1) as server:
        ways = {"HTTP": partial(over_http, server), "Library": through_library}
        for request, (way, measure) in product((examples.small, examples.large), ways.items()):
            if wanted in f"{request.__name__} families":
                rows = (by_family(measure, request, name) for name in FAMILIES)
                table([f"{way}, {request.__name__} (ms)", *OPERATIONS], rows)
        chosen = ((name, route, varied(make)) for name, (route, make) in all_cases() if wanted in name)
        table(
            ["Request", *ways],
            ((name, *(duration(measure(*case, 0.05)) for measure in ways.values())) for name, *case in chosen),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
