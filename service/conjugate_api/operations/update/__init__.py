"""`update` and `plot`: a prior and data in, and the posterior out, as numbers or as a picture."""

from conjugate_api.operations.base import Operation, generic, pictures
from conjugate_api.operations.update.answer import UpdateAnswer
from conjugate_api.operations.update.chart import plot
from conjugate_api.operations.update.request import UpdateRequest
from conjugate_api.operations.update.run import update
from conjugate_api.operations.update.views import view_examples

UPDATE = Operation(
    path="update",
    summary="Update a prior with data",
    description=(
        "Gives the exact posterior with its moments, interval and exceedance probabilities, and checks the model."
    ),
    request=UpdateRequest,
    formats={"json": update},
    answer=lambda family: generic(
        UpdateAnswer,
        family.prior_form,
        family.summary_form or family.data_form,
        family.unit_prior_form or family.prior_form,
    ),
    examples=lambda family: family.examples,
)


PLOT = Operation(
    path="plot",
    summary="Draw the prior, likelihood and posterior",
    description=(
        "The same request as `update`, as a picture. The last examples choose other pictures, with `figure.view`. "
        "The GET form can be the `src` of an image."
    ),
    request=UpdateRequest,
    formats=pictures(plot),
    examples=lambda family: {**family.examples, **view_examples(family)},
)
