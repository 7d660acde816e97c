"""What runs inside a job process. Large JSON holds the GIL while it is read or written, so threads would not do."""

import os
import signal
import threading
import time
import traceback
from functools import cache

from conjugate_api.api.jobs import Job, perform
from conjugate_api.api.problems import Reply


class JobFailed(Exception):
    """A bug in a job process: the exception's type and frames, since a traceback does not survive pickling."""


def perform_in_process(job: Job, body: bytes, server: int) -> Reply:
    _set_up(server)
    try:
        return perform(job, body)
    except Exception as error:
        raise JobFailed(type(error).__name__, traceback.format_tb(error.__traceback__)) from None


@cache
def _set_up(server: int) -> None:
    for signal_number in (signal.SIGINT, signal.SIGTERM):  # the server finishes its requests before it stops
        signal.signal(signal_number, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # small requests on the event loop come first
    threading.Thread(target=_exit_with, args=[server], daemon=True).start()


def _exit_with(server: int) -> None:
    """An idle process sees its input close. This ends a busy one whose server was killed."""
    while os.getppid() == server:
        time.sleep(0.2)
    os._exit(0)
