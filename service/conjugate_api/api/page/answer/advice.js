// The next steps that the page can take for the user. Each has a label, the job to open, and its changes to the form.
import { PARSERS } from "../form/parse.js";
import { JOBS } from "../jobs/index.js";

/** The prior that a message gives as an example, as JSON text. */
export const suggestedPrior = (message) => message.match(/`prior`.*such as (\{[^}]*\})/)?.[1];

/** Jobs that ask the same question of the same table, with a family that the message names. */
function otherModels({ message }, session) {
  const { job, source, values } = session;
  const named = (family) => new RegExp(`(?:to|use|try|with|or|the) \`?${family}\`?(?![\\w-])`, "i").test(message);
  const alike = (other) =>
    other.question === job.question && other.operation === job.operation && other.family !== job.family;
  const columns = (other) => other.sources.find(({ table }) => table)?.fields.map(({ name }) => name) ?? [];
  const fits = (other) => source.fields.every(({ name }) => !values[name] || columns(other).includes(name));
  const others = source.table ? JOBS.filter((other) => alike(other) && named(other.family) && fits(other)) : [];
  return others.map((other) => ({
    label: `Switch to “${other.title}”`,
    job: other,
    changes: { prior: other.priors[0].id },
  }));
}

const ADVICE = [
  otherModels,
  ({ message }, { job, priorForm }) => {
    const fullest = job.priors.findLast(({ fields }) => fields && fields[0].kind !== "stored");
    const lacking = message.includes("prior is improper") && priorForm === job.priors[0];
    return lacking && fullest && { label: "Say what you knew before", changes: { prior: fullest.id } };
  },
  ({ message }) =>
    suggestedPrior(message) && {
      label: "Use that prior",
      changes: { prior: "carried", carried: suggestedPrior(message) },
    },
  ({ code }, { job, priorForm }) =>
    code.startsWith("prior-") &&
    priorForm !== job.priors[0] && { label: "Use the default prior", changes: { prior: job.priors[0].id } },
  ({ message }, { job, priorForm }) =>
    message.includes("`uniform`") &&
    priorForm.id !== "flat" &&
    job.priors.some(({ id }) => id === "flat") && { label: "Use a flat prior", changes: { prior: "flat" } },
  ({ message }) => {
    const weight = message.match(/`constants\.weight`\) to ([\d.e-]*\d)/)?.[1];
    return weight && { label: `Give each step a weight of ${weight}`, changes: { "constants/weight": weight } };
  },
  ({ message }, { values }) =>
    values.moves === "drift" &&
    message.includes("send `changes`") && { label: "Look for changes", changes: { moves: "jumps" } },
  ({ message }, { values }) =>
    values.moves === "jumps" &&
    message.includes("send `forget`") && { label: "Follow a drift", changes: { moves: "drift" } },
  ({ code, message }, { values }) =>
    code === "out-of-reach" &&
    message.includes("max_size") && {
      label: "Try ten times the size",
      changes: { max_size: String(10 * PARSERS.count(values.max_size.trim())) },
    },
  ({ code }, { values }) =>
    code === "extrapolated" &&
    values.quantity &&
    values.quantity !== "share_above" && {
      label: "Ask what share lasts beyond a time",
      changes: { quantity: "share_above" },
    },
  // A message that names an unsettled choice, such as `decimal`, gets a button for each of its options.
  ({ message }, { fields, values }) =>
    fields
      .filter(({ name, options }) => options?.[0].value === "" && !values[name] && message.includes(`\`${name}\``))
      .flatMap(({ name, label, options }) =>
        options
          .slice(1)
          .map((option) => ({ label: `${label}: ${option.label.toLowerCase()}`, changes: { [name]: option.value } })),
      ),
];

export function adviceFor({ code = "", message }, session) {
  return ADVICE.flatMap((advise) => advise({ code, message }, session) || []);
}

/** Where a reading's posterior can serve as the prior. */
export function carryOn({ posterior, posteriors }, { job }) {
  const steps = [];
  const carried = { prior: "carried", carried: JSON.stringify(posterior) };
  if (posteriors) {
    const changes = { prior: "carried-by-group", "carried-by-group": JSON.stringify(posteriors) };
    steps.push({ label: "Add more data", changes, clears: true });
  } else if (posterior && job.operation !== "compare" && !job.carriesTo) {
    steps.push({ label: "Add more data", changes: carried, clears: true });
  }
  for (const other of posterior ? JOBS.filter(({ family }) => family === (job.carriesTo ?? job.family)) : []) {
    const label = {
      update: job.carriesTo && "Analyse a new study",
      plan: job.operation !== "compare" && "Size a study of one group",
      "compare/plan":
        job.operation === "compare" ? "Size a study against this control" : "Size a study with this as the control",
    }[other.operation];
    // A bar that is set to limit false successes would cancel what the prior adds.
    if (label)
      steps.push({ label, job: other, changes: { ...carried, bar: "probability" }, clears: true, fresh: true });
  }
  return steps;
}
