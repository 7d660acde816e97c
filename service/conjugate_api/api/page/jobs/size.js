import { oneArm, twoArms } from "../answer/designs.js";
import { amount, boxes, branch, choice, count, percent } from "./fields.js";
import { PROPORTION, RATE } from "./measurements.js";
import { PRIORS } from "./priors.js";

const MEAN = { family: "normal-known-variance", noun: "mean", continuous: true };
const TARGET = percent("target", "Power", { start: "80", hint: "The chance of success, if you are right" });

function rule(largest) {
  const bar = { false_success: "Limit false successes", probability: "Be sure enough" };
  return [
    branch("bar", "Standard of proof", bar, { wide: true }),
    percent("rule/false_success", "False successes", {
      start: "5",
      hint: "The one-sided error rate",
      when: (values) => values.bar !== "probability",
    }),
    percent("rule/probability", "How sure", {
      start: "95",
      hint: "The posterior’s chance that the claim is true",
      when: (values) => values.bar === "probability",
    }),
    TARGET,
    count("looks", "Looks at the data", { optional: true, hint: "Over 1 lets it stop early" }),
    percent("rule/futility", "Give up below", {
      optional: true,
      hint: "The claim’s chance, at an early look",
      when: (values) => Number(values.looks) > 1,
    }),
    count("max_size", "Largest size to try", { start: largest, more: true }),
  ];
}

const direction = (label, above, below) => choice("rule/direction", label, { above, below }, { wide: true });

function twoArmJob(box, control, treatment, ...others) {
  const margin = box("rule/threshold", "By a margin of", { start: "0", least: -100, more: true });
  const fields = [
    box("true_values/0/Control", "Control", { example: control }),
    box("true_values/0/Treatment", "Treatment", { example: treatment }),
    ...others,
  ];
  return {
    operation: "compare/plan",
    read: twoArms,
    heading: "What you expect",
    // What is known of the control says nothing of the treatment, which keeps the default prior.
    priorOf: "Control",
    sets: { control: "Control", "groups/Control": {}, "groups/Treatment": {} },
    sources: [boxes("Expected", fields)],
    options: [
      direction("The claim to prove", "The treatment is higher", "The treatment is lower"),
      ...rule("1000000"),
      margin,
      amount("control_ratio", "Controls for each treated", { start: "1", more: true }),
    ],
  };
}

function oneArmJob(box, threshold, truth, largest, ...others) {
  const fields = [
    box("rule/threshold", "Benchmark", { example: threshold }),
    box("true_value", "Your group", { example: truth }),
    ...others,
  ];
  return {
    operation: "plan",
    read: oneArm,
    heading: "What you expect",
    sources: [boxes("Expected", fields)],
    options: [
      direction("The claim to prove", "It is above the benchmark", "It is below the benchmark"),
      ...rule(largest),
    ],
  };
}

const sd = (path) => amount(path, "Standard deviation", { name: "sd", example: "12", hint: "Of single values" });
const [, ...STATED_LIFE] = PRIORS["gamma-exponential"];

export default {
  id: "size",
  title: "Size a study",
  asks: "How much data will I need?",
  icon: "M2 34c16 0 14-26 44-28M2 13h4m4 0h4m4 0h4m4 0h2v4m0 4v4m0 4v5",
  jobs: [
    {
      ...PROPORTION,
      ...twoArmJob(percent, "10", "13"),
      id: "size-two-proportions",
      title: "Two proportions",
      about: "An A/B test or a trial, in which each person is a yes or a no.",
      size: "people",
    },
    {
      ...PROPORTION,
      ...oneArmJob(percent, "30", "45", "2000"),
      id: "size-proportion",
      title: "One proportion",
      about: "One group is held against a benchmark.",
      size: "trials",
      total: "successes",
    },
    {
      ...MEAN,
      ...twoArmJob(amount, "100", "105", sd(["groups/Control/data/known_sd", "groups/Treatment/data/known_sd"])),
      id: "size-two-means",
      title: "Two means",
      about: "Two groups are measured, and the spread of single values is known well enough.",
      size: "values",
    },
    {
      ...MEAN,
      ...oneArmJob(amount, "100", "105", "2000", sd("data/known_sd")),
      id: "size-mean",
      title: "One mean",
      about: "One group’s mean is held against a benchmark, and the spread of single values is known well enough.",
      size: "values",
    },
    {
      ...RATE,
      ...twoArmJob(amount, "0.5", "0.7"),
      id: "size-two-rates",
      title: "Two rates",
      about: "Events are counted in two groups. Give rates for each unit of exposure, such as a person-year.",
      size: "units of exposure",
    },
    {
      ...RATE,
      ...oneArmJob(amount, "0.5", "0.7", "2000"),
      id: "size-rate",
      title: "One rate",
      about: "One rate is held against a benchmark. Give both for each unit of exposure, such as a person-year.",
      size: "units of exposure",
      total: "events",
    },
    {
      ...oneArmJob(amount, "500", "1200", "20000"),
      id: "size-reliability",
      family: "gamma-exponential",
      noun: "mean life",
      title: "A reliability test",
      about: "The mean time between failures is held against a benchmark. Failed units are replaced.",
      size: "units of time on test",
      total: "failures",
      sets: { quantity: "mean_time" },
      // Under Jeffreys' prior a test with no failure would pass however short it was.
      priors: STATED_LIFE.toSorted((one, other) => (other.id === "flat") - (one.id === "flat")),
    },
  ],
};
