import { lifetime } from "../answer/estimates.js";
import { COMPARE, groupedTable, rowsOf } from "./compare.js";
import { amount, boxes, choice, column, count, LEVEL, percent, table } from "./fields.js";
import { LIFETIME_COLUMNS, STATUS, WITH_MEDIAN } from "./measurements.js";

const failed = (...times) => times.map((time) => `${time}|failed`);
const running = (...times) => times.map((time) => `${time}|running`);
const PUMPS = ["Hours|Status", ...failed(410, 620, 780, 950, 1080, 1200, 1340), ...running(1500, 1500, 1500)];

const asksFor = (quantity) => (values) => values.quantity === quantity;

/** `mean` is the family's name for the mean life. */
function questions(mean) {
  const quantities = {
    quantile: "The time by which a share has failed",
    share_above: "The share that lasts beyond a time",
    [mean]: "The mean life",
  };
  return [
    choice("quantity", "What to find", quantities, { wide: true }),
    percent("at", "Share that has failed", { name: "share", start: "10", when: asksFor("quantile") }),
    amount("at", "Time", { name: "time", when: asksFor("share_above") }),
    LEVEL,
  ];
}

const LIFETIMES = {
  operation: "update",
  read: lifetime,
  noun: "life",
  sets: { include: ["explanation"] },
  views: { survival: "Survival curve", probability: "Probability plot", posterior: "Estimate" },
  options: questions("mean_time"),
  also: { "Median life": { quantity: "quantile", at: 0.5 } },
};

const WEIBULL = {
  ...LIFETIMES,
  family: "weibull",
  also: { ...LIFETIMES.also, "Shape (over 1 is wear)": { quantity: "shape" } },
};

export default {
  id: "lifetimes",
  title: "Lifetimes",
  asks: "How long do they last? Survival and reliability.",
  icon: "M2 6h10v6h8v8h7v7h9v7h10",
  jobs: [
    {
      ...WEIBULL,
      id: "weibull",
      title: "Wear or early failure (Weibull)",
      about: "Each row is a unit, with the time at which it failed or was last seen working.",
      sources: [table(PUMPS, LIFETIME_COLUMNS, { codes: STATUS })],
    },
    {
      ...WEIBULL,
      id: "inspections",
      title: "Found at inspections",
      about: "Each row has units that failed between two times. Leave the second empty for those that still work.",
      sources: [
        table(
          ["Last working|Found failed|Units", "0|250|1", "250|500|4", "500|750|7", "750|1000|9", "1000||39"],
          [
            column("columns/lower", "Last seen working", { like: /low|last|from|start|left/i }),
            column("columns/upper", "Found failed", { like: /upp|found|^to$|end|right/i }),
            column("columns/repeats", "Units in the row", { optional: true, like: /units|count|number|^n$/i }),
          ],
        ),
      ],
    },
    {
      ...LIFETIMES,
      id: "lognormal-lifetimes",
      family: "lognormal-censored",
      title: "Fatigue or repair times (lognormal)",
      about:
        "Each row is a unit, with the time at which it failed or was last seen working. The times have a long tail.",
      sources: [table(PUMPS, LIFETIME_COLUMNS, { codes: STATUS })],
      options: questions("mean"),
    },
    {
      ...LIFETIMES,
      id: "constant-hazard",
      family: "gamma-exponential",
      title: "A constant failure rate",
      views: { survival: "Survival curve", posterior: "Estimate" },
      about: "Age makes no difference, so the number of failures and the total time are enough.",
      sources: [
        boxes("Totals", [
          count("data/events", "Failures", { example: "7" }),
          amount("data/total_time", "Total time, over all units", { example: "10880" }),
        ]),
        table(["Hours|Status", ...failed(90, 310, 480, 1150, 1900, 2600), ...running(3000, 3000)], LIFETIME_COLUMNS, {
          ...WITH_MEDIAN,
          codes: STATUS,
        }),
      ],
    },
    {
      ...COMPARE,
      id: "compare-lifetimes",
      family: "weibull",
      noun: "median life",
      title: "Compare groups",
      about: "Each group has a Weibull curve of its own. Their median lives are compared.",
      sets: { quantity: "quantile", at: 0.5 },
      sources: [
        groupedTable(
          rowsOf("Seal|Hours|Status", {
            Rubber: [...failed(410, 620, 780, 950, 1080, 1200), ...running(1500)],
            Silicone: [...failed(890, 1150, 1320, 1460, 1710), ...running(1800, 1800)],
          }),
          LIFETIME_COLUMNS,
          { codes: STATUS },
        ),
      ],
    },
  ],
};
