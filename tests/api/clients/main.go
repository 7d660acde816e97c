package main

import (
	"context"
	"fmt"
	"net/http"
	"os"

	c "example.com/conjugate/client"
)

func must[T any](answer T, _ *http.Response, err error) T {
	if err != nil {
		panic(err)
	}
	return answer
}

func main() {
	config := c.NewConfiguration()
	config.Servers = c.ServerConfigurations{{URL: os.Args[1]}}
	api, ctx := c.NewAPIClient(config).BetaBinomialAPI, context.Background()
	flat := c.BetaPrior{Alpha: c.PtrFloat64(1), Beta: c.PtrFloat64(1)}
	data := c.NewBetaBinomialData()
	data.SetSuccesses(123456769)
	data.SetTrials(5000000001)

	request := c.BetaBinomialUpdateRequest{Prior: flat, Data: data}
	first := must(api.BetaBinomialUpdate(ctx).BetaBinomialUpdateRequest(request).Execute())
	chained := c.BetaBinomialUpdateRequest{Prior: first.Posterior.Params, Data: data, Thresholds: []float64{0.024715}}
	second := must(api.BetaBinomialUpdate(ctx).BetaBinomialUpdateRequest(chained).Execute())
	groups := map[string]c.BetaBinomialGroup{"A": {Prior: &second.Posterior.Params}, "B": {}}
	arms := c.BetaBinomialCompareRequest{Prior: &flat, Groups: groups}
	compared := must(api.BetaBinomialCompare(ctx).BetaBinomialCompareRequest(arms).Execute())
	batch := c.BetaBinomialBatchRequest{Prior: c.BetaBinomialPriorColumns{Alpha: 1, Beta: 1}}
	batch.SetData(c.BetaBinomialDataColumns{Successes: []int64{123456769}, Trials: 5000000001})
	rows := must(api.BetaBinomialBatch(ctx).BetaBinomialBatchRequest(batch).Execute())
	picture, _ := must(api.BetaBinomialPlot(ctx).BetaBinomialUpdateRequest(chained).Execute()).Stat()

	best := compared.Groups["A"]
	fmt.Println(*first.Posterior.Params.Alpha, *second.Posterior.Params.Beta, second.Posterior.Exceedance[0].GetAbove())
	fmt.Println(best.GetProbabilityBest(), *rows.Posterior.Mean[0], picture.Size())
}
