// The questions that the page answers, each with its jobs. A job has:
//   id, title, about   its place in a link, and what the user reads
//   family, operation  the route for typed data; a table goes to the family's `table`
//   sources, options   the ways to enter data, and the other fields (see fields.js)
//   sets               further values for the request, by path
//   read               turns the answer into sentences and tables, with the job's `noun` and `percent`
//   also               {row's label: changes to the request}, for further rows of an estimate's table
//   views              {figure.view: its tab's label}, if the default picture is not the only one
//   priors             the ways to state a prior, if they are not the family's own (see priors.js)
import combine from "./combine.js";
import compare from "./compare.js";
import estimate from "./estimate.js";
import lifetimes from "./lifetimes.js";
import line from "./line.js";
import { CARRIED_BY_GROUP, PRIORS } from "./priors.js";
import size from "./size.js";
import time from "./time.js";

const served = document.body.dataset.families.split(" ");

function completed(question) {
  const jobs = question.jobs.filter(({ family }) => served.includes(family));
  const priors = ({ family, operation }) => [...PRIORS[family], ...(operation === "compare" ? [CARRIED_BY_GROUP] : [])];
  return { ...question, jobs: jobs.map((job) => ({ priors: priors(job), ...job, question: question.id })) };
}

export const QUESTIONS = [estimate, compare, size, combine, lifetimes, line, time]
  .map(completed)
  .filter(({ jobs }) => jobs.length);
export const JOBS = QUESTIONS.flatMap(({ jobs }) => jobs);
