"""One request, from its bytes to its reply's bytes. The same code runs on the event loop and in a worker."""

import logging
from typing import Any, NamedTuple

import numpy as np
import orjson
from pydantic import ValidationError

from conjugate_api.api.parsing import faults, parse_form, parse_json
from conjugate_api.api.replies import MEDIA_TYPES, Rejection, Reply, invalid, problem
from conjugate_api.errors import Refusal
from conjugate_api.families import FAMILIES
from conjugate_api.operations.catalogue import OPERATIONS
from conjugate_api.plots.chart import Chart

TOO_EXTREME = (
    "holds numbers too extreme for an accurate answer. Use units that keep them nearer to 1, or a less vague prior"
)


class Job(NamedTuple):
    family: str
    operation: str
    format: str
    content_type: str


def perform(job: Job, body: bytes, *, only_if_quick: bool = False) -> Reply | None:
    """None if the request is sound but must wait for a worker."""
    family, operation = FAMILIES[job.family], OPERATIONS[job.operation]
    model = operation.request(family)
    try:
        # Infinities and NaNs are part of the arithmetic, and are written as null.
        with np.errstate(all="ignore"):
            request = model.model_validate(
                parse_form(job.content_type, body) if "form" in operation.carriers else parse_json(body)
            )
            if only_if_quick and not request.is_quick(family):
                return None
            return Reply(
                200, MEDIA_TYPES[job.format], [_encode(operation.runs[job.format](family, request), job.format)]
            )
    except ValidationError as error:
        return invalid(*faults(error, model))
    except Refusal as refusal:
        return invalid(refusal)
    except Rejection as rejection:
        return rejection.reply
    except (ArithmeticError, np.linalg.LinAlgError):
        return invalid(Refusal(TOO_EXTREME))
    except Exception:
        logging.getLogger(__name__).exception("%s/%s failed", job.family, job.operation)
        return problem(500, "This is a fault in the service, not in the request. It has been logged.")


def _encode(result: Any, output_format: str) -> bytes:
    if isinstance(result, Chart):
        from conjugate_api.plots.render import render  # noqa: PLC0415 - only workers draw, so only they load Matplotlib

        return render(result, output_format)
    return result if isinstance(result, bytes) else orjson.dumps(result, _plain, orjson.OPT_SERIALIZE_NUMPY)


def _plain(array: Any) -> Any:
    """orjson writes only contiguous arrays by itself."""
    return np.ascontiguousarray(array) if array.ndim else array.item()
