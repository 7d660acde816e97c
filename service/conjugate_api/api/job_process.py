"""What runs inside a job process. Large JSON holds the GIL while it is read or written, so threads would not do."""

import contextlib
import multiprocessing
import os
import signal
import threading
import traceback
from importlib import import_module
from multiprocessing.connection import Connection

from conjugate_api.api.jobs import perform

PRELOAD = "conjugate_api.api.preload"
CHUNK = 2**18  # bytes. A longer answer travels in pieces of this size, so that nothing holds a second copy


class JobFailed(Exception):
    """A bug in a job process: the exception's type and frames, since a traceback does not survive pickling."""


def serve_jobs(server: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # small requests on the event loop come first
    threading.Thread(target=_exit_with_server, daemon=True).start()
    import_module(PRELOAD)
    with contextlib.suppress(EOFError, OSError):
        while True:
            server.poll(None)
            # A whole process group may be told to stop, and the server finishes its requests first.
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            _answer(server)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _answer(server: Connection) -> None:
    """Sends the reply and the number of its bytes that are still to come."""
    job, body = server.recv(), server.recv_bytes()
    try:
        reply = perform(job, body)
    except Exception as error:
        server.send(JobFailed(type(error).__name__, traceback.format_tb(error.__traceback__)))
        return
    if (size := len(reply.content)) <= CHUNK:
        server.send((reply, 0))
        return
    server.send((reply._replace(content=b""), size))
    for start in range(0, size, CHUNK):
        server.send_bytes(reply.content, start, min(CHUNK, size - start))


def _exit_with_server() -> None:
    """An idle process sees its connection close. This ends a busy one whose server was killed."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)
