"""One JSON object a line on standard output. No line holds anything that a caller sent, apart from a request id.

A thread writes the lines, so a reader that stops cannot stop the server. Lines that find no room are counted.
"""

import contextlib
import logging
import os
import threading
import time
import traceback
from collections import deque
from functools import cache

import orjson

from conjugate_api.api import metrics
from conjugate_api.api.job_process import JobFailed

MOST_WAITING = 10_000  # lines: a few seconds at full speed, and 2 MB
PIPE_WRITE = 4096  # a pipe keeps a write of this size whole, so several servers can share it
# uvicorn's words for an offer of HTTP/2, which Java makes with every request, and for an answer that was not read.
ROUTINE = ("Unsupported upgrade request", "No supported WebSocket", "ASGI callable returned without completing")
_lines: deque[bytes] = deque()


def write_line(when: float, level: str, message: str, **fields: object) -> None:
    """The request log calls this itself: a `logging` record would add a tenth to an update."""
    if len(_lines) < MOST_WAITING:
        _lines.append(orjson.dumps({"time": when, "level": level, "message": message, **fields}) + b"\n")
    else:
        metrics.DROPPED_LINES.inc()


def _write_forever() -> None:
    while True:
        time.sleep(0.05)  # waking for each line would take the GIL from the event loop each time
        while _lines:
            batch = _lines.popleft()
            while _lines and len(batch) + len(_lines[0]) <= PIPE_WRITE:
                batch += _lines.popleft()
            with contextlib.suppress(OSError):
                os.write(1, batch)


@cache
def start_writer() -> None:
    threading.Thread(target=_write_forever, daemon=True).start()


class JsonHandler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        logging.captureWarnings(True)  # or Python's warnings would be plain text among the JSON
        self.addFilter(lambda record: not str(record.msg).startswith(ROUTINE))

    def emit(self, record: logging.LogRecord) -> None:
        start_writer()
        fields = {}
        if error := record.exc_info and record.exc_info[1]:
            # An exception's message can quote the data, so only its type and its place are kept.
            found = type(error).__name__, traceback.format_tb(error.__traceback__)
            fields["exception"], fields["traceback"] = error.args if isinstance(error, JobFailed) else found
        write_line(record.created, record.levelname.lower(), record.getMessage(), **fields)

    def flush(self) -> None:
        if _lines:
            time.sleep(0.2)  # the writer's next turn; if it is blocked, waiting longer would not help


def logging_config(level: str) -> dict[str, object]:
    """For `logging.config.dictConfig`, which uvicorn calls in each worker."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"stdout": {"()": JsonHandler}},
        "root": {"level": level.upper(), "handlers": ["stdout"]},
        "loggers": {"python_multipart": {"level": "CRITICAL"}},  # its warnings quote the upload
    }
