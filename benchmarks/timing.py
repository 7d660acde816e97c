"""How long a case takes, over HTTP and through the library."""

import itertools
import json
import time
from functools import partial
from statistics import median

import httpx

import conjugate_api
from benchmarks.load import encode, seconds_each

SLOW = 0.3  # seconds; a slower request is timed once, to keep the whole run to minutes


def request_to(route, body):
    if "/table" not in route and route != "columns":
        return encode(f"/v1/{route}", body)
    fields = {
        name: ("f" if name == "file" else None, value if isinstance(value, str | bytes) else json.dumps(value))
        for name, value in body.items()
    }
    form = httpx.Request("POST", "http://localhost", files=fields)
    return encode(f"/v1/{route}", form.read(), form.headers["content-type"])


def varied(make):
    """Up to 200 different requests, and fewer if they are large."""
    first = make()
    return [first, *(make() for _ in range(min(200, 200_000 // len(repr(first)))))]


def over_http(server, route, bodies, seconds=0.1):
    requests = itertools.cycle([request_to(route, body) for body in bodies])
    return _typical(partial(seconds_each, server, requests), seconds)


def through_library(route, bodies, seconds=0.1):
    function, requests = library_function(route), itertools.cycle(bodies)

    def mean_time(least):
        started, done = time.perf_counter(), 0
        while not done or time.perf_counter() - started < least:
            function(**next(requests))
            done += 1
        return (time.perf_counter() - started) / done

    return _typical(mean_time, seconds)


def library_function(route):
    if route == "columns":
        return conjugate_api.columns
    path, _, output_format = route.partition("?format=")
    family, *operation = path.split("/")
    options = {"format": output_format} if output_format else {}
    return partial(getattr(conjugate_api, "_".join(operation)), family, **options)


def _typical(mean_time, seconds):
    """The median of three rounds, after a warm-up. `mean_time(0)` times one request."""
    _warm_up, once = mean_time(0), mean_time(0)
    return once if once > SLOW else median(mean_time(seconds if once < seconds else 0) for _ in range(3))
