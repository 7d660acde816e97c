"""The answer from `series`."""

from typing import Annotated, Generic, NotRequired

from typing_extensions import TypedDict, TypeVar

from conjugate_api.distributions.base import Params
from conjugate_api.operations.batch.answer import BatchAnswer
from conjugate_api.operations.common.answers import Numbers, P, Summary, about

S = TypeVar("S", default=Params)  # the form of a single prior, where P has a column for each number


class Segment(TypedDict, Generic[P]):
    first: Annotated[int, about("Its first row, counted from 0.")]
    last: Annotated[int, about("Its last row.")]
    posterior: Annotated[Summary[P], about("From the prior and this segment's steps.")]


class SeriesParts(TypedDict, Generic[P, S]):
    next_prior: NotRequired[
        Annotated[
            P, about("Without `changes`: the last step's `params`, to continue the series. Absent while improper.")
        ]
    ]
    segments: NotRequired[Annotated[list[Segment[S]], about("With `changes`: the likeliest partition of the steps.")]]
    change_probability: NotRequired[
        Annotated[
            Numbers, about("With `changes`: that a step starts a segment, given the whole series. Null for the first.")
        ]
    ]


class SeriesAnswer(BatchAnswer[P], SeriesParts[P, S], Generic[P, S]):
    """The posterior after each step. With `changes`, only its mean and sd, averaged over all partitions."""
