// The form's blocks for data: a grid of boxes, or a table with its preview.
import { button, h } from "../dom.js";
import { errorPlace, input, labelled, select } from "./controls.js";

const PREVIEW_ROWS = 5;

/** `actions` are the form's: `change` for a field's text, and `edit` for any other change to the session. */
export function gridBlock(session, { change, edit }) {
  const { rows, source, state } = session;
  const noun = source.grid.label.toLowerCase();
  const box = (field) =>
    input(field, state[field.name], change, { "aria-label": `${field.label}, row ${field.row + 1}` });
  const remove = (row) =>
    button("×", () => edit(() => session.removeRow(row), "add-row"), {
      class: "quiet",
      "aria-label": `Remove row ${row + 1}`,
    });
  const drawRow = (fields, row) => [
    h(
      "tr",
      null,
      fields.map((field) => h("td", null, box(field))),
      rows.length > 2 && h("td", null, remove(row)),
    ),
    h(
      "tr",
      null,
      h(
        "td",
        { colspan: fields.length },
        fields.map(({ name }) => errorPlace(name)),
      ),
    ),
  ];
  const head = () =>
    h(
      "tr",
      null,
      rows[0].map((field) => h("th", { scope: "col" }, field.short ?? field.label)),
    );
  const add = () => edit(() => session.addRow(), `field-${rows.length + 1}/name`);
  const foot = () =>
    h("div", { class: "bar" }, button(`Add a ${noun}`, add, { id: "add-row" }), h("p", { class: "hint" }, source.hint));
  return ["grid", () => h("div", { class: "wide" }, h("table", { class: "grid" }, head(), rows.map(drawRow)), foot())];
}

export function chooseFile(session, file) {
  session.file = file;
  session.preview = null;
  Object.assign(session.state, { source: "table", text: "", sheet: "" });
}

function cellsBox(session, { change, edit }) {
  const onchange = ({ target }) => target.files[0] && edit(() => chooseFile(session, target.files[0]), "choose-file");
  const picker = h("input", { type: "file", hidden: true, onchange });
  const choose = button(session.file ? "Choose another" : "Choose a file", () => picker.click(), { id: "choose-file" });
  const oninput = ({ target }) => change("text", target.value);
  const attributes = {
    id: "field-text",
    name: "text",
    rows: 6,
    wrap: "off",
    spellcheck: "false",
    "aria-describedby": "error-text",
    oninput,
    onfocus: ({ target }) => session.isExample && target.select(), // so that pasted cells replace the example
  };
  const cells = session.file
    ? h("p", { class: "stored" }, session.file.name)
    : [
        h("label", { for: "field-text" }, "Cells from a spreadsheet, or a list of values"),
        h("textarea", attributes, `${session.state.text}`),
      ];
  const hint = h("p", { class: "hint" }, "or drop one here: CSV, TSV or Excel");
  return h(
    "div",
    { class: "field wide" },
    cells,
    h("div", { class: "bar start" }, choose, picker, hint),
    errorPlace("text"),
  );
}

function previewTable({ preview, values, source, upload, state }) {
  const roles = preview.headers.map((header) =>
    source.fields.find(({ kind, name }) => kind === "column" && values[name] === header),
  );
  const picked = (index) => ({ class: roles[index] && "picked" });
  const head = preview.headers.map((header, index) => h("th", { scope: "col", ...picked(index) }, header));
  const rows = preview.rows.slice(0, PREVIEW_ROWS).map((row) =>
    h(
      "tr",
      null,
      row.map((cell, index) => h("td", picked(index), cell)),
    ),
  );
  const count = `${preview.row_count.toLocaleString("en")} ${preview.row_count === 1 ? "row" : "rows"}`;
  const named =
    upload.text && upload.text !== state.text ? " There is no row of names, so the first row is read as data." : "";
  return h(
    "div",
    { class: "wide preview" },
    h(
      "div",
      { class: "scrolls", tabindex: 0, role: "group", "aria-label": "Preview" },
      h("table", null, h("thead", null, h("tr", null, head)), h("tbody", null, rows)),
    ),
    h(
      "p",
      { class: "hint" },
      `${count}${preview.row_count > PREVIEW_ROWS ? `, of which these are the first` : ""}.${named}`,
    ),
  );
}

export function tableBlocks(session, actions) {
  const { preview, values, source } = session;
  const blocks = [["cells", () => cellsBox(session, actions)]];
  if (preview?.sheets.length > 1) {
    const field = { name: "sheet", label: "Sheet", wide: true };
    const options = preview.sheets.map((value) => ({ value, label: value }));
    blocks.push(["sheet", () => labelled(field, select(field, options, preview.sheet, actions.change))]);
  }
  if (preview && session.upload)
    blocks.push([
      JSON.stringify([preview, source.fields.map(({ name }) => values[name])]),
      () => previewTable(session),
    ]);
  return blocks;
}
