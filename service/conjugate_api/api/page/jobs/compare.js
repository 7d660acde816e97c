import { comparison } from "../answer/comparison.js";
import { choice, column, grid, LEVEL, table, text } from "./fields.js";
import * as measured from "./measurements.js";

const { BOXES, EVENT_COLUMNS, VALUE_COLUMN } = measured;

/** Typed groups go to `compare`, and a table's go to `table`, which takes the same options under `compare`. */
const best = (place) => choice(`${place}best`, "Better is", { highest: "Higher", lowest: "Lower" }, { name: "best" });

function groups(label, names, example) {
  const path = (name, field) => ["groups", name, ...field.path.split("/")];
  const layout = { label: "Group", firstName: "control", fields: names.map((name) => BOXES[name]), path, example };
  const hint = "The first group is the control.";
  return grid(label, layout, { hint, options: [best("")], sets: { include: ["explanation"] } });
}

export function groupedTable(example, fields, details) {
  const group = column("group_by", "Group", { words: true, like: /group|arm|variant|treat|condition/i });
  const control = text("compare/control", "Control group", { name: "control", optional: true });
  const options = [control, best("compare/")];
  return table(example, [group, ...fields], { options, sets: { "compare/include": ["explanation"] }, ...details });
}

/** Example rows, from {group: its rows' other cells}. */
export const rowsOf = (header, cells) => [
  header,
  ...Object.entries(cells).flatMap(([group, rows]) => rows.map((row) => `${group}|${row}`)),
];

export const COMPARE = { operation: "compare", read: comparison, options: [LEVEL] };

export default {
  id: "compare",
  title: "Compare groups",
  asks: "Which is better, and by how much?",
  icon: "M2 34c9 0 9-22 15-22s6 22 15 22M16 34c9 0 9-28 15-28s6 28 15 28",
  jobs: [
    {
      ...COMPARE,
      ...measured.PROPORTION,
      id: "compare-proportions",
      title: "Proportions (A/B test)",
      about: "Each visitor or patient is a yes or a no.",
      sources: [
        groups(
          "Totals",
          ["successes", "trials"],
          [
            ["A", "80", "1500"],
            ["B", "104", "1480"],
          ],
        ),
        groupedTable(
          ["Variant|Conversions|Visitors", "A|80|1500", "B|104|1480", "C|91|1510"],
          measured.OUTCOME_COLUMNS,
          {
            codes: measured.YES_OR_NO,
          },
        ),
      ],
    },
    {
      ...COMPARE,
      ...measured.RATE,
      id: "compare-rates",
      title: "Rates",
      about: "Each group has events over some exposure, such as hours or person-years.",
      sources: [
        groups(
          "Totals",
          ["events", "exposure"],
          [
            ["Flyers", "31", "28"],
            ["Radio", "52", "30"],
          ],
        ),
        groupedTable(
          rowsOf("Site|Count|Nights", { Pond: ["7|3", "9|4", "5|3"], Ditch: ["2|3", "4|4", "3|2"] }),
          EVENT_COLUMNS,
        ),
      ],
    },
    {
      ...COMPARE,
      ...measured.MEAN,
      id: "compare-means",
      title: "Means",
      about: "Each group has measurements, and a spread of its own.",
      sources: [
        groupedTable(
          rowsOf("Feed|Gain", {
            Usual: [21.4, 24.9, 19.8, 23.1, 22.5, 20.7],
            New: [25.2, 23.8, 27.1, 22.9, 26.4, 24.6],
          }),
          [VALUE_COLUMN],
        ),
        groups(
          "Summary",
          ["mean", "sd", "n"],
          [
            ["Usual", "22.1", "1.8", "6"],
            ["New", "25.0", "1.6", "6"],
          ],
        ),
      ],
    },
    {
      ...COMPARE,
      id: "compare-revenue",
      family: "revenue",
      noun: "revenue per visitor",
      title: "Revenue per visitor",
      about:
        "Each row is a visitor, with 0 if they bought nothing. A count of visitors can stand for rows that are alike.",
      sources: [
        groupedTable(
          rowsOf("Variant|Revenue|Visitors", {
            A: ["0|1920", "15|24", "30|31", "55|18", "110|7"],
            B: ["0|1896", "15|27", "30|40", "55|26", "110|11"],
          }),
          [
            column("columns/values", "Amount spent", { like: /revenue|spen|amount|value/i }),
            column("columns/repeats", "Visitors in the row", { optional: true, like: /^(visitors|users|count)$/i }),
          ],
        ),
      ],
    },
    {
      ...COMPARE,
      ...measured.SKEWED,
      id: "compare-skewed",
      title: "Skewed amounts",
      about: "Positive amounts have a long upper tail. Their medians are compared.",
      sets: { quantity: "median" },
      sources: [
        groupedTable(rowsOf("Shop|Order", { East: [12, 31, 18, 95, 22, 9, 47], West: [44, 28, 160, 63, 35, 90, 51] }), [
          VALUE_COLUMN,
        ]),
      ],
    },
    {
      ...COMPARE,
      ...measured.CLUSTERED,
      id: "compare-clustered",
      title: "Patchy counts",
      about: "Each row is a plot, an animal or a customer, with a rate of its own.",
      sources: [
        groupedTable(
          rowsOf("Habitat|Count", { Verge: [3, 0, 9, 1, 0, 5, 2, 4], Hedge: [12, 4, 21, 7, 2, 15, 9, 6] }),
          EVENT_COLUMNS,
        ),
      ],
    },
  ],
};
