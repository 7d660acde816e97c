import { estimate, shares } from "../answer/estimates.js";
import { amount, boxes, column, count, grid, LEVEL, percent, table } from "./fields.js";
import * as measured from "./measurements.js";

const { EVENT_COLUMNS, filled, SUCCESSES, VALUE_COLUMN, WITH_MEDIAN } = measured;

export const above = (box) => box("thresholds/0", "Chance that it is above", { optional: true, wide: true });

const ESTIMATE = { operation: "update", read: estimate, sets: { include: ["explanation"] } };
const FIT = { posterior: "Estimate", predictive: "Fit to the data" };
const TICKS = ["Nest|Count", ...[3, 0, 9, 1, 0, 14, 2, 0, 6, 1, 0, 4].map((ticks, nest) => `N${nest + 1}|${ticks}`)];

export default {
  id: "estimate",
  title: "Estimate something",
  asks: "How large is it, and how sure can I be?",
  icon: "M2 34c14 0 15-28 22-28s8 28 22 28M17 34v-13M31 34v-13",
  jobs: [
    {
      ...ESTIMATE,
      ...measured.PROPORTION,
      id: "proportion",
      title: "A proportion",
      about: "Each trial is a yes or a no, such as a click, a cure or a defect.",
      sources: [
        boxes("Totals", filled({ successes: "20", trials: "100" })),
        table(
          [
            "Patient|Responded",
            ..."yes no no yes yes no no no yes no".split(" ").map((each, n) => `P${n + 1}|${each}`),
          ],
          [column("columns/values", "Yes or no", { like: SUCCESSES, holds: measured.YES_OR_NO_CELL })],
          { ...WITH_MEDIAN, codes: measured.YES_OR_NO },
        ),
      ],
      options: [above(percent), LEVEL],
    },
    {
      ...ESTIMATE,
      ...measured.RATE,
      id: "rate",
      title: "A rate",
      about: "Events are counted over some exposure, such as hours, kilometres or person-years.",
      sources: [
        boxes("Totals", filled({ events: "14", exposure: "52" })),
        table(["Line|Faults|Hours", "A|4|120", "B|7|160", "C|2|95", "D|5|140", "E|3|110"], EVENT_COLUMNS, {
          ...WITH_MEDIAN,
          views: FIT,
        }),
      ],
      options: [above(amount), LEVEL],
    },
    {
      ...ESTIMATE,
      ...measured.MEAN,
      id: "mean",
      title: "A mean",
      about: "Measurements scatter evenly about their mean, as weights or scores do.",
      sources: [
        table(["Weight", 498.2, 503.1, 501.4, 496.8, 505.0, 499.7, 502.3, 500.9, 497.5, 504.2], [VALUE_COLUMN], {
          ...WITH_MEDIAN,
          views: FIT,
        }),
        boxes("Summary", filled({ mean: "500.9", sd: "2.8", n: "10" })),
      ],
      options: [above(amount), LEVEL],
      also: { "Standard deviation": { quantity: "sd" } },
    },
    {
      ...ESTIMATE,
      ...measured.SKEWED,
      id: "skewed",
      title: "A skewed amount",
      about: "Positive amounts have a long upper tail, as prices, delays or concentrations do.",
      sources: [
        table(["Delay", 12, 31, 18, 95, 22, 9, 47, 26, 160, 15, 38, 58], [VALUE_COLUMN], {
          ...WITH_MEDIAN,
          views: FIT,
        }),
      ],
      options: [above(amount), LEVEL],
      also: { "90% of values are below": { quantity: "quantile", at: 0.9 } },
    },
    {
      ...ESTIMATE,
      ...measured.CLUSTERED,
      id: "clustered",
      title: "Patchy counts",
      about: "Each plot, animal or customer has a rate of its own, so the counts vary more than chance allows.",
      sources: [table(TICKS, EVENT_COLUMNS, { views: FIT })],
      options: [above(amount), LEVEL],
    },
    {
      ...ESTIMATE,
      id: "shares",
      family: "dirichlet-multinomial",
      noun: "share",
      percent: true,
      title: "Shares of a whole",
      about: "Each answer or item falls in one category, as in a poll.",
      read: shares,
      sets: {},
      sources: [
        grid("Counts", {
          label: "Category",
          fields: [count("count", "Count")],
          path: (name) => ["data", "counts", name],
          example: [
            ["Bus", "212"],
            ["Bicycle", "187"],
            ["Car", "96"],
          ],
        }),
      ],
      options: [LEVEL],
      views: { side_by_side: "Shares" },
    },
  ],
};
