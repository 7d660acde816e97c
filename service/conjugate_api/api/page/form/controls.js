// The control for each kind of field. `change` is called with a field's name and its new text.
import { h } from "../dom.js";

const idOf = ({ name }) => `field-${name}`;

export function input(field, text, change, attributes) {
  // A phone's decimal keypad has no minus sign, so it is only for what cannot be negative.
  const keypad = { count: "numeric", percent: field.least < 0 ? null : "decimal" }[field.kind];
  const oninput = (event) => change(field.name, event.target.value);
  const described = `hint-${field.name} error-${field.name}`;
  return h("input", {
    id: idOf(field),
    name: field.name,
    value: text,
    inputmode: keypad,
    "aria-describedby": described,
    oninput,
    ...attributes,
  });
}

export function select(field, options, chosen, change) {
  const onchange = (event) => change(field.name, event.target.value);
  const drawn = options.map(({ value, label }) => h("option", { value, selected: value === chosen }, label));
  return h(
    "select",
    { id: idOf(field), name: field.name, "aria-describedby": `hint-${field.name} error-${field.name}`, onchange },
    drawn,
  );
}

/** Where a field's error will stand. */
export const errorPlace = (name) => h("div", { class: "error", id: `error-${name}` });

export function labelled(field, control) {
  const optional = field.optional && field.kind !== "column" && h("span", { class: "optional" }, " optional");
  return h(
    "div",
    { class: field.wide ? "field wide" : "field" },
    h("label", { for: idOf(field) }, field.label, optional),
    field.unit ? h("div", { class: "with-unit" }, control, h("span", null, field.unit)) : control,
    field.hint && h("p", { class: "hint", id: `hint-${field.name}` }, field.hint),
    errorPlace(field.name),
  );
}

function checkboxes(field, headers, text, change) {
  const boxes = headers.map((value) =>
    h("input", { type: "checkbox", value, checked: text.includes(JSON.stringify(value)) }),
  );
  const onchange = () => change(field.name, JSON.stringify(boxes.filter((box) => box.checked).map((box) => box.value)));
  const labels = boxes.map((box) => h("label", null, box, box.value));
  return h(
    "fieldset",
    { class: "field wide ticks", hidden: !boxes.length, onchange },
    h("legend", null, field.label),
    labels,
    errorPlace(field.name),
  );
}

/** Parameters that were carried on from an earlier result. They are shown, but are not for typing. */
function storedValue(field, text) {
  const rounded = text.replace(/(?<=[:,[])-?\d+\.\d{5,}(e[+-]?\d+)?/g, (number) =>
    Number(Number(number).toPrecision(5)),
  );
  const words = rounded.replace(/^\{|\}$|"/g, "").replace(/[,:]/g, "$& ");
  return h("div", { class: "field wide" }, h("p", { class: "stored" }, words), errorPlace(field.name));
}

/** A field as a block for `patch`. Its key changes whenever it has to be drawn anew. */
export function block(field, session, change) {
  const { values, state, preview } = session;
  const text = values[field.name] ?? "";
  if (field.kind === "choice") return [field.name, () => labelled(field, select(field, field.options, text, change))];
  if (field.kind === "stored") return [field.name, () => storedValue(field, text)];
  if (field.kind === "column") {
    const none = { value: "", label: field.optional ? "None" : "Choose a column" };
    const options = [none, ...preview.headers.map((value) => ({ value, label: value }))];
    return [JSON.stringify([field.name, options]), () => labelled(field, select(field, options, text, change))];
  }
  if (field.kind === "columns") {
    const taken = session.source.fields.map(({ name }) => values[name]);
    const free = preview.headers.filter((header) => !taken.includes(header));
    return [JSON.stringify([field.name, free]), () => checkboxes(field, free, text, change)];
  }
  return [field.name, () => labelled(field, input(field, state[field.name], change))];
}
