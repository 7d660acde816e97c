// Readings of `plan` and `compare/plan`.
import { changed } from "../request.js";
import { cell, chance, exact, exactPercent, plain, typedFormatOf } from "./numbers.js";

const powerOf = (row) => row.power?.[0] ?? row.probability_of_success;
const sized = (request, sizes) => changed(request, { sizes, target: undefined, max_size: undefined });

function outOfReach({ request }) {
  const { max_size, target } = request.body;
  return {
    headline: [`No size up to ${exact(max_size)} has a power of ${exactPercent(target)}.`],
    sentences: ["Check that what you expect is on the side of the claim."],
    tables: [],
  };
}

/** How the study is judged, and how often it errs. */
function procedure({ job, request }, row, claim) {
  // The bar is rounded up, since with counts a lower one can let a further outcome pass.
  const round = job.continuous ? Math.round : Math.ceil;
  const bar = exactPercent(
    row.rule_probability ? round(row.rule_probability * 1e5) / 1e5 : request.body.rule.probability,
  );
  const when = row.looks ? `At each of ${row.looks.length} looks, declare` : "Declare";
  const sentences = [
    `${when} success if the chance that ${claim} is at least ${bar}.`,
    `If the claim is only just false, the study wrongly succeeds ${chance(row.false_success)} of the time.`,
  ];
  const expected = row.expected_size?.[0];
  const arm = "control_size" in row ? " in the treatment group" : "";
  return expected
    ? [...sentences, `If you are right, it stops after ${plain(expected)} ${job.size}${arm} on average.`]
    : sentences;
}

function tables(others, row) {
  const sizes = (each) =>
    [each.size, each.control_size].filter((size) => size !== undefined).map((size) => cell(size, exact));
  const headers = "control_size" in row ? ["Treatment", "Control"] : ["Size"];
  const curve = [...others.filter(({ size }) => size !== row.size), row].sort((one, other) => one.size - other.size);
  const rows = curve.map((each) => [...sizes(each), cell(powerOf(each), chance), cell(each.false_success, chance)]);
  const stops = (look) => [look.success[0], look.futility[0], look.false_success].map((each) => cell(each, chance));
  return [
    {
      caption: "Looks",
      headers: [...headers, "Stops with success", "Gives up", "False success"],
      rows: row.looks?.map((look) => [...sizes(look), ...stops(look)]) ?? [],
    },
    { caption: "Power at each size", headers: [...headers, "Power", "False success"], rows },
  ];
}

export async function twoArms(result) {
  const { job, answer, request, ask } = result;
  const size = answer.sample_size.reaches;
  if (!size) return outOfReach(result);
  const row = answer.curve.find((each) => each.size === size) ?? (await ask(sized(request, [size]))).curve[0];
  const { direction, threshold } = request.body.rule;
  const claim = threshold
    ? `treatment minus control is ${direction} ${typedFormatOf(job)(threshold)}`
    : `the treatment is ${direction === "above" ? "higher" : "lower"}`;
  const arms =
    row.control_size === size
      ? [` ${job.size} in each group`]
      : [` ${job.size} in the treatment group and `, exact(row.control_size), " in the control"];
  return {
    headline: [
      "You need ",
      exact(size),
      ...arms.slice(0, -1),
      `${arms.at(-1)}, for a power of `,
      chance(powerOf(row)),
      ".",
    ],
    sentences: procedure(result, row, claim),
    tables: tables(answer.curve, row),
  };
}

export async function oneArm(result) {
  const { job, answer, request, ask } = result;
  const { first_reaches: first, stays_above: lasting } = answer.sample_size;
  if (!first) return outOfReach(result);
  const { direction, threshold } = request.body.rule;
  // The answer's own curve runs up to the largest size tried, so it may have no point near the size found.
  const size = lasting ?? first;
  const sizes = [
    ...new Set([1, 1.5, 2, ...(request.body.looks ? [] : [0.25, 0.5])].map((share) => Math.ceil(share * size))),
  ];
  const { curve } = await ask(changed(sized(request, sizes), { true_values: [request.body.true_value] }));
  const row = curve.find((each) => each.size === size);
  const sentences = procedure(result, row, `the ${job.noun} is ${direction} ${typedFormatOf(job)(threshold)}`);
  if (!row.looks && row.boundary !== null) {
    // A longer life means fewer failures.
    const side = (direction === "above") !== (job.total === "failures") ? "at least" : "at most";
    const outcome = job.total
      ? `${side} ${exact(row.boundary)} ${job.total}`
      : `a mean of ${side} ${plain(row.boundary, Math.min(row.boundary, threshold), Math.max(row.boundary, threshold))}`;
    sentences[0] += ` That takes ${outcome}.`;
  }
  if (lasting > first)
    sentences.push(`${exact(first)} would also do, but some sizes between fall short, since counts are whole.`);
  return {
    headline: ["You need ", exact(row.size), ` ${job.size}, for a power of `, chance(powerOf(row)), "."],
    sentences,
    tables: tables(curve, row),
    pictured: changed(request, { max_size: Math.min(2 * size, request.body.max_size) }),
  };
}
