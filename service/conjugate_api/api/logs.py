"""One JSON object a line on standard output. No line holds anything that a caller sent, apart from a request id."""

import asyncio
import logging
import sys
import time
import traceback
from typing import Any

import orjson


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": record.created, "level": record.levelname.lower(), "message": record.getMessage()}
        if record.exc_info and record.exc_info[0]:
            # An exception's message can quote the data, so only its type and its place are kept.
            line |= {"exception": record.exc_info[0].__name__, "traceback": traceback.format_tb(record.exc_info[2])}
        return orjson.dumps(line).decode()


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # its warnings quote the upload


class AccessLog:
    """Lines go out in small batches. A `logging` record and a write for each would cost a fifth of an update."""

    def __init__(self) -> None:
        self._lines: list[bytes] = []

    def add(self, **fields: Any) -> None:
        if not self._lines:
            asyncio.get_running_loop().call_later(0.1, self.flush)
        self._lines.append(orjson.dumps({"time": time.time(), "level": "info", "message": "request", **fields}))
        if len(self._lines) >= 16:  # a pipe keeps writes of up to 4 KiB whole, so several servers can share it
            self.flush()

    def flush(self) -> None:
        if self._lines:
            lines, self._lines = self._lines, []
            sys.stdout.write(b"\n".join(lines).decode() + "\n")
            sys.stdout.flush()
