// What was measured: the parts that jobs about the same kind of data have in common.
// `noun` names the quantity in a sentence, and `percent` says to show it as a percentage.
import { amount, codes, column, count } from "./fields.js";

export const PROPORTION = { family: "beta-binomial", noun: "proportion", percent: true };
export const RATE = { family: "gamma-poisson", noun: "rate" };
export const MEAN = { family: "normal", noun: "mean" };
export const SKEWED = { family: "lognormal", noun: "median" };
export const CLUSTERED = { family: "hierarchical-poisson", noun: "mean rate" };

export const SUCCESSES = /succe|conver|click|respon|event|error|defect|cured|outcome|result|germin/i;
export const TRIALS = /trial|total|visit|view|patients|request|sown|^n$|size/i;
export const EXPOSURE = /expos|hour|minute|night|area|effort|years|km|miles/i;

export const YES_OR_NO_CELL = /^(yes|no|true|false)$/i;
export const YES_OR_NO = codes("values", "Text that means yes", "Text that means no");
export const STATUS = codes("observed", "Text that means failed", "Text that means still going");

export const EVENT_COLUMNS = [
  column("columns/values", "Events", { like: /event|count|case|fault|accident/i }),
  column("columns/exposures", "Exposure", { optional: true, like: EXPOSURE, hint: "If rows differ in time or area" }),
];

export const VALUE_COLUMN = column("columns/values", "Values", { like: /value|score|amount/i });

/** One column of yes and no, or two of counts. */
export const OUTCOME_COLUMNS = [
  column((values) => [values["columns/trials"] ? "columns/successes" : "columns/values"], "Successes", {
    name: "columns/successes",
    like: SUCCESSES,
    holds: YES_OR_NO_CELL,
    hint: "A count, or yes and no",
  }),
  column("columns/trials", "Out of", { optional: true, like: TRIALS, hint: "None, for yes and no" }),
];

export const LIFETIME_COLUMNS = [
  column("columns/values", "Time", { like: /time|hour|day|month|cycle|life|age/i }),
  column("columns/observed", "Failed or not", {
    optional: true,
    words: true,
    like: /status|state|fail|event|cens|cnsr|observed|dead|died|outcome/i,
    holds: /^(fail|run|cens|susp|dead|alive|[fs]$)/i,
    hint: "None, if all failed",
  }),
];

/** The boxes for each kind of summary, by the name of its data field. */
export const BOXES = {
  successes: count("data/successes", "Successes"),
  trials: count("data/trials", "Out of"),
  events: count("data/events", "Events"),
  exposure: amount("data/exposure", "Exposure"),
  mean: amount("data/mean", "Mean"),
  sd: amount("data/sd", "Standard deviation", { short: "SD" }),
  n: count("data/n", "Number of values", { short: "Number" }),
};

/** Boxes with examples, from {name: example}. */
export const filled = (examples) => Object.entries(examples).map(([name, example]) => ({ ...BOXES[name], example }));

/** A table's answer for these families has no median unless it is asked for. */
export const WITH_MEDIAN = { sets: { quantiles: [0.5] } };
