"""What runs inside a job process. Large JSON holds the GIL while it is read or written, so threads would not do."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import socket
import threading
import traceback
from importlib import import_module
from io import BufferedReader
from typing import BinaryIO

from conjugate_api.api.jobs import perform

PRELOAD = "conjugate_api.api.preload"


class JobFailed(Exception):
    """A bug in a job process: the exception's type and frames, since a traceback does not survive pickling."""


def serve_standard_streams() -> None:
    """The main function of a fresh interpreter. It ends when its server closes the streams, or dies."""
    jobs, replies = open(0, "rb"), open(os.dup(1), "wb")  # noqa: SIM115 - they last as long as the process
    os.dup2(2, 1)  # whatever a library prints must stay out of the replies
    _serve(jobs, replies)


def serve_socket(server: socket.socket) -> None:
    """The main function of a copy of the fork server."""
    threading.Thread(target=_exit_with_server, daemon=True).start()
    _serve(server.makefile("rb"), server.makefile("wb"))


def _serve(jobs: BufferedReader, replies: BinaryIO) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # small requests on the event loop come first
    import_module(PRELOAD)
    with contextlib.suppress(EOFError, OSError), jobs, replies:
        while jobs.peek(1):
            # A whole process group may be told to stop, and the server finishes its requests first.
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            _answer(jobs, replies)
            replies.flush()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _answer(jobs: BinaryIO, replies: BinaryIO) -> None:
    """A job and a reply each travel as a small pickle that gives a size, and then that many bytes of content."""
    job, size = pickle.load(jobs)
    try:
        reply = perform(job, jobs.read(size))
    except Exception as error:
        pickle.dump(JobFailed(type(error).__name__, traceback.format_tb(error.__traceback__)), replies)
    else:
        pickle.dump((reply._replace(content=b""), len(reply.content)), replies)
        replies.write(reply.content)


def _exit_with_server() -> None:
    """An idle process sees its connection close. This ends a busy one whose server was killed."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)
