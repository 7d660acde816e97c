// The reading of `compare`, by itself or within a table's answer.
import { capitalised } from "./estimates.js";
import {
  cell,
  chance,
  estimateCells,
  estimateHeaders,
  exactPercent,
  formatOf,
  plain,
  points,
  signedPercent,
} from "./numbers.js";

/** A ratio, as the change that it stands for. */
function changeCells({ median, interval }) {
  const [centre, lower, upper] = [median, interval.lower, interval.upper].map((ratio) =>
    ratio === null ? null : ratio - 1,
  );
  return estimateCells({ median: centre, interval: { lower, upper } }, signedPercent);
}

export function comparison({ job, answer, request }) {
  const compared = answer.comparison ?? answer;
  const { control, best } = request.body.compare ?? request.body;
  const groups = Object.entries(compared.groups);
  const contrasts = groups
    .filter(([, group]) => group.versus_control)
    .map(([name, group]) => [name, group.versus_control]);
  const [leader, leading] = groups.reduce((one, other) =>
    other[1].probability_best > one[1].probability_best ? other : one,
  );
  const codes = compared.warnings.map(({ code }) => code);
  const undecided = codes.includes("prior-decides");
  const gap = job.percent ? points : plain;

  function difference([name, { difference }]) {
    const [centre, lower, upper] = estimateCells(difference, gap).map(({ text }) => text);
    const level = exactPercent(difference.interval.level);
    return `${name} minus ${control} is about ${centre} (${level} interval ${lower.replace(" points", "")} to ${upper}).`;
  }

  const groupRows = groups.map(([name, group]) => [
    name,
    ...estimateCells(group.posterior, formatOf(job)),
    cell(group.probability_best, chance),
    cell(group.expected_loss, gap),
  ]);
  const contrastRows = contrasts.flatMap(([name, contrast]) => [
    [`${name} − ${control}`, ...estimateCells(contrast.difference, gap), cell(contrast.probability_better, chance)],
    ...(contrast.ratio ? [[`Change from ${control} to ${name}`, ...changeCells(contrast.ratio), ""]] : []),
  ]);
  const headers = estimateHeaders(leading.posterior);
  return {
    headline: undecided
      ? [`These data do not say which group has the ${best} ${job.noun}.`]
      : ["The chance that ", leader, ` has the ${best} ${job.noun} is `, chance(leading.probability_best), "."],
    sentences: undecided ? [] : contrasts.slice(0, 3).map(difference),
    tables: [
      { caption: "Groups", headers: ["Group", ...headers, "Chance best", "Expected loss"], rows: groupRows },
      { caption: "Against the control", headers: ["Contrast", ...headers, "Chance better"], rows: contrastRows },
    ],
    warnings: [...compared.warnings, ...answer.warnings.filter(({ code }) => !codes.includes(code))],
    explanation: compared.explanation,
    posterior: compared.groups[control]?.posterior.params,
    posteriors: !answer.comparison && Object.fromEntries(groups.map(([name, group]) => [name, group.posterior.params])),
    figure: { posterior: { x_label: capitalised(job.noun) } },
  };
}
