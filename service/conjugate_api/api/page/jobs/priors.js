// The ways to state each family's prior. The first is the default.
//
// A form's fields have paths under `prior`. Those under `earlier` are data, whose posterior becomes the prior.
// Where a form states only a part of the prior, `seen` gives the family and the request whose picture shows that part.
import { amount, amounts, count, percent, stored } from "./fields.js";

const named = (name, about) => ({ id: "default", label: "The default", sets: { "prior/name": name }, about });
const JEFFREYS = named("jeffreys", "Jeffreys’ prior, which assumes next to nothing and lets the data speak.");
const REFERENCE = named("reference", "The reference prior, which assumes next to nothing and lets the data speak.");

const FLAT = {
  id: "flat",
  label: "Flat",
  about: "Every value is as likely as any other.",
  sets: { "prior/name": "uniform" },
};

/** It is offered only once a result has been carried on. */
const CARRIED = {
  id: "carried",
  label: "An earlier result",
  fields: [stored("prior", "Earlier result", { name: "carried" })],
};

export const CARRIED_BY_GROUP = {
  id: "carried-by-group",
  label: "Each group’s earlier result",
  fields: [stored("priors", "Earlier results", { name: "carried-by-group" })],
};

function range(box, subject, place = "prior", sets = {}) {
  return {
    id: "range",
    label: "A likely range",
    about: `Before these data, you were 90% sure that ${subject} lay in this range.`,
    fields: [box(`${place}/quantiles/0/value`, "From"), box(`${place}/quantiles/1/value`, "To")],
    sets: { [`${place}/quantiles/0/p`]: 0.05, [`${place}/quantiles/1/p`]: 0.95, ...sets },
  };
}

function guess(box, unit) {
  return {
    id: "guess",
    label: "A best guess, and its worth",
    about: "The guess counts for as much as this amount of data would.",
    fields: [box("prior/mean", "Best guess"), amount("prior/sample_size", "Worth", { unit })],
  };
}

function earlier(about, fields) {
  return { id: "earlier", label: "An earlier sample", about, fields, sets: { "prior/name": "reference" } };
}

function spread(meaning) {
  return {
    id: "spread",
    label: "How much they may differ",
    about: `With under five or so, the data say little of their spread: ${meaning}. It is unlikely to exceed twice this.`,
    fields: [amount("prior/spread/half_normal", "Likely spread")],
    // The mean's prior is any proper one, since the spread's does not depend on it.
    seen: ({ spread }) => ["hierarchical-normal", { prior: { mean: { mean: 0, sd: 1 }, spread }, quantity: "spread" }],
  };
}

function shapeRange(part, subject) {
  const seen = (prior) => ["gamma-poisson", { prior: prior[part], figure: { x_label: "Shape" } }];
  return { ...range(amount, subject, `prior/${part}`), label: "A likely range for the shape", seen };
}

const WEIBULL_SHAPE = shapeRange("shape", "the shape (1 is a constant hazard, and more is wear)");
const WEIBULL_SHAPE_AND_LIFE = {
  ...WEIBULL_SHAPE,
  id: "range-and-life",
  label: "The shape, and a guess at the life",
  about: `${WEIBULL_SHAPE.about} With a guess at the life too, no unit need have failed.`,
  fields: [
    ...WEIBULL_SHAPE.fields,
    amount("prior/life/guess", "Characteristic life", { hint: "By which 63% fail" }),
    amount("prior/life/failures", "Worth", { unit: "failures" }),
  ],
};

const REVENUE = { ...JEFFREYS, sets: { "prior/conversion/name": "jeffreys", "prior/spend/name": "jeffreys" } };

export const PRIORS = {
  "beta-binomial": [JEFFREYS, range(percent, "the proportion"), guess(percent, "trials"), FLAT, CARRIED],
  "gamma-poisson": [JEFFREYS, range(amount, "the rate"), guess(amount, "exposure"), FLAT, CARRIED],
  "gamma-exponential": [JEFFREYS, range(amount, "the mean life", "prior", { "prior/of": "mean_time" }), FLAT, CARRIED],
  "normal-known-variance": [JEFFREYS, range(amount, "the mean"), CARRIED],
  normal: [
    REFERENCE,
    earlier("What you knew before is worth as much as a sample like this one.", [
      amount("earlier/mean", "Mean"),
      amount("earlier/sd", "Standard deviation"),
      count("earlier/n", "Number of values"),
    ]),
    CARRIED,
  ],
  lognormal: [
    REFERENCE,
    earlier("What you knew before is worth as much as these values.", [
      amounts("earlier/values", "Earlier values", { hint: "With spaces between them", wide: true }),
    ]),
    CARRIED,
  ],
  "dirichlet-multinomial": [JEFFREYS, FLAT, CARRIED],
  revenue: [
    REVENUE,
    {
      ...range(percent, "the share of visitors who order", "prior/conversion", { "prior/spend/name": "jeffreys" }),
      label: "A likely range for conversion",
      seen: ({ conversion }) => ["beta-binomial", { prior: conversion, figure: { x_label: "Conversion" } }],
    },
  ],
  "linear-regression": [REFERENCE, CARRIED],
  weibull: [REFERENCE, WEIBULL_SHAPE, WEIBULL_SHAPE_AND_LIFE],
  "hierarchical-normal": [REFERENCE, spread("the standard deviation of the true effects")],
  "hierarchical-odds-ratio": [REFERENCE, spread("the standard deviation of their log odds ratios")],
  "hierarchical-rate-ratio": [REFERENCE, spread("the standard deviation of their log rate ratios")],
  "lognormal-censored": [REFERENCE, shapeRange("log_sd", "the standard deviation of the log lives")],
  "hierarchical-binomial": [REFERENCE, spread("their standard deviation over √(mean · (1 − mean))")],
  "hierarchical-poisson": [REFERENCE, spread("their standard deviation as a share of the mean")],
};
