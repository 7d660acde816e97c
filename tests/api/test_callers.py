"""Ordinary awkward callers, on loopback. None may cost another caller its answer, or the server its bounds."""

import contextlib
import fcntl
import gzip
import json
import os
import select
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from conjugate_api.api.logs import MOST_WAITING
from tests.servers import SLOW_PLAN, serve, wait_until

V1 = "/v1/beta-binomial"
SMALL = {"prior": {"alpha": 1, "beta": 1}, "data": {"successes": 1, "trials": 2}}
ARMS = {"prior": SMALL["prior"], "groups": {"A": {}, "B": {"data": SMALL["data"]}}, "control": "A"}
MIB = 2**20


def draws(count):
    """About 20 bytes of answer for each."""
    return SMALL | {"draws": {"n": count, "seed": 1}}


def status_of(connection):
    return int(connection.recv(4096)[9:12])


@pytest.fixture
def stack():
    with contextlib.ExitStack() as opened:
        yield opened


@pytest.fixture(scope="module")
def small_server():
    """Holds 32 MiB of bodies, and as much of answers."""
    with serve(max_body="8MiB", job_processes=1) as started:
        assert started.client.post(f"{V1}/plot", json=SMALL).status_code == 200
        yield started


def test_an_offer_of_http2_keeps_its_body_and_is_not_logged(server, program):
    command = [program("curl"), "-s", "--noproxy", "*", "--http2", "-H", "x-request-id: h2c", "-d", json.dumps(SMALL)]
    answer = json.loads(subprocess.check_output([*command, f"{server.url}{V1}/update"]))
    assert answer["posterior"]["params"] == {"alpha": 2, "beta": 2}
    wait_until(lambda: any(line.get("request_id") == "h2c" for line in server.lines()))
    assert not [line for line in server.lines() if "pgrade" in line["message"] or "WebSocket" in line["message"]]


@pytest.mark.parametrize(("path", "body"), [("plot", SMALL), ("compare", ARMS), ("plan", SLOW_PLAN | {"max_size": 20})])
def test_a_hundred_light_jobs_at_once_are_all_answered(small_server, stack, path, body):
    (process,) = small_server.job_processes()
    process.suspend()  # so that all of them wait at once, on any machine
    callers = [stack.enter_context(small_server.post_without_reading(f"{V1}/{path}", body)) for _ in range(100)]
    assert small_server.client.post(f"{V1}/update", json=SMALL).status_code == 200
    process.resume()
    assert list(map(status_of, callers)) == [200] * 100


def test_heavy_jobs_fill_the_queue_and_leave_it_with_their_callers(small_server, stack):
    before = len(small_server.statuses("plan"))
    callers = [stack.enter_context(small_server.post_without_reading(f"{V1}/plan", SLOW_PLAN)) for _ in range(34)]
    assert status_of(select.select(callers, [], [], 30)[0][0]) == 503  # one runs, and 32 wait
    (running_one,) = small_server.job_processes()
    stack.close()
    wait_until(lambda: 499 in (statuses := small_server.statuses("plan")[before:]) and statuses.count(499) == 33)
    wait_until(lambda: running_one not in small_server.job_processes())
    assert small_server.client.post(f"{V1}/plot", json=SMALL).status_code == 200


@pytest.mark.parametrize("sent", [0, 8 * MIB - 1])
def test_stalled_senders_take_no_ones_place(small_server, stack, sent):
    stalled = [
        stack.enter_context(small_server.post_without_reading(f"{V1}/update", b" " * sent, 8 * MIB)) for _ in range(4)
    ]
    assert small_server.client.post(f"{V1}/plot", json=SMALL).status_code == 200
    assert small_server.client.post(f"{V1}/update", content=json.dumps(SMALL).ljust(8 * MIB)).status_code == 200
    assert list(map(status_of, select.select(stalled, [], [], 0)[0])) == [503] * bool(sent)  # only as many as must


def test_bodies_that_wait_for_a_process_are_bounded(small_server):
    (process,), body = small_server.job_processes(), json.dumps(SMALL).ljust(8 * MIB)
    process.suspend()
    with ThreadPoolExecutor(6) as threads:
        replies = [threads.submit(small_server.client.post, f"{V1}/update", content=body) for _ in range(6)]
        wait_until(lambda: sum(reply.done() for reply in replies) >= 2)
        process.resume()
    statuses = [reply.result().status_code for reply in replies]
    assert set(statuses) == {200, 503}
    assert statuses.count(200) <= 4


def test_callers_that_do_not_read_cost_neither_memory_nor_others_answers(small_server, stack):
    worker, left = psutil.Process(small_server.process.pid), small_server.statuses("update").count(499)
    before = worker.memory_info().rss
    idle = [stack.enter_context(small_server.post_without_reading(f"{V1}/update", draws(500_000))) for _ in range(8)]
    assert list(map(status_of, idle)) == [200] * 8  # 77 MB in all
    assert worker.memory_info().rss - before < 40 * MIB
    assert len(small_server.client.post(f"{V1}/update", json=draws(500_000)).json()["draws"]["probability"]) == 500_000
    stack.close()
    wait_until(lambda: small_server.statuses("update").count(499) == left + 8)
    assert {line["level"] for line in small_server.lines()} == {"info"}


