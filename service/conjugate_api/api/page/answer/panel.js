// The part of the page that shows the answer, or says why there is none.
import { setToken, token } from "../client.js";
import { button, copyButton, fill, h } from "../dom.js";
import { adviceFor, carryOn } from "./advice.js";
import { warningTitle, worded } from "./messages.js";
import { Picture } from "./picture.js";
import { asCurl, asPython } from "./snippets.js";
import { drawTable } from "./tables.js";

const SHORT_TABLE = 6; // rows; a first table this short stands above the picture

export class Panel {
  #summary = h("div", { class: "summary", role: "status" });
  #abovePicture = h("div");
  #picture = new Picture();
  #belowPicture = h("div");
  #details = h("div", { hidden: true }, this.#abovePicture, this.#picture.element, this.#belowPicture);
  // While the answer is out of sight of the form, its first sentence also stands at the foot of the screen.
  #peek = button("", () => this.element.scrollIntoView(), { class: "peek", tabindex: -1, "aria-hidden": "true" });
  element = h(
    "section",
    { class: "answer card", "aria-label": "Answer", tabindex: -1 },
    this.#summary,
    this.#details,
    this.#peek,
  );

  /** `take` carries out one of the steps from advice.js, and `retry` asks again. */
  constructor(session, take, retry) {
    Object.assign(this, { session, take, retry });
    const watch = new IntersectionObserver(([{ boundingClientRect, isIntersecting }]) => {
      this.#peek.hidden = isIntersecting;
      this.#peek.classList.toggle("ahead", boundingClientRect.top > 0);
    });
    watch.observe(this.#summary);
  }

  buttons(steps) {
    const drawn = steps.map((step) => button(step.label, () => this.take(step)));
    return drawn.length > 0 && h("div", { class: "buttons" }, drawn);
  }

  showMessage(message, ...others) {
    fill(this.#summary, h("p", { class: "waiting" }, worded(message)), others);
    fill(this.#peek, worded(message));
    this.#details.hidden = true;
  }

  showProblem({ status, message }) {
    if (status !== 401) return this.showMessage(message, status !== 422 && button("Try again", this.retry));
    const box = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" });
    const onsubmit = (event) => {
      event.preventDefault();
      setToken(box.value);
      this.retry();
    };
    const form = h(
      "form",
      { class: "token", onsubmit },
      h("label", null, "Token", box),
      h("button", null, "Use this token"),
    );
    this.showMessage(
      token() ? "That token was not accepted." : "This service needs a token. Its operator can give you one.",
      form,
    );
  }

  showReading(reading, request, answer) {
    const { job, source, isExample } = this.session;
    const headline = () => reading.headline.map((part, index) => (index % 2 ? h("strong", null, part) : part));
    fill(
      this.#summary,
      h("h2", null, "Answer", isExample && h("span", { class: "badge" }, "for the example")),
      h("p", { class: "headline" }, headline()),
      reading.sentences.length > 0 && h("p", null, reading.sentences.join(" ")),
    );
    fill(this.#peek, headline(), reading.warnings.length > 0 && h("em", null, " Read the warning."));

    const fileName = fileNamer(this.session);
    const tables = reading.tables.filter(({ rows }) => rows.length);
    const drawn = tables.map((table) => drawTable(table, fileName));
    const first = tables[0]?.rows.length <= SHORT_TABLE && drawn.shift();
    const warnings = reading.warnings.map((warning) => this.#warning(warning));
    fill(this.#abovePicture, warnings, skippedRows(answer), first);
    const steps = this.buttons(carryOn(reading, this.session));
    const next = steps && h("section", null, h("h3", null, "Carry this result on as the prior"), steps);
    fill(this.#belowPicture, drawn, next, this.#sharing(reading, request));
    this.#details.hidden = false;

    const views = source.views ?? job.views ?? { posterior: "" };
    const alt = `A picture of the answer. ${reading.headline.join("")}`;
    this.#picture.show(reading.pictured ?? request, views, reading.figure, alt, fileName);
  }

  #sharing({ explanation }, request) {
    const open = [...this.element.querySelectorAll("details[open] > summary")].map((each) => each.textContent);
    function folded(title, text, tag) {
      const content = [h(tag, { tabindex: 0 }, text), copyButton("Copy", text)];
      return h("details", { open: open.includes(title) }, h("summary", null, title), content);
    }
    const { fragment, linkHoldsData } = this.session;
    const link = copyButton("Copy link", new URL(fragment, location.href).href);
    return h(
      "section",
      { class: "sharing" },
      h("div", { class: "bar" }, h("h3", null, "Share or repeat"), link),
      h("p", { class: "hint" }, `The link holds the form${linkHoldsData ? " and its data" : ", but not the table"}.`),
      explanation && folded("In words, for a report", explanation, "p"),
      folded("As curl", asCurl(request), "pre"),
      folded("As Python", asPython(request), "pre"),
    );
  }

  #warning(warning) {
    const title = warningTitle(warning.code);
    const advice = this.buttons(adviceFor(warning, this.session));
    return h("div", { class: "warning" }, h("h3", null, title), h("p", null, worded(warning.message)), advice);
  }
}

/** Makes a saved file's name from its last words, after the picture's title or else the upload's name and the job. */
function fileNamer({ job, source, file, state }) {
  const upload = source.table && file ? file.name.replace(/\..*/, "") : "";
  const stem = state["figure/title"]?.trim() || `${upload} ${job.id}`;
  return (lastWords, ending) => {
    const words = `${stem} ${lastWords}`.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [job.id];
    return `${words.join("-")}.${ending}`;
  };
}

function skippedRows({ rows_read: read, rows_skipped: skipped = [], rows_skipped_omitted: more }) {
  if (!skipped.length) return null;
  const total = skipped.length + more;
  const title = `${total.toLocaleString("en")} ${total === 1 ? "row was" : "rows were"} left out, and ${read.toLocaleString("en")} used`;
  const reasons = skipped.map(({ line, reason }) => h("li", null, `Line ${line}: ${reason}`));
  return h("details", { class: "warning" }, h("summary", null, title), h("ul", { class: "scrolls" }, reasons));
}
