// The words in which a job's form is described.
//
// A field's `path` is where its value goes in the request, and is also its name unless it is given another. It may have:
//   example, start  its first text; `Clear` removes an example, and keeps a start
//   optional        it may be left empty
//   hint, unit      shown under it, and at its end
//   more            it stands under "More options"
//   when            a test of the other fields' text, if it does not always apply
//   like, words     for a column: what its header may look like, and whether it holds words and not numbers
//   holds           for a column: what its cells may look like
//   after           for several columns: the field whose column comes first in the list

const field = (kind) => (path, label, details) => ({ kind, name: path, path, label, ...details });

export const count = field("count");
export const amount = field("amount");
export const amounts = field("amounts");
export const text = field("text");
export const column = field("column");
export const columns = field("columns");
export const stored = field("stored");
export const percent = (path, label, details) => field("percent")(path, label, { unit: "%", ...details });

/** `options` is {value: label}. The first is the default, and an empty value is not sent. */
export function choice(path, label, options, details) {
  const listed = Object.entries(options).map(([value, words]) => ({ value, label: words }));
  return field("choice")(path, label, { options: listed, ...details });
}

/** A choice that only decides which other fields apply. */
export const branch = (name, label, options, details) => choice(undefined, label, options, { name, ...details });

/** Two boxes for the cell texts that stand for 1 and for 0 in a data field. */
export function codes(dataField, one, zero) {
  const code = (name, label, means) => {
    const path = (values) => [["codes", dataField, values[name].trim()]];
    return field("code")(path, label, { name, means, optional: true });
  };
  return [code("codes/1", one, 1), code("codes/0", zero, 0)];
}

// The ways to enter data. `sets` holds further values for the request, by path.
export const boxes = (label, fields, details) => ({ id: "boxes", label, fields, ...details });
export const grid = (label, layout, details) => ({ id: "boxes", label, grid: layout, ...details });

/** `example` is a list of rows, whose cells are parted by bars. */
export function table(example, fields, details) {
  const cells = example.join("\n").replaceAll("|", "\t");
  return { id: "table", label: "Paste or upload", table: cells, fields, ...details };
}

export const LEVEL = percent("level", "Interval", { start: "95", least: 1, more: true });

export const LABELS = [
  text("figure/title", "Picture’s title", { optional: true, more: true, wide: true }),
  text("figure/x_label", "Label of its x axis", { optional: true, more: true, wide: true }),
];

const unsettled = { "": "Ask if it matters" };

/** What settles a file that can be read in more than one way. */
export const READING = [
  choice("decimal", "Decimal mark", { ...unsettled, point: "Point, as in 1.5", comma: "Comma, as in 1,5" }),
  choice("labels", "Labels such as A and a", { ...unsettled, "ignore-case": "The same", exact: "Different" }),
  choice("hidden_rows", "Hidden rows", { ...unsettled, include: "Read them", skip: "Leave them out" }),
  text("encoding", "Encoding", { optional: true, hint: "Such as cp1250" }),
];
