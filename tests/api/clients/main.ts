import createClient from "openapi-fetch";
import type { paths } from "./api.js";

declare const process: { argv: string[] };
const api = createClient<paths>({ baseUrl: process.argv[2] });
const flat = { alpha: 1, beta: 1 }, data = { successes: 123456769, trials: 5000000001 };
const first = (await api.POST("/v1/beta-binomial/update", { body: { prior: flat, data } })).data!;
const chained = { prior: first.posterior.params, data, thresholds: [0.024715] };
const second = (await api.POST("/v1/beta-binomial/update", { body: chained })).data!;
const groups = { A: { prior: second.posterior.params }, B: {} };
const compared = (await api.POST("/v1/beta-binomial/compare", { body: { prior: flat, groups } })).data!;
const columns = { ...data, successes: [data.successes] };
const rows = (await api.POST("/v1/beta-binomial/batch", { body: { prior: flat, data: columns } })).data!;
if (typeof rows === "string") throw new Error("CSV was not asked for");
const picture = (await api.POST("/v1/beta-binomial/plot", { body: chained, parseAs: "blob" })).data!;
console.log(first.posterior.params.alpha, second.posterior.params.beta, second.posterior.exceedance[0].above);
console.log(compared.groups.A.probability_best, rows.posterior.mean![0], picture.size);
