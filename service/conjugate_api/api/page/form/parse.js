// What a user typed, as the value to send. There is one parser for each kind of field.

export class Mistake extends Error {}

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}([,.' \u00a0\u202f])\d{3}(\1\d{3})*$/;

function amount(typed) {
  const text = typed.replace("−", "-").replace(/(?<=\d)[' \u00a0\u202f](?=\d{3}(\D|$))/g, "");
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new Mistake(`${typed} can be read in two ways. Type ${text.replace(",", "")} or ${text.replace(",", ".")}.`);
  }
  const thousands = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text);
  const plain = thousands ? text.replaceAll(",", "") : text.replace(",", ".");
  if (!NUMBER.test(plain) || !Number.isFinite(Number(plain))) throw new Mistake(`“${typed}” is not a number.`);
  return Number(plain);
}

function count(text) {
  return amount(GROUPED.test(text) ? text.replace(/[^\d-]/g, "") : text);
}

function percent(text, { least = 0, most = 100 }) {
  const number = amount(text.replace(/\s*%$/, ""));
  if (number < least || number >= most) throw new Mistake(`Type a percentage from ${least} to below ${most}.`);
  // Dividing by 100 leaves a stray last digit on such numbers as 0.7.
  return Number((number / 100).toPrecision(15));
}

function json(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Mistake("This part of the link is damaged.");
  }
}

/** The name of a row, which must differ from those of the rows above it. */
function name(text, { others }, values) {
  if (others.some((other) => values[other]?.trim() === text)) throw new Mistake(`There is another “${text}”.`);
  return text;
}

const same = (text) => text;

export const PARSERS = {
  amount,
  count,
  percent,
  name,
  amounts: (text) => text.split(/[;\s]+|,\s+/).map(amount),
  text: same,
  choice: same,
  column: same,
  columns: (text, { after }, values) => [values[after], ...json(text)],
  stored: json,
  code: (_, { means }) => means,
};

export const looksNumeric = (text) => /^[+−-]?[$€£]?[.,]?\d[\d.,' ]*(e[+-]?\d+)?%?$/i.test(text.trim());
