// A job's form. It is drawn from the session, and reports each change.
import { button, fill, h, patch } from "../dom.js";
import { block, errorPlace, select } from "./controls.js";
import { gridBlock, tableBlocks } from "./data.js";

const fieldsBox = () => h("div", { class: "fields" });

export class Form {
  #boxes = { data: fieldsBox(), reading: fieldsBox(), question: fieldsBox(), prior: fieldsBox(), more: fieldsBox() };
  #sources = h("div");
  #reading = h("details", null, h("summary", null, "How to read the table"), this.#boxes.reading);
  #question = h("section", null, h("h2", null, "Question"), this.#boxes.question);
  priorPicture = h("div", { class: "frame" });

  constructor(session, onChange) {
    Object.assign(this, { session, onChange });
    const clear = () => this.edit(() => session.clearData(), `field-${session.dataNames[0]}`);
    const heading = h(
      "div",
      { class: "bar" },
      h("h2", null, session.job.heading ?? "Data"),
      button("Clear", clear, { class: "quiet" }),
    );
    this.element = h(
      "form",
      { class: "card", "aria-label": "Inputs", autocomplete: "off", onsubmit: (event) => event.preventDefault() },
      h("section", null, heading, this.#sources, this.#boxes.data, this.#reading),
      this.#question,
      h(
        "section",
        null,
        h("h2", null, session.job.priorOf ? "Prior for the control" : "Prior"),
        this.#boxes.prior,
        errorPlace("prior"),
        this.priorPicture,
      ),
      h("section", null, h("details", null, h("summary", null, "More options"), this.#boxes.more)),
    );
    this.redraw();
  }

  change = (name, text) => {
    this.session.state[name] = text;
    this.update();
    this.onChange();
  };

  /** For a change that no one control shows. Drawing anew loses the focus, so it goes to the element with this id. */
  edit = (alter, focus) => {
    alter();
    this.redraw();
    document.getElementById(focus)?.focus();
    this.onChange();
  };

  redraw() {
    for (const box of Object.values(this.#boxes)) fill(box);
    const { job, source, state } = this.session;
    const tab = ({ id, label }) => {
      const choose = () => this.edit(() => Object.assign(state, { source: id }), `source-${id}`);
      return button(label, choose, { id: `source-${id}`, "aria-pressed": String(id === source.id) });
    };
    fill(
      this.#sources,
      job.sources.length > 1 &&
        h("div", { class: "tabs", role: "group", "aria-label": "Ways to enter data" }, job.sources.map(tab)),
    );
    this.update();
  }

  /** Adds and removes what the session's state calls for, and leaves the other controls alone. */
  update() {
    const { session } = this;
    const { source, parts, values } = session;
    const first = {
      data: source.table ? tableBlocks(session, this) : source.grid ? [gridBlock(session, this)] : [],
      prior: this.#priorBlocks(),
    };
    for (const [part, box] of Object.entries(this.#boxes)) {
      patch(box, [...(first[part] ?? []), ...parts[part].map((field) => block(field, session, this.change))]);
    }
    // Choosing one column can change the guess for another, and the control group is the first unless one is typed.
    for (const { kind, name } of parts.data) if (kind === "column") this.#control(name).value = values[name];
    if (this.#control("control")) this.#control("control").placeholder = values.control ?? "";
    this.#reading.hidden = !parts.reading.length;
    this.#question.hidden = !parts.question.length;
  }

  #control(name) {
    return this.element.elements.namedItem(name);
  }

  #priorBlocks() {
    const { job, priorForm, state } = this.session;
    const offered = job.priors.filter(({ id, fields }) => fields?.[0].kind !== "stored" || state[id]);
    const field = { name: "prior", label: "What you knew before", wide: true };
    const options = offered.map(({ id, label }) => ({ value: id, label }));
    const menu = () =>
      h(
        "div",
        { class: "field wide" },
        h("label", { for: "field-prior" }, field.label),
        select(field, options, priorForm.id, this.change),
      );
    const spans = job.operation === "series" && priorForm === job.priors[0] && state.moves !== "drift";
    const shared = job.operation === "compare" && priorForm.about ? " It applies to each group." : "";
    const about = spans
      ? "Each period’s level is drawn from a prior that is wide enough to span these data."
      : (priorForm.about ?? "") + shared;
    return [["prior", menu], ...(about ? [[about, () => h("p", { class: "hint wide" }, about)]] : [])];
  }

  /** Each error has the name of its place, and its content. */
  showErrors(errors) {
    for (const place of this.element.querySelectorAll(".error")) fill(place);
    for (const control of this.element.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
    for (const { name, content, opens } of errors) {
      const place = document.getElementById(`error-${name}`);
      place.append(h("div", null, content));
      this.#control(name)?.setAttribute("aria-invalid", "true");
      place.closest("details")?.setAttribute("open", "");
      if (opens) this.#reading.open = true;
    }
  }
}
