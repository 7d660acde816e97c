import sys

from client import Client
from client.api.beta_binomial import (
    beta_binomial_batch,
    beta_binomial_compare,
    beta_binomial_plot,
    beta_binomial_update,
)
from client.models import (
    BetaBinomialBatchRequest,
    BetaBinomialCompareRequest,
    BetaBinomialCompareRequestGroups,
    BetaBinomialData,
    BetaBinomialDataColumns,
    BetaBinomialGroup,
    BetaBinomialPriorColumns,
    BetaBinomialUpdateRequest,
    BetaPrior,
)

api, flat = Client(sys.argv[1], raise_on_unexpected_status=True), BetaPrior(alpha=1, beta=1)
data = BetaBinomialData(successes=123456769, trials=5000000001)
first = beta_binomial_update.sync(client=api, body=BetaBinomialUpdateRequest(prior=flat, data=data))
chained = BetaBinomialUpdateRequest(prior=first.posterior.params, data=data, thresholds=[0.024715])
second = beta_binomial_update.sync(client=api, body=chained)
groups = BetaBinomialCompareRequestGroups()
groups["A"], groups["B"] = BetaBinomialGroup(prior=second.posterior.params), BetaBinomialGroup()
compared = beta_binomial_compare.sync(client=api, body=BetaBinomialCompareRequest(prior=flat, groups=groups))
columns = BetaBinomialDataColumns(successes=[123456769], trials=5000000001)
rows = beta_binomial_batch.sync(
    client=api, body=BetaBinomialBatchRequest(prior=BetaBinomialPriorColumns(alpha=1, beta=1), data=columns)
)
picture = beta_binomial_plot.sync(client=api, body=chained)
print(first.posterior.params.alpha, second.posterior.params.beta, second.posterior.exceedance[0].above)
print(compared.groups["A"].probability_best, rows.posterior.mean[0], len(picture.payload.read()))
