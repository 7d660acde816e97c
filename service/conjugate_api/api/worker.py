"""A worker process: it takes one job at a time on standard input, and replies on standard output.

Each message is a line of JSON that ends with a length, and then that many bytes.
"""

import os
import signal
import sys
import threading
import time

import orjson

from conjugate_api.api.jobs import Job, perform
from conjugate_api.api.logs import configure_logging


def _follow(server: int) -> None:
    """An idle worker sees its input close. This ends a busy one whose server was killed."""
    while os.getppid() == server:
        time.sleep(0.2)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the server ends its workers once its requests are finished
    os.nice(5)  # small requests on the event loop come first
    threading.Thread(target=_follow, args=[int(sys.argv[1])], daemon=True).start()
    requests, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    configure_logging("warning")
    while line := requests.readline():
        *job, length = orjson.loads(line)
        reply = perform(Job(*job), requests.read(length))
        assert reply is not None
        headers = [[part.decode() for part in header] for header in reply.headers]
        replies.write(orjson.dumps([reply.status, reply.media_type, headers, sum(map(len, reply.chunks))]) + b"\n")
        replies.writelines(reply.chunks)
        replies.flush()
        del reply


if __name__ == "__main__":
    main()
