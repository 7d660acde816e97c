// One job's form as the user has filled it in. `state` holds the text of each field, by its name.
import { pickColumns, withHeaders } from "./form/cells.js";
import { LABELS, READING } from "./jobs/fields.js";

const LONGEST_LINKED_TABLE = 20_000; // characters; mail and chat programs cut longer links
const MOST_ROWS = 100;

export class Session {
  file = null;
  preview = null; // the answer from /v1/columns

  constructor(job, state = {}) {
    this.job = job;
    this.start = startingState(job);
    this.state = { ...this.start, ...state };
  }

  get source() {
    return this.job.sources.find(({ id }) => id === this.state.source) ?? this.job.sources[0];
  }

  get priorForm() {
    return this.job.priors.find(({ id }) => id === this.state.prior) ?? this.job.priors[0];
  }

  /** The file or the pasted cells, as fields of a request. */
  get upload() {
    if (this.file) return { file: this.file };
    return this.state.text?.trim() ? { text: withHeaders(this.state.text) } : null;
  }

  /** The state, with what the table's preview implies. */
  get values() {
    if (!this.source.table || !this.preview) return this.state;
    const picks = pickColumns(this.source.fields, this.state, this.preview);
    const firstGroup = this.preview.rows[0]?.[this.preview.headers.indexOf(picks.group_by)];
    return { ...this.state, ...picks, control: this.state.control?.trim() || firstGroup };
  }

  /** The fields of each row, for data that are typed as a grid. */
  get rows() {
    const grid = this.source.grid;
    const length = grid ? Math.min(Math.max(Number(this.state.rows) || 0, 2), MOST_ROWS) : 0;
    return Array.from({ length }, (_, row) => rowFields(grid, row));
  }

  /** The fields that apply now, by the part of the form that they stand in. */
  get parts() {
    const { job, source, values } = this;
    const apply = (fields) => fields.filter(({ when }) => !when || when(values));
    const options = apply([...(source.options ?? []), ...job.options, ...LABELS]);
    return {
      data: source.table && !this.preview ? [] : apply(source.fields ?? []),
      reading: source.table ? apply([...(source.codes ?? []), ...READING]) : [],
      question: options.filter(({ more }) => !more),
      prior: this.priorForm.fields ?? [],
      more: options.filter(({ more }) => more),
    };
  }

  get fields() {
    return [...this.rows.flat(), ...Object.values(this.parts).flat()];
  }

  /** The names of the fields that hold the data. */
  get dataNames() {
    if (this.source.table) return ["text"];
    const fields = [...this.rows.flat(), ...(this.source.fields ?? [])];
    return fields.filter((field) => field.kind !== "name" && !field.start).map(({ name }) => name);
  }

  get isExample() {
    const unchanged = this.dataNames.every((name) => this.state[name] === this.start[name]);
    return unchanged && !(this.source.table && this.file);
  }

  clearData() {
    for (const name of this.dataNames) this.state[name] = "";
    this.file = this.preview = null;
  }

  addRow() {
    this.state.rows = String(this.rows.length + 1);
  }

  removeRow(row) {
    const rows = this.rows;
    for (const [above, fields] of [...rows.entries()].slice(row)) {
      for (const [column, { name }] of fields.entries()) {
        this.state[name] = rows[above + 1] ? (this.state[rows[above + 1][column].name] ?? "") : "";
      }
    }
    this.state.rows = String(rows.length - 1);
  }

  get linkHoldsData() {
    return !this.source.table || (!this.file && this.state.text.length <= LONGEST_LINKED_TABLE);
  }

  /** A URL's fragment, which browsers do not send. It has every field in use, so a new release's defaults cannot alter it. */
  get fragment() {
    const own = ["source", "prior", this.source.grid && "rows", this.source.table && "text"];
    const names = [
      ...own,
      ...this.fields.map(({ name }) => name),
      ...(this.source.fields ?? []).map(({ name }) => name),
    ];
    const state = { ...this.state, ...(this.linkHoldsData ? {} : { text: "" }) };
    const used = [...new Set(names)].filter((name) => name in state).map((name) => [name, state[name]]);
    return `#${this.job.id}?${new URLSearchParams(used).toString().replaceAll("%2F", "/")}`;
  }
}

function rowFields(grid, row) {
  const nameOf = (index) => `${index + 1}/name`;
  const others = Array.from({ length: row }, (_, index) => nameOf(index));
  const path = row === 0 ? grid.firstName : undefined;
  const name = { kind: "name", name: nameOf(row), label: grid.label, row, others, path };
  const cell = (field) => ({
    ...field,
    row,
    name: `${row + 1}/${field.name}`,
    path: (values) => [grid.path(values[name.name]?.trim() ?? "", field)],
  });
  return [name, ...grid.fields.map(cell)];
}

function startingState(job) {
  const state = { source: job.sources[0].id, prior: job.priors[0].id };
  const fields = [...job.sources.flatMap((source) => source.fields ?? []), ...job.options];
  for (const { name, start, example, options } of fields) {
    const text = start ?? example ?? options?.[0].value;
    if (text !== undefined) state[name] = text;
  }
  for (const { table, grid } of job.sources) {
    if (table) state.text = table;
    if (grid) state.rows = String(grid.example.length);
    for (const [row, cells] of grid?.example.entries() ?? []) {
      for (const [column, { name }] of rowFields(grid, row).entries()) state[name] = cells[column];
    }
  }
  return state;
}
