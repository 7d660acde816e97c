"""The names that a request gives its rows or units."""

from typing import Annotated, TypeAlias

from pydantic import GetPydanticSchema
from pydantic.config import JsonDict

from conjugate_api import limits
from conjugate_api.errors import Refusal, require
from conjugate_api.schemas.numbers import validated_by


def _ids(sent: object) -> object:
    """Checked in bulk: a union type would take longer than the updates."""
    if type(sent) is not list or not (kinds := set(map(type, sent))) <= {str, int}:
        raise Refusal("must be a list of texts or whole numbers")
    longest = max((len(each) for each in sent if type(each) is str), default=0)
    require(longest <= limits.LABEL_LENGTH, f"holds a text of over {limits.LABEL_LENGTH} characters")
    require(
        int not in kinds or all(abs(each) < 2**63 for each in sent if type(each) is int),
        "holds a number past 2^63: send it as text",
    )
    return sent


_IDS_SCHEMA: JsonDict = {"type": "array", "items": {"type": ["string", "integer"]}, "maxItems": limits.ROWS}
Ids: TypeAlias = Annotated[list[str | int], GetPydanticSchema(lambda *_: validated_by(_ids, _IDS_SCHEMA))]
