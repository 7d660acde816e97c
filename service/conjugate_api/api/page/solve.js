// From a filled-in form to the service's answer.
import { suggestedPrior } from "./answer/advice.js";
import { ask, Problem } from "./client.js";
import { looksNumeric, Mistake } from "./form/parse.js";
import { changed, putAll, readFields } from "./request.js";

const previewed = new WeakMap(); // for each session, the request that its preview answers

function uploadOf({ upload, state, file }) {
  const options = { sheet: file && state.sheet, encoding: state.encoding?.trim() };
  return { ...upload, ...Object.fromEntries(Object.entries(options).filter(([, text]) => text)) };
}

/** Brings the session's preview up to date with its table. */
export async function loadPreview(session, signal) {
  const body = uploadOf(session);
  const last = previewed.get(session) ?? {};
  if (session.preview && Object.keys({ ...body, ...last }).every((name) => body[name] === last[name])) return;
  session.preview = null;
  if (session.upload) session.preview = await ask({ route: "columns", body }, signal);
  previewed.set(session, body);
}

export function readForm(session) {
  const { job, source, priorForm, fields, values } = session;
  return readFields(fields, values, { ...job.sets, ...source.sets, ...priorForm.sets });
}

/** The prior as the user stated it. That of an earlier sample is the service's posterior for it. */
async function statedPrior({ job }, { prior, earlier }, signal) {
  if (!earlier) return prior;
  const request = { route: `${job.family}/update`, body: { prior, data: earlier } };
  return (await ask(request, signal).catch(blamePrior)).posterior.params;
}

/** A request with no data, whose picture shows the prior. */
export async function priorRequest(session, body, signal) {
  const { job, priorForm } = session;
  const quantity = job.family === "gamma-exponential" ? "mean_time" : undefined;
  const prior = await statedPrior(session, body, signal);
  const [family, seen] = priorForm.seen?.(prior) ?? [job.family, { prior, quantity }];
  return prior && { route: `${family}/update`, body: seen };
}

/** The request for a form that was read in full. */
export async function requestFor(session, { earlier, priors, ...body }, signal) {
  const { job, source, priorForm } = session;
  const byDefault = putAll({}, job.priors[0].sets).prior;
  const prior = await statedPrior(session, { prior: body.prior, earlier }, signal);
  body.prior = priors || job.priorOf ? byDefault : prior;
  for (const [name, params] of Object.entries(priors ?? {})) {
    if (!body.groups?.[name])
      throw new Mistake(`There is an earlier result for “${name}”, but no typed group has that name.`);
    body.groups[name].prior = params;
  }
  if (job.priorOf && priorForm !== job.priors[0]) body.groups[job.priorOf].prior = prior;
  // A level that drifts returns to what was believed with no data, which an earlier result is not.
  if (body.series?.forget) body.series.forget.toward = priorForm.id === "carried" ? byDefault : prior;
  const route = `${job.family}/${source.table ? "table" : job.operation}`;
  return { route, body: source.table ? { ...uploadOf(session), ...body } : body };
}

function blamePrior(problem) {
  throw problem.status === 422
    ? new Mistake(`In the earlier sample, ${problem.message.replace(/^data\./, "")}`)
    : problem;
}

/** The answer, with the request that gave it. */
export async function solve(session, request, signal) {
  try {
    return { request, answer: await ask(request, signal) };
  } catch (problem) {
    // Change points need a proper prior. The default is not one, and the refusal offers one that spans the data.
    const offered = problem instanceof Problem && session.priorForm.id === "default" && suggestedPrior(problem.message);
    if (!offered || !request.body.series?.changes) throw problem;
    const second = changed(request, { prior: JSON.parse(offered) });
    return { request: second, answer: await ask(second, signal) };
  }
}

/** A column whose name is a number is likelier to have lost its first value to the header. */
export function headerWarnings({ source, parts, values }) {
  const header =
    source.table &&
    parts.data.map(({ kind, name }) => kind === "column" && values[name]).find((name) => name && looksNumeric(name));
  const message = `The first row was read as the columns’ names, so “${header}” is not among the data. If it is a value, add a row of names above it.`;
  return header ? [{ code: "first-row-left-out", message }] : [];
}
