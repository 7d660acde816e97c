// The reading of a table whose rows are steps in time.
import { capitalised } from "./estimates.js";
import { cell, chance, estimateCells, estimateHeaders, exactPercent, formatOf, rowOf } from "./numbers.js";

export function series(result) {
  const { job, answer, values } = result;
  const steps = answer.ids.map((id, row) => (values.group_by ? String(id) : `step ${row + 1}`));
  const reading = (answer.segments ? changes : drift)(result, steps, formatOf(job));
  return { ...reading, figure: { posterior: { y_label: capitalised(job.noun) } } };
}

function changes({ job, answer }, steps, format) {
  const { segments, change_probability: chances } = answer;
  const level = ({ posterior }) => estimateCells(posterior, format)[0].text;
  const last = segments.at(-1);
  const times = segments.length === 2 ? "at " : `${segments.length - 1} times, last at `;
  const found = segments.length > 1;
  const likeliest = chances.indexOf(chances.reduce((one, other) => Math.max(one, other), 0));
  const step = found ? last.first : likeliest;
  return {
    headline: found
      ? [
          `The ${job.noun} most likely changed ${times}`,
          steps[step],
          ", from about ",
          level(segments.at(-2)),
          " to ",
          level(last),
          ".",
        ]
      : [`No change was found. The ${job.noun} is about `, level(last), " throughout."],
    sentences:
      step > 0
        ? [
            `The chance of a change at exactly ${steps[step]} is ${chance(chances[step])}${found ? "" : ", and no step has more"}.`,
          ]
        : [],
    tables: [
      {
        caption: "Periods",
        headers: ["From", "To", ...estimateHeaders(last.posterior)],
        rows: segments.map((each) => [steps[each.first], steps[each.last], ...estimateCells(each.posterior, format)]),
      },
      {
        caption: "Steps",
        headers: ["Step", "Mean", "Chance of a change"],
        rows: steps.map((name, row) => [name, cell(answer.posterior.mean[row], format), cell(chances[row], chance)]),
      },
    ],
  };
}

function drift({ job, answer }, steps, format) {
  const { mean, interval } = answer.posterior;
  const figures = (row) => estimateCells(rowOf({ mean, interval }, row), format);
  const [centre, lower, upper] = figures(steps.length - 1).map(({ text }) => text);
  const level = exactPercent(interval.level);
  return {
    headline: [
      `At ${steps.at(-1)} the ${job.noun} is about `,
      centre,
      `, with a ${level} chance that it lies between `,
      lower,
      " and ",
      upper,
      ".",
    ],
    sentences: [],
    tables: [
      {
        caption: "Steps",
        headers: ["Step", ...estimateHeaders(answer.posterior, "Mean")],
        rows: steps.map((name, row) => [name, ...figures(row)]),
      },
    ],
    posterior: answer.next_prior,
  };
}
