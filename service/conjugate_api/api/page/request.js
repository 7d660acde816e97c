// From a form's fields to the request that they describe.
import { Mistake, PARSERS } from "./form/parse.js";

/** Puts a value at a path: a list of steps, or steps joined by slashes, where digits are places in a list. */
export function put(body, path, value) {
  const steps = Array.isArray(path) ? path : path.split("/").map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  let node = body;
  for (const [index, step] of steps.slice(0, -1).entries()) {
    // With no prototype, any name that a user types is an ordinary key.
    node[step] ??= typeof steps[index + 1] === "number" ? [] : Object.create(null);
    node = node[step];
  }
  node[steps.at(-1)] = value;
  return steps;
}

export function putAll(body, values) {
  for (const [path, value] of Object.entries(values ?? {})) put(body, path, structuredClone(value));
  return body;
}

/** A copy of a request with some values changed. One that is undefined is left out. */
export function changed({ route, body }, values) {
  const copy = putAll({ ...JSON.parse(JSON.stringify(body)), file: body.file }, values);
  return { route, body: Object.fromEntries(Object.entries(copy).filter(([, value]) => value !== undefined)) };
}

/**
 * Reads the fields into a body. `missing` has those that are still to be filled in, `mistakes` those that cannot be
 * read, and `places` says where each value went, so that the service's errors can be traced back.
 */
export function readFields(fields, values, fixed) {
  const reading = { body: putAll({}, fixed), missing: [], mistakes: [], places: [] };
  for (const field of fields) {
    const text = (values[field.name] ?? field.options?.[0].value ?? "").trim();
    if (!text) {
      if (!field.optional && field.kind !== "choice") reading.missing.push(field);
      continue;
    }
    try {
      const value = PARSERS[field.kind](text, field, values);
      const paths = typeof field.path === "function" ? field.path(values) : [field.path ?? []].flat();
      for (const path of paths) reading.places.push({ field, steps: put(reading.body, path, value).map(String) });
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      reading.mistakes.push({ field, message: error.message });
    }
  }
  return reading;
}

/** The field that one of the service's errors is about, if there is one, and the message in the form's words. */
export function traced({ pointer, detail }, places, fields) {
  const unescaped = (step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~");
  const steps = pointer.split("/").slice(1).map(unescaped);
  const within = (place) => steps.length && steps.every((step, index) => step === (place.steps[index] ?? step));
  const candidates = places.filter(within);
  const field = candidates[0]?.field ?? fields.find(({ name }) => name === steps.join("/"));
  const whole = candidates.length > 1 || steps[0] === "file" || steps[0] === "text";
  const subject = { file: "The table", text: "The table", prior: "The prior" }[steps[0]] ?? "The input";
  const path = detail.match(/^\S+/)[0].startsWith(steps[0]) && new RegExp(`^.*?(?<=${lastStep(steps)}\\]?) `);
  return { field, steps, message: path ? detail.replace(path, `${whole || !field ? subject : "This"} `) : detail };
}

const lastStep = (steps) => steps.at(-1).replace(/[^\w ]/g, ".");
