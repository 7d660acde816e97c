// Readings of `update`, and of a table with one result.
//
// A reading has a `headline`, in which every other item is stressed, and further `sentences`. Its `tables` each have a
// caption, headers and rows. `posterior` is what may be carried on as a prior, and `figure` labels the picture of each view.
// The picture is of the same request as the answer, unless `pictured` gives another.
import { changed } from "../request.js";
import * as numbers from "./numbers.js";

const { cell, chance, estimateCells, estimateHeaders, exact, exactPercent, formatOf, percent, plain, rowOf } = numbers;

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const single = (answer, part) => ("rows" in answer ? rowOf(answer[part], 0) : answer[part]);

function inWords(subject, posterior, format) {
  const [centre, lower, upper] = estimateCells(posterior, format).map(({ text }) => text);
  const level = exactPercent(posterior.interval.level);
  return [`${subject} is about `, centre, `, with a ${level} chance that it lies between `, lower, " and ", upper, "."];
}

/** The rows that the job's `also` asks for. One that the service cannot give is shown with no figures. */
function furtherRows({ job, request, ask }) {
  const others = { at: undefined, thresholds: undefined, include: undefined };
  const rows = Object.entries(job.also ?? {}).map(async ([label, sets]) => {
    const answer = await ask(changed(request, { ...others, ...sets })).catch(() => null);
    const format = sets.quantity === "spread" ? plain : formatOf(job);
    return [label, ...(answer ? estimateCells(single(answer, "posterior"), format) : ["—", "—", "—"])];
  });
  return Promise.all(rows);
}

export async function estimate(result, subject = `The ${result.job.noun}`, format = formatOf(result.job)) {
  const { job, answer, values } = result;
  const posterior = single(answer, "posterior");
  const label = capitalised(subject.replace(/^The /, ""));
  const tail = ({ threshold, above }) =>
    `The chance that it is above ${numbers.typedFormatOf(job)(threshold)} is ${chance(above)}, and below it ${chance(1 - above)}.`;
  const rows = [[label, ...estimateCells(posterior, format)], ...(await furtherRows(result))];
  const column = answer.rows && !job.percent && values["columns/values"];
  return {
    headline: inWords(subject, posterior, format),
    sentences: posterior.exceedance.map(tail),
    tables: [{ caption: "Estimates", headers: ["Quantity", ...estimateHeaders(posterior)], rows }],
    explanation: answer.explanation,
    posterior: job.priors.some(({ id }) => id === "carried") && posterior.params,
    figure: { posterior: { x_label: label }, predictive: column && { x_label: column } },
  };
}

export async function pooled(result) {
  const reading = await estimate(result, `Over all studies, the ${result.job.noun}`);
  const [overall, [, , lower, upper]] = reading.tables[0].rows;
  overall[0] = capitalised(result.job.noun);
  if (lower.text) reading.sentences.push(`In a new study, the true value may lie from ${lower.text} to ${upper.text}.`);
  const { units, new_unit_prior } = result.answer;
  if (units) {
    const rows = units.ids.map((id, row) => [String(id), ...estimateCells(rowOf(units, row), formatOf(result.job))]);
    reading.tables.push({
      caption: "Each study, in the light of the others",
      headers: ["Study", ...estimateHeaders(units)],
      rows,
    });
  }
  return { ...reading, posterior: new_unit_prior, figure: { posterior: { x_label: overall[0] } } };
}

export async function lifetime(result) {
  const { quantity, at } = result.request.body;
  const subjects = {
    quantile: () => `The time by which ${exactPercent(at)} have failed`,
    share_above: () => `The share that lasts beyond ${exact(at)}`,
  };
  const reading = await estimate(
    result,
    subjects[quantity]?.() ?? "The mean life",
    quantity === "share_above" ? percent : plain,
  );
  const { failures, censored } = result.answer;
  if (failures)
    reading.sentences.push(
      `Of the units read, ${exact(failures[0])} failed and ${exact(censored[0])} were still going.`,
    );
  const unit = result.answer.rows && result.values["columns/values"];
  return { ...reading, figure: { ...reading.figure, survival: { x_label: unit || "Time" } } };
}

export function shares({ answer }) {
  const categories = Object.entries(answer.posterior.marginals);
  categories.sort(([, one], [, other]) => other.probability_largest - one.probability_largest);
  const [name, first] = categories[0];
  const rows = categories.map(([each, share]) => [
    each,
    ...estimateCells(share, percent),
    cell(share.probability_largest, chance),
  ]);
  return {
    headline: ["The chance that ", name, " has the largest share is ", chance(first.probability_largest), "."],
    sentences: [inWords("Its share", first, percent).join("")],
    tables: [{ caption: "Shares", headers: ["Category", ...estimateHeaders(first), "Chance largest"], rows }],
    posterior: answer.posterior.params,
  };
}

export function line({ answer, values, request }) {
  const posterior = single(answer, "posterior");
  const names = { intercept: "Intercept", noise_sd: "Scatter about the line (SD)" };
  const terms = Object.entries(posterior.marginals).filter(([name]) => name !== "noise_variance");
  const rows = terms.map(([name, term]) => [
    Object.hasOwn(names, name) ? names[name] : name,
    ...estimateCells(term, plain),
  ]);
  const sentences = values.others ? ["The other predictors are held fixed."] : [];
  if (answer.predictive) {
    const subject = `Where ${values.x} is ${exact(request.body.predict.x[values.x])}, a new ${values.y}`;
    sentences.push(inWords(subject, single(answer, "predictive"), plain).join(""));
  }
  return {
    headline: inWords(`For each unit of ${values.x}, the change in ${values.y}`, posterior, plain),
    sentences,
    tables: [{ caption: "Coefficients", headers: ["Term", ...estimateHeaders(posterior, "Mean")], rows }],
    explanation: answer.explanation,
    posterior: answer.next_prior,
    figure: { regression: { y_label: values.y } },
  };
}
