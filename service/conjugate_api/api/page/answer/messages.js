// The service's warnings and errors, for a reader who sees the form and not the request.
import { h } from "../dom.js";

const REWORDINGS = [
  // The page's table is one result, and not a group called "all".
  [/In 1 of 1 groups \(all\)\. The worst is all | \(for all\)/g, ""],
  [/In 1 of 1 groups \(all\) the/, "The"],
  // The form has no such fields, or fills them in by itself.
  [/ For the rest alone, send `?failures`?\.|, unless `?fractional`? is true|, with the prior named `reference`/g, ""],
  [/ Add "observed": .*/, " Choose it under “Failed or not”."],
  [/^The prior fit no distribution: the two p must differ.*/, "“To” must be above “From”."],
  [/more than trials, which counts the successes too/, "more than “Out of”"],
  [/`codes`(, such as \{.*\})?/, "“How to read the table”"],
];

const WARNING_TITLES = {
  "prior-data-conflict": "The data are at odds with what was assumed",
  "prior-decides": "This result comes from the prior",
  overdispersion: "The data vary more than this model allows",
  "poor-fit": "The model fits poorly",
  extrapolated: "This reaches far beyond the data",
  "improper-steps": "Some steps have no estimate",
};

export const warningTitle = (code) => WARNING_TITLES[code] ?? code.replaceAll("-", " ");

/** A message as text and elements. The service puts the names of fields between backticks. */
export function worded(message) {
  const text = REWORDINGS.reduce((soFar, [pattern, words]) => soFar.replace(pattern, words), message);
  return text.split("`").map((part, index) => (index % 2 ? h("code", null, part) : part));
}
