// Numbers as people read them. Only the screen is rounded: a saved table has every digit.

const withSign = (text) => text.replace(/^-/, "−");

/** Three digits, or as many more as it takes to tell apart the ends of an interval of this width. */
export function plain(value, width) {
  if (!Number.isFinite(value)) return "—";
  const needed = width > 0 && value ? Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(width)) + 2 : 0;
  const digits = Math.min(Math.max(needed, 3), 15);
  const extreme = value !== 0 && (Math.abs(value) < 1e-5 || Math.abs(value) >= 1e12);
  const style = { minimumSignificantDigits: value ? digits : 1, maximumSignificantDigits: digits };
  return withSign(
    value.toLocaleString("en", { ...style, notation: extreme ? "scientific" : "standard" }).toLowerCase(),
  );
}

const hundredths = (suffix) => (value, width) =>
  Number.isFinite(value) ? plain(value * 100, width * 100) + suffix : "—";

export const percent = hundredths("%");
export const points = hundredths("");

/** A ratio, as the change that it stands for. */
export const change = (ratio, width) => (ratio === null ? "—" : (ratio > 1 ? "+" : "") + percent(ratio - 1, width));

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

export const formatOf = (job) => (job.percent ? percent : plain);
export const typedFormatOf = (job) => (job.percent ? exactPercent : exact);

/** A table's cell: the value to save, and the text to show. */
export const cell = (value, format, width) => ({ value, text: format(value, width) });

/** The cells of an estimate and its interval. */
export function estimateCells({ median, mean, quantiles, interval }, format) {
  const { lower, upper } = interval;
  const centre = median === undefined ? (quantiles?.[0]?.value ?? mean) : median;
  return [centre, lower, upper].map((value) => cell(value, format, upper - lower));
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
