// Shows the questions, or the job that the URL's fragment names: `#job`, or `#job?field=text&…`.
import { fill, h } from "./dom.js";
import { JOBS, QUESTIONS } from "./jobs/index.js";
import { Session } from "./session.js";
import { Workspace } from "./workspace.js";

const main = document.querySelector("main");
const sessions = new Map(); // each job keeps its inputs while the user looks at another
let workspace = null;

const link = (job, label, current) => h("a", { href: `#${job.id}`, "aria-current": current && "page" }, label);

function questionCard({ title, asks, icon, jobs }) {
  return h(
    "section",
    { class: "card" },
    h("svg", { viewBox: "0 0 48 40", "aria-hidden": "true" }, h("path", { d: icon })),
    h("h2", null, link(jobs[0], title)),
    h("p", null, asks),
    h(
      "div",
      { class: "chips" },
      jobs.map((job) => link(job, job.title)),
    ),
  );
}

function showQuestions() {
  document.title = "conjugate-api";
  const promise = "Exact Bayesian answers in plain words, from a few numbers or a spreadsheet.";
  const heading = h(
    "div",
    { class: "welcome" },
    h("h1", { tabindex: -1 }, "What do you want to find out?"),
    h("p", null, promise),
  );
  fill(main, heading, h("div", { class: "questions" }, QUESTIONS.map(questionCard)));
}

function showJob(session) {
  const { job } = session;
  const { title, jobs } = QUESTIONS.find(({ id }) => id === job.question);
  document.title = `${title}: ${job.title} · conjugate-api`;
  workspace = new Workspace(session, take);
  const others =
    jobs.length > 1 &&
    h(
      "nav",
      { class: "chips", "aria-label": "Kinds of data" },
      jobs.map((each) => link(each, each.title, each === job)),
    );
  fill(
    main,
    h("div", { class: "heading" }, h("h1", { tabindex: -1 }, title), others, h("p", null, job.about)),
    workspace.element,
  );
  workspace.refresh();
}

function show() {
  const [, id, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const job = JOBS.find((each) => each.id === id);
  const known = sessions.get(job);
  if (job && (!known || (query && location.hash !== known.fragment))) {
    sessions.set(job, new Session(job, Object.fromEntries(new URLSearchParams(query))));
  }
  workspace?.stop();
  workspace = null;
  const questions = job ? QUESTIONS.map(({ id, title, jobs }) => link(jobs[0], title, id === job.question)) : [];
  fill(document.querySelector("header nav"), questions);
  document.querySelector("header [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  if (!job) return showQuestions();
  if (known) history.replaceState(null, "", sessions.get(job).fragment);
  showJob(sessions.get(job));
}

/** Carries out one of the steps from advice.js. It is a new entry in the history, so Back undoes it. */
function take({ job = workspace.session.job, changes, clears, fresh }) {
  const { values, file, state } = workspace.session;
  const kept = job === workspace.session.job ? state : { ...values, control: state.control ?? "" };
  const session = new Session(job, { ...(fresh ? {} : kept), ...changes });
  if (clears) session.clearData();
  else session.file = file;
  history.replaceState(null, "", workspace.session.fragment);
  sessions.set(job, session);
  history.pushState(null, "", session.fragment);
  show();
  if (clears) main.querySelector("form textarea, form input[value='']")?.focus();
  else workspace.panel.element.focus();
}

addEventListener("hashchange", () => {
  show();
  main.querySelector("h1").focus();
});

// A file may be dropped anywhere, since the browser would otherwise leave the page to show it.
addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
addEventListener("drop", (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  if (workspace?.takesFiles) workspace.openFile(file);
});

show();
