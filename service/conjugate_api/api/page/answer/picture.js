// The answer's picture, with a tab for each view. It is drawn at the width of its box, so its text keeps its size.
import { draw } from "../client.js";
import { button, fill, h, save } from "../dom.js";

const PRINT_WIDTH = 2400;

/** Shows a picture in an element. The old one stays until the new one is ready, so that the page does not jump. */
export async function showPicture(box, blob, alt, signal) {
  const image = h("img", { src: URL.createObjectURL(blob), alt });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  if (!signal.aborted) fill(box, image);
}

export class Picture {
  #bar = h("div", { class: "bar" });
  #frame = h("div", { class: "frame" });
  #drawing = new AbortController();
  #view;
  element = h("section", { class: "picture" }, this.#bar, this.#frame);

  show(request, views, labels, alt, fileName) {
    const names = Object.keys(views);
    if (!names.includes(this.#view)) this.#view = names[0];
    // The user's own title and label come last, and so prevail.
    const figure = () => ({ view: this.#view, ...labels?.[this.#view], ...request.body.figure });
    const redraw = () => this.#draw(request, figure(), alt);
    const tabs = names.map((view) =>
      button(
        views[view],
        () => {
          this.#view = view;
          for (const [index, tab] of tabs.entries()) tab.ariaPressed = names[index] === view;
          redraw();
        },
        { "aria-pressed": String(view === this.#view) },
      ),
    );
    const saving = (format, size) =>
      button(`Save ${format.toUpperCase()}`, () => {
        const name = fileName(names.length > 1 ? views[this.#view] : "", format);
        draw(request, { ...figure(), ...size }, format).then(
          (blob) => save(blob, name),
          (problem) => this.#fail(problem, redraw),
        );
      });
    const choice =
      names.length > 1
        ? h("div", { class: "tabs", role: "group", "aria-label": "Pictures" }, tabs)
        : h("h3", null, "Picture");
    fill(this.#bar, choice, h("div", { class: "buttons" }, saving("png", { width: PRINT_WIDTH }), saving("svg")));
    return redraw();
  }

  async #draw(request, figure, alt) {
    this.#drawing.abort();
    this.#drawing = new AbortController();
    const { signal } = this.#drawing;
    this.#frame.ariaBusy = true;
    try {
      const width = Math.min(Math.max(this.#frame.clientWidth, 320), 800);
      await showPicture(this.#frame, await draw(request, { ...figure, width }, "svg", signal), alt, signal);
    } catch (problem) {
      if (!signal.aborted) this.#fail(problem, () => this.#draw(request, figure, alt));
    }
    if (!signal.aborted) this.#frame.ariaBusy = false;
  }

  #fail(problem, retry) {
    const again = problem.status !== 422 && button("Try again", retry);
    fill(this.#frame, h("p", { class: "hint" }, `There is no picture. ${problem.message} `, again));
  }
}
