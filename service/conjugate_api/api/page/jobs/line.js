import { line } from "../answer/estimates.js";
import { amount, column, columns, LEVEL, table } from "./fields.js";

export default {
  id: "line",
  title: "Fit a line",
  asks: "How does one thing change with another?",
  icon: "M2 34L46 6M9 22v.1M17 31v.1M24 13v.1M33 22v.1M37 5v.1",
  jobs: [
    {
      id: "regression",
      family: "linear-regression",
      noun: "slope",
      title: "Linear regression",
      about: "An outcome follows a straight line in a predictor, with even scatter about it.",
      operation: "update",
      read: line,
      sets: { include: ["explanation"] },
      views: { regression: "Line", posterior: "Slope" },
      sources: [
        table(
          ["Dose|Yield", "0|4.1", "10|4.9", "20|4.7", "30|5.8", "40|6.3", "50|6.1", "60|7.4", "70|7.2", "80|8.1"],
          [
            column(["columns/x/0", "quantity"], "Predictor (x)", { name: "x", like: /^x$/i }),
            column("columns/y", "Outcome (y)", { name: "y", like: /^y$/i }),
            columns("columns/x", "Adjust for", { name: "others", after: "x", optional: true, wide: true }),
          ],
        ),
      ],
      options: [
        amount((values) => [["predict", "x", values.x]], "Predict the outcome where x is", {
          name: "predict",
          optional: true,
          wide: true,
          when: (values) => !values.others,
        }),
        LEVEL,
      ],
    },
  ],
};