def test_an_answer_larger_than_the_budget_is_sent_whole(small_server):
    assert len(small_server.client.post(f"{V1}/update", json=draws(2_000_000)).content) > 32 * MIB


def test_a_body_that_stalls_is_ended_by_the_deadline(stack):
    server = stack.enter_context(serve(deadline=1))
    small_body = stack.enter_context(server.post_without_reading(f"{V1}/update", b'{"prior"', 50))
    large_body = stack.enter_context(server.post_without_reading(f"{V1}/update", bytes(MIB), 2 * MIB))
    assert status_of(small_body) == status_of(large_body) == 408


def test_a_url_that_is_too_long_is_refused(server):
    def get(length):
        return server.client.get(f"{V1}/plot", params={"request": json.dumps(SMALL).ljust(length)})

    assert get(16_000).status_code == 200
    assert get(17_000).status_code == 400


def test_headers_that_never_end_are_refused(server):
    with server.connect(b"GET /healthz HTTP/1.1\r\nHost: a\r\nX-Long: ".ljust(2**16 + 1, b"a")) as connection:
        assert status_of(connection) == 400


def test_an_extreme_comparison_leaves_the_event_loop(small_server, stack):
    priors = [{"mu": 0, "kappa": 1, "shape": 2, "scale": 1 + index} for index in range(10)]
    priors[0]["shape"], priors[-1]["mu"] = 0.003, -1e11
    request = {"quantity": "median", "groups": {str(index): {"prior": prior} for index, prior in enumerate(priors)}}
    (process,) = small_server.job_processes()
    process.suspend()
    caller = stack.enter_context(small_server.post_without_reading("/v1/lognormal/compare", request))
    assert [small_server.client.get("/healthz").status_code for _ in range(3)] == [200] * 3
    answered_on_the_loop = select.select([caller], [], [], 0)[0]
    process.resume()
    assert not answered_on_the_loop


def test_a_server_whose_output_is_not_read_serves_on_counts_lost_lines_and_stops():
    unread, output = os.pipe()
    fcntl.fcntl(output, fcntl.F_SETPIPE_SZ, 4096)
    with open(unread), open(output, "w") as stdout, serve(stdout=stdout) as server, server.connect() as connection:
        for _ in range(MOST_WAITING + 200):
            connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n")
            while not connection.recv(4096).endswith(b"}"):
                pass
        assert "dropped_log_lines_total 0.0" not in server.client.get("/metrics").text
        assert server.client.post(f"{V1}/plot", json=SMALL).status_code == 200
        server.process.terminate()
        assert server.process.wait(60) == 0


@pytest.mark.parametrize("space", ["", " ", "\n\t"])
def test_the_key_limit_holds_whatever_stands_before_the_colons(server, space):
    body = "{" + ",".join(f'"{index}"{space}:0' for index in range(100_001)) + "}"
    assert "100,000 keys" in server.client.post(f"{V1}/update", content=body).json()["detail"]


def test_batch_ids_keep_the_limit_on_labels(server):
    def post(length):
        request = SMALL | {"data": {"successes": [1], "trials": [2]}, "ids": ["x" * length]}
        return server.client.post(f"{V1}/batch", json=request).status_code

    assert (post(200), post(201)) == (200, 422)


def test_a_gzip_body_is_read_within_the_limit(small_server):
    def post(content, encoding="gzip"):
        return small_server.client.post(f"{V1}/update", content=content, headers={"content-encoding": encoding})

    body = json.dumps(SMALL).encode()
    assert post(gzip.compress(body.ljust(8 * MIB))).content == post(body, "identity").content
    assert post(gzip.compress(body.ljust(8 * MIB + 1))).status_code == 413
    assert (post(gzip.compress(body)[:-9]).status_code, post(body, "br").status_code) == (400, 415)


@pytest.mark.parametrize(
    ("query", "accept", "expected"),
    [
        ("", "image/svg+xml", "image/svg+xml"),
        ("", "Image/SVG+XML, application/problem+json", "image/svg+xml"),
        ("", "image/png;q=0, image/svg+xml", "image/svg+xml"),
        ("", "image/png, image/svg+xml", "image/png"),
        ("", "image/avif,image/webp,image/svg+xml,image/*,*/*;q=0.8", "image/png"),
        ("", "application/json", "image/png"),
        ("?format=png", "image/svg+xml", "image/png"),
    ],
)
def test_accept_picks_the_format_when_it_names_one(server, query, accept, expected):
    response = server.client.post(f"{V1}/plot{query}", json=SMALL, headers={"accept": accept})
    assert (response.headers["content-type"], response.headers["vary"]) == (expected, "Accept")
