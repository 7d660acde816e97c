// Numbers as people read them. Only the screen is rounded: a saved table has every digit.

const withSign = (text) => text.replace(/^-/, "−");

const magnitude = (value) => Math.floor(Math.log10(Math.abs(value)));

/** Three digits, or more if it takes more to tell the interval's ends apart, or fewer for what is nearly 0 in it. */
function digitsFor(value, lower, upper) {
  if (!(upper > lower)) return 3;
  const beyondWidth = magnitude(value) - magnitude(upper - lower);
  return lower < 0 && upper > 0 ? Math.max(beyondWidth + 3, 1) : Math.min(Math.max(beyondWidth + 2, 3), 15);
}

export function plain(value, lower, upper) {
  if (!Number.isFinite(value)) return "—";
  if (value === 0) return "0";
  const digits = digitsFor(value, lower ?? NaN, upper ?? NaN);
  const notation = Math.abs(value) < 1e-5 || Math.abs(value) >= 1e12 ? "scientific" : "standard";
  const style = { minimumSignificantDigits: digits, maximumSignificantDigits: digits, notation };
  return withSign(value.toLocaleString("en", style).toLowerCase());
}

function hundredths(suffix) {
  return (...figures) => (figures[0] === null ? "—" : plain(...figures.map((each) => (each ?? NaN) * 100)) + suffix);
}

export const percent = hundredths("%");
export const points = hundredths(" points");
export const signedPercent = (value, ...ends) => (value > 0 ? "+" : "") + percent(value, ...ends);

/** A number that the user typed, or a size. */
export const exact = (value) =>
  value === null ? "—" : withSign(value.toLocaleString("en", { maximumSignificantDigits: 10 }));
export const exactPercent = (value) => `${exact(value * 100)}%`;

/** A probability, which is never rounded to a certainty. */
export function chance(probability) {
  if (!Number.isFinite(probability)) return "—";
  if (probability > 0.999) return "over 99.9%";
  return probability < 0.001 ? "under 0.1%" : `${(probability * 100).toFixed(1)}%`;
}

export const formatOf = (job) => job.format ?? (job.percent ? percent : plain);
export const typedFormatOf = (job) => (job.percent ? exactPercent : exact);

/** A table's cell: the value to save, and the text to show. */
export const cell = (value, format, ...ends) => ({ value, text: format(value, ...ends) });

/** The cells of an estimate and its interval. */
export function estimateCells({ median, mean, quantiles, interval }, format) {
  const { lower, upper } = interval;
  const centre = median === undefined ? (quantiles?.[0]?.value ?? mean) : median;
  return [centre, lower, upper].map((value) => cell(value, format, lower, upper));
}

export function estimateHeaders({ interval }, centre = "Estimate") {
  const level = exactPercent(interval.level);
  return [centre, `${level} lower`, `${level} upper`];
}

/** One row of an answer that has a column in place of each number. */
export function rowOf(node, row) {
  if (node === null || typeof node !== "object") return node;
  if (!Array.isArray(node))
    return Object.fromEntries(Object.entries(node).map(([key, item]) => [key, rowOf(item, row)]));
  return node.every((item) => item && typeof item === "object") ? node.map((item) => rowOf(item, row)) : node[row];
}
