import { pooled } from "../answer/estimates.js";
import { above } from "./estimate.js";
import { amount, column, LEVEL, percent, table } from "./fields.js";
import { EXPOSURE, SUCCESSES, TRIALS } from "./measurements.js";

const STUDY = column("unit", "Study", {
  optional: true,
  words: true,
  like: /stud|trial$|site|author|name|unit|centre/i,
});

const COMBINE = {
  operation: "update",
  read: pooled,
  sets: { include: ["explanation", "new_unit_prior", "units"] },
  views: { shrinkage: "Forest plot", posterior: "Overall" },
  also: { "In a new study": { quantity: "new_unit" }, "Spread between studies": { quantity: "spread" } },
};

/** Studies with two arms. `size` is the data field for an arm's size, and `like` what its header may look like. */
function twoArms(example, [events, size], sizeLabel, like) {
  const control = (pattern) => new RegExp(`^(?=.*(control|placebo|ctrl))(?=.*(${pattern.source}))`, "i");
  const treated = (pattern) => new RegExp(`^(?!.*(control|placebo|ctrl))(?=.*(${pattern.source}))`, "i");
  const fields = [
    { ...STUDY, wide: true },
    column(`columns/${events}`, "Treated: events", { like: treated(SUCCESSES) }),
    column(`columns/${size}`, `Treated: ${sizeLabel}`, { like: treated(like) }),
    column(`columns/control_${events}`, "Control: events", { like: control(SUCCESSES) }),
    column(`columns/control_${size}`, `Control: ${sizeLabel}`, { like: control(like) }),
  ];
  const options = [{ ...above(amount), start: "1" }, LEVEL];
  return { ...COMBINE, sets: { include: ["explanation", "units"] }, sources: [table(example, fields)], options };
}

export default {
  id: "combine",
  title: "Combine studies",
  asks: "A meta-analysis: what do they say together?",
  icon: "M6 6h22M16 4v4M16 15h26M30 13v4M10 24h18M20 22v4M14 34l9-4 9 4-9 4z",
  jobs: [
    {
      ...COMBINE,
      id: "combine-estimates",
      family: "hierarchical-normal",
      carriesTo: "normal-known-variance",
      noun: "mean effect",
      title: "Estimates with standard errors",
      about:
        "Each study gives an effect, such as a difference in means, and its true effect may differ from the others’.",
      sources: [
        table(
          [
            "Study|Effect|SE",
            "Leeds|0.42|0.15",
            "Lyon|0.18|0.11",
            "Porto|0.55|0.21",
            "Graz|0.07|0.16",
            "Turku|0.31|0.09",
            "Ghent|0.36|0.18",
          ],
          [
            STUDY,
            column("columns/values", "Estimate", { like: /effect|estimate|diff|^yi?$/i }),
            column("columns/standard_errors", "Standard error", { like: /^s\.?ei?\.?$|err/i }),
          ],
        ),
      ],
      options: [above(amount), LEVEL],
    },
    {
      ...twoArms(
        [
          "Study|Events|Total|Control events|Control total",
          "Leeds|12|150|21|148",
          "Lyon|4|80|9|82",
          "Porto|31|410|44|405",
          "Graz|0|45|3|44",
          "Turku|18|220|20|216",
          "Ghent|7|120|15|123",
        ],
        ["successes", "trials"],
        "out of",
        TRIALS,
      ),
      id: "combine-odds-ratios",
      family: "hierarchical-odds-ratio",
      noun: "odds ratio",
      title: "2×2 tables",
      about: "Each trial has events out of a total in two arms. An arm with no events needs no correction.",
    },
    {
      ...twoArms(
        [
          "Study|Events|Years|Control events|Control years",
          "Leeds|18|410|29|395",
          "Lyon|7|260|12|270",
          "Porto|41|655|52|640",
          "Graz|12|390|21|402",
          "Turku|25|470|27|455",
        ],
        ["events", "exposure"],
        "exposure",
        EXPOSURE,
      ),
      id: "combine-rate-ratios",
      family: "hierarchical-rate-ratio",
      noun: "rate ratio",
      title: "Rates in two arms",
      about: "Each trial has events over some exposure, such as person-years, in two arms.",
    },
    {
      ...COMBINE,
      id: "combine-proportions",
      family: "hierarchical-binomial",
      carriesTo: "beta-binomial",
      noun: "mean proportion",
      percent: true,
      title: "Proportions",
      about: "Each study or site has successes out of a total, and a true proportion of its own.",
      sources: [
        table(
          [
            "Study|Responders|Patients",
            "Leeds|14|62",
            "Lyon|9|48",
            "Porto|31|97",
            "Graz|12|71",
            "Turku|20|66",
            "Ghent|7|40",
          ],
          [
            STUDY,
            column("columns/successes", "Successes", { like: SUCCESSES }),
            column("columns/trials", "Out of", { like: TRIALS }),
          ],
        ),
      ],
      options: [above(percent), LEVEL],
    },
    {
      ...COMBINE,
      id: "combine-rates",
      family: "hierarchical-poisson",
      carriesTo: "gamma-poisson",
      noun: "mean rate",
      title: "Rates",
      about: "Each study or site has events over some exposure, and a true rate of its own.",
      sources: [
        table(
          [
            "Study|Events|Person-years",
            "Leeds|18|410",
            "Lyon|7|260",
            "Porto|41|655",
            "Graz|12|390",
            "Turku|25|470",
            "Ghent|9|150",
          ],
          [
            STUDY,
            column("columns/values", "Events", { like: SUCCESSES }),
            column("columns/exposures", "Exposure", { like: EXPOSURE }),
          ],
        ),
      ],
      options: [above(amount), LEVEL],
    },
  ],
};
