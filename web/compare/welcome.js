// The help that Compare shows until both sides are chosen.

import { labelMatch } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { formatCount } from "../lib/units.js";
import { shellCommand } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { proposeComparisons } from "./sides.js";

/** @import { Profile } from "../lib/types.js" */
/** @import { Proposal } from "./sides.js" */

const MAX_PROPOSALS = 4;

/** @param {Proposal} proposal */
function proposalLink({ key, shared, base, candidate, baseRuns, runs }) {
  const href = formatRoute({
    screen: "compare",
    baseMatches: [...shared, labelMatch(key, base)],
    matches: [...shared, labelMatch(key, candidate)],
  });
  const what = [...shared, `${key}=${base} → ${candidate}`].join(" · ");
  const count = `${formatCount(runs, "run")} against ${baseRuns}`;
  return el(
    "li",
    {},
    el(
      "a",
      { href },
      el("span", { className: "clip" }, what),
      el("span", { className: "muted" }, count),
    ),
  );
}

/** @param {string} missing As in "Choose the baseline’s runs". @param {Profile[]} recent */
export function welcome(missing, recent) {
  const proposals = proposeComparisons(recent).slice(0, MAX_PROPOSALS);
  return el(
    "div",
    { className: "compare-welcome" },
    el("h2", {}, `Choose ${missing}`),
    el(
      "p",
      { className: "muted" },
      "A comparison says which functions changed by more than the runs differ among themselves. Pick a label for each side above, or tick runs in the ",
      el("a", { href: "/" }, "archive"),
      ".",
    ),
    proposals.length > 0 && el("h3", {}, "From the newest runs"),
    proposals.length > 0 && el("ul", { className: "proposals" }, ...proposals.map(proposalLink)),
    el("h3", {}, "To record five runs of each build"),
    shellCommand(
      `for run in 1 2 3 4 5; do for build in base candidate; do\n  stackyard record --server ${location.origin} --label build=$build -- ./$build/app\ndone; done`,
    ),
  );
}
