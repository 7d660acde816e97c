// A reading's tables, on the screen and as CSV.
import { button, h, save } from "../dom.js";

const MOST_SHOWN = 200;

function csv({ headers, rows }) {
  // The apostrophe stops a spreadsheet from taking a user's text for a formula.
  const quoted = (text) => `"${text.replace(/(^|[;\t])(?=\s*[=+@-])/g, "$1'").replaceAll('"', '""')}"`;
  const written = (cell) => (typeof cell === "string" ? quoted(cell) : (cell.value ?? ""));
  const lines = [headers, ...rows].map((row) => `${row.map(written).join(",")}\r\n`);
  return new Blob(["\ufeff", ...lines], { type: "text/csv" }); // Excel needs the mark to read UTF-8
}

/** `fileName` makes a file's name from its last words. */
export function drawTable(table, fileName) {
  const { caption, headers, rows } = table;
  const align = (cell) => ({ class: typeof cell === "string" && "words" });
  const drawRow = (cells) =>
    h(
      "tr",
      null,
      cells.map((cell) => h("td", align(cell), cell.text ?? cell)),
    );
  const head = h(
    "tr",
    null,
    headers.map((header, index) => h("th", { scope: "col", ...align(rows[0][index]) }, header)),
  );
  const saving = button("Save CSV", () => save(csv(table), fileName(caption, "csv")), {
    "aria-label": `Save CSV: ${caption}`,
  });
  return h(
    "section",
    null,
    h("div", { class: "bar" }, h("h3", null, caption), saving),
    h(
      "div",
      { class: "scrolls", tabindex: 0, role: "group", "aria-label": caption },
      h("table", null, h("thead", null, head), h("tbody", null, rows.slice(0, MOST_SHOWN).map(drawRow))),
    ),
    rows.length > MOST_SHOWN &&
      h("p", { class: "hint" }, `The first ${MOST_SHOWN} rows are shown. The CSV has them all.`),
  );
}
