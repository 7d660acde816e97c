"""One request, from its bytes to its reply's bytes. The same code runs on the event loop and in a job process."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import orjson

from conjugate_api.api.bodies import gunzip, parse_form, parse_json
from conjugate_api.api.problems import Rejection, Reply, invalid
from conjugate_api.errors import Refusal
from conjugate_api.families import FAMILIES
from conjugate_api.families.base import Family
from conjugate_api.operations.base import Format, Operation, Request
from conjugate_api.operations.catalogue import OPERATIONS
from conjugate_api.operations.table import TABLE
from conjugate_api.operations.table.columns import columns

MEDIA_TYPES = {"json": "application/json", "csv": "text/csv; charset=utf-8", "png": "image/png", "svg": "image/svg+xml"}
COLUMNS = "columns"  # the one job that has no family


class Job(NamedTuple):
    family: str
    operation: str
    format: Format
    content_type: str = ""
    unpack_limit: int = 0  # for a gzip body


def perform(job: Job, body: bytes, admit: Callable[[Family, Request], None] = lambda *_: None) -> Reply:
    """`admit` sees the validated request, and may raise to stop it from running here."""
    try:
        body = gunzip(body, job.unpack_limit) if job.unpack_limit else body
        if job.operation == COLUMNS:
            return Reply(200, MEDIA_TYPES["json"], orjson.dumps(columns(parse_form(job.content_type, body))))
        family, operation = FAMILIES[job.family], OPERATIONS[job.operation]
        fields = parse_form(job.content_type, body) if takes_form(operation) else parse_json(body)
        request = operation.validate(family, fields)
        del fields  # as Python objects, they are many times the size of the arrays made from them
        admit(family, request)
        result = operation.run(family, request, job.format)
    except Refusal as refusal:
        return invalid(refusal)
    except Rejection as rejection:
        return rejection.reply
    if not isinstance(result, bytes):
        # orjson writes only contiguous arrays by itself.
        result = orjson.dumps(result, np.ascontiguousarray, orjson.OPT_SERIALIZE_NUMPY)
    return Reply(200, MEDIA_TYPES[job.format], result, _headers(job) if len(operation.formats) > 1 else None)


def _headers(job: Job) -> dict[str, str]:
    name = f"{job.family}-{job.operation.replace('/', '-')}.{job.format}"
    return {"Vary": "Accept", "Content-Disposition": f'inline; filename="{name}"'}


def takes_form(operation: Operation[Any]) -> bool:
    return operation is TABLE
