// A job's form and its answer, which follows the form as it changes.
import { adviceFor } from "./answer/advice.js";
import { worded } from "./answer/messages.js";
import { Panel } from "./answer/panel.js";
import { showPicture } from "./answer/picture.js";
import { ask, draw, Problem } from "./client.js";
import { fill, h } from "./dom.js";
import { chooseFile } from "./form/data.js";
import { Form } from "./form/form.js";
import { Mistake } from "./form/parse.js";
import { traced } from "./request.js";
import { headerWarnings, loadPreview, priorRequest, readForm, requestFor, solve } from "./solve.js";

const TYPING_PAUSE = 250; // milliseconds

export class Workspace {
  #asking = new AbortController();
  #timer;

  /** `take` carries out one of the steps from advice.js. */
  constructor(session, take) {
    this.session = session;
    this.form = new Form(session, () => this.#changed());
    this.panel = new Panel(session, take, () => this.refresh());
    this.element = h("div", { class: "workspace" }, this.form.element, this.panel.element);
  }

  get takesFiles() {
    return this.session.job.sources.some(({ table }) => table);
  }

  openFile(file) {
    this.form.edit(() => chooseFile(this.session, file), "choose-file");
  }

  stop() {
    clearTimeout(this.#timer);
    this.#asking.abort();
    this.#asking = new AbortController();
  }

  #changed() {
    this.stop();
    this.panel.element.ariaBusy = true;
    this.#timer = setTimeout(() => {
      history.replaceState(null, "", this.session.fragment);
      this.refresh();
    }, TYPING_PAUSE);
  }

  async refresh() {
    this.stop();
    const { signal } = this.#asking;
    this.panel.element.ariaBusy = true;
    this.places = [];
    try {
      await this.#answer(signal);
    } catch (error) {
      if (!signal.aborted) this.#showFailure(error);
    } finally {
      if (!signal.aborted) this.panel.element.ariaBusy = false;
    }
  }

  async #answer(signal) {
    const { session, form, panel } = this;
    if (session.source.table) await loadPreview(session, signal).finally(() => signal.aborted || form.update());
    const { body, missing, mistakes, places } = readForm(session);
    this.places = places;
    const inPrior = (field) => session.parts.prior.includes(field);
    const priorIsRead = ![...missing, ...mistakes.map(({ field }) => field)].some(inPrior);
    this.#showPrior(priorIsRead && body, signal);
    if (mistakes.length) return this.#showErrors(mistakes);
    if (missing.length || (session.source.table && !session.upload)) {
      form.showErrors([]);
      const labels = new Intl.ListFormat("en-GB").format(new Set(missing.map(({ label }) => `“${label}”`)));
      const cells = session.source.table && !session.upload;
      return panel.showMessage(
        cells ? "Paste some cells or choose a file, and the answer will appear here." : `The answer needs ${labels}.`,
      );
    }
    const { request, answer } = await solve(session, await requestFor(session, body, signal), signal);
    const reading = await session.job.read({
      job: session.job,
      values: session.values,
      request,
      answer,
      ask: (other) => ask(other, signal),
    });
    signal.throwIfAborted();
    form.showErrors([]);
    reading.warnings = [...headerWarnings(session), ...(reading.warnings ?? answer.warnings)];
    panel.showReading(reading, request, answer);
  }

  /** A prior that the user stated is drawn by itself. If it is at fault, the answer's own request says so. */
  async #showPrior(body, signal) {
    const { priorForm } = this.session;
    const box = this.form.priorPicture;
    try {
      const request = body && priorForm.fields && (await priorRequest(this.session, body, signal));
      if (!request) return fill(box);
      const figure = { title: "", curves: ["prior"], width: Math.max(box.clientWidth, 320), height: 300 };
      await showPicture(box, await draw(request, figure, "svg", signal), "A picture of the prior", signal);
    } catch {
      if (!signal.aborted) fill(box);
    }
  }

  #showFailure(error) {
    if (error instanceof Mistake) return this.#showErrors([{ steps: ["prior"], message: error.message }]);
    if (error instanceof Problem && error.errors.length) {
      return this.#showErrors(error.errors.map((each) => traced(each, this.places, this.session.fields)));
    }
    this.form.showErrors([]);
    if (error instanceof Problem) return this.panel.showProblem(error);
    this.panel.showProblem({ message: "The answer could not be shown." });
    reportError(error);
  }

  #showErrors(errors) {
    const { session, form, panel } = this;
    const placeOf = ({ field, steps }) =>
      field?.name ?? (steps.includes("prior") ? "prior" : session.source.table && "text");
    const shown = (error) => ({
      name: placeOf(error),
      content: [worded(error.message), panel.buttons(adviceFor(error, session))],
      opens: /`(codes|encoding)`/.test(error.message),
    });
    form.showErrors(errors.filter(placeOf).map(shown));
    const unplaced = errors.find((error) => !placeOf(error));
    const [{ field, message }] = errors;
    const own = field && message.startsWith("This ");
    panel.showMessage(unplaced?.message ?? (own ? message.replace("This", `“${field.label}”`) : message));
  }
}
