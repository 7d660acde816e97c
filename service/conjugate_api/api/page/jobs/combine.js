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
