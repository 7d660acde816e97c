import { series } from "../answer/series.js";
import { amount, branch, choice, column, LEVEL, percent, table } from "./fields.js";
import * as measured from "./measurements.js";

const STEP = column("group_by", "Date or step", {
  optional: true,
  words: true,
  like: /date|day|week|month|year$|time|step/i,
});
const ORDERS = {
  "": "Ask if it matters",
  "day-first": "Day first",
  "month-first": "Month first",
  "as-listed": "Keep the rows’ order",
};

const SERIES = {
  operation: "series",
  read: series,
  options: [
    branch(
      "moves",
      "What to find",
      { jumps: "When it changed", drift: "Where it is now, as it drifts" },
      { wide: true },
    ),
    percent("series/changes/probability", "Chance of a change", {
      start: "2",
      hint: "At any one step, before the data",
      when: (values) => values.moves !== "drift",
    }),
    percent("series/forget/keep", "Evidence kept", {
      start: "80",
      hint: "From each step to the next",
      when: (values) => values.moves === "drift",
    }),
    LEVEL,
    choice("dates", "Dates such as 01/02/26", ORDERS, { more: true }),
    amount("constants/weight", "Weight of each step", { optional: true, more: true, hint: "Below 1 for noisy steps" }),
  ],
};

/** Example rows, one for each day from the first of March. */
function daily(header, rows) {
  return [`Date|${header}`, ...rows.map((row, index) => `2026-03-${String(index + 1).padStart(2, "0")}|${row}`)];
}

const ERRORS = [21, 17, 24, 19, 22, 16, 20, 23, 18, 21, 44, 38, 41, 35, 43, 39].map((errors) => `${errors}|2000`);

export default {
  id: "time",
  title: "Change over time",
  asks: "When did it change, and where is it now?",
  icon: "M2 28l5-3 5 4 5-3 5 2 3-18 6 2 5-4 5 3 5-2",
  jobs: [
    {
      ...SERIES,
      ...measured.RATE,
      id: "counts-over-time",
      title: "Counts",
      about: "Each row is a day or another step, with a count of events.",
      sources: [
        table(daily("Faults", [6, 5, 7, 4, 6, 8, 5, 7, 6, 7, 1, 0, 1, 2, 0, 1, 3, 1, 0, 1]), [
          STEP,
          ...measured.EVENT_COLUMNS,
        ]),
      ],
    },
    {
      ...SERIES,
      ...measured.PROPORTION,
      id: "proportion-over-time",
      title: "A proportion",
      about: "Each row is a day or another step, with successes out of a total.",
      sources: [
        table(daily("Errors|Requests", ERRORS), [STEP, ...measured.OUTCOME_COLUMNS], { codes: measured.YES_OR_NO }),
      ],
    },
    {
      ...SERIES,
      ...measured.MEAN,
      id: "mean-over-time",
      title: "A measurement",
      about: "Each row is a day or another step, with a measured value.",
      sources: [
        table(daily("Latency", [212, 205, 219, 208, 215, 203, 211, 217, 209, 246, 239, 251, 243, 237, 248, 244]), [
          STEP,
          measured.VALUE_COLUMN,
        ]),
      ],
    },
  ],
};
