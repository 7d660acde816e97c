"""A client on bare sockets, since httpx itself takes several times as long as an update."""

import contextlib
import json
import re
import socket
import time

import psutil

LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def encode(path, body, content_type="application/json"):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {content_type}\r\nContent-Length: "
        f"{len(content)}\r\n\r\n"
    )
    return head.encode() + content


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=120)


def receive(connection, expected=200):
    first = connection.recv(65536)
    start = first.index(b"\r\n\r\n") + 4
    assert int(first[9:12]) == expected, first[:600]
    left = int(LENGTH.search(first, 0, start)[1]) - (len(first) - start)
    while left > 0:
        chunk = connection.recv(min(left, 2**20))
        assert chunk, "the reply was cut short"
        left -= len(chunk)


def seconds_each(server, requests, seconds, connections=1):
    """The mean time of a request, with this many in flight, until the time or the requests run out."""
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(connect(server)) for _ in range(connections)]
        started, done = time.perf_counter(), 0
        for connection in sockets:
            connection.sendall(next(requests))
        while time.perf_counter() - started < seconds and (request := next(requests, None)):
            receive(connection := sockets[done % connections])
            connection.sendall(request)
            done += 1
        for connection in sockets:
            receive(connection)
        return (time.perf_counter() - started) / (done + connections)


def megabytes(server):
    """The resident memory of the server, and of its workers together."""
    return psutil.Process(server.process.pid).memory_info().rss / 2**20, sum(
        child.memory_info().rss for child in server.children()
    ) / 2**20


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"
