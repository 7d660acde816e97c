// Pasted cells and uploaded files: naming their columns, and guessing which column is which.
import { looksNumeric } from "./parse.js";

/** The service takes the first row for names. Cells that plainly lack them get some, or that row would be lost. */
export function withHeaders(text) {
  const lines = text.replace(/^(\s*\n)+|\s+$/g, "").split(/\r?\n/);
  const words = lines[0].trim().split(/[,;]?\s+|;/);
  if (lines.length === 1) {
    const listed = words.length === 1 && /,.*,/.test(words[0]) ? words[0].split(",") : words;
    if (listed.every(looksNumeric)) return ["Value", ...listed].join("\n");
  }
  if (lines[0].includes("\t")) {
    const cells = lines[0].split("\t");
    return cells.some(looksNumeric)
      ? [cells.map((_, index) => `Column ${index + 1}`).join("\t"), ...lines].join("\n")
      : text;
  }
  const single = /^([+−-]?[\d.]+(e[+-]?\d+)?|yes|no|true|false)$/i.test(lines[0].trim());
  return single ? ["Value", ...lines].join("\n") : text;
}

/** For each field that takes a column: the user's choice if the table has it, and otherwise the likeliest. */
export function pickColumns(fields, state, { headers, rows }) {
  const picks = {};
  const free = () => headers.filter((header) => !Object.values(picks).includes(header));
  const numeric = (header) => {
    const cells = rows.map((row) => row[headers.indexOf(header)]).filter(Boolean);
    return cells.filter(looksNumeric).length > cells.length / 2;
  };
  const isIndex = (header) => /(^|[ _])(id|no\.?|#|row|index|\[\d+\])$/i.test(header);
  const suits = (field, header) => !isIndex(header) && numeric(header) !== !!field.words;
  const ways = [
    (field) => [...headers, field.optional && ""].find((header) => header === state[field.name]),
    (field) => free().find((header) => field.like?.test(header) && (field.words || field.holds || numeric(header))),
    (field) => free().find((header) => field.holds?.test(rows[0]?.[headers.indexOf(header)])),
    (field) => (field.optional ? "" : free().find((header) => suits(field, header))),
    () => (headers.length === 1 && free()[0]) || "",
  ];
  for (const way of ways) {
    for (const field of fields.filter(({ kind, name }) => kind === "column" && !(name in picks))) {
      const header = way(field);
      if (header !== undefined) picks[field.name] = header;
    }
  }
  for (const { name } of fields.filter(({ kind }) => kind === "columns")) {
    const chosen = free().filter((header) => state[name]?.includes(JSON.stringify(header)));
    picks[name] = chosen.length ? JSON.stringify(chosen) : "";
  }
  return picks;
}
