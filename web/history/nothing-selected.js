import { formatRoute } from "../lib/routes.js";
import { el } from "../ui/dom.js";
import { notice } from "../ui/notices.js";

/** @import { HistoryRoute } from "../lib/routes.js" */

/** For a selection that holds no profile. @param {HistoryRoute} route */
export function nothingSelected(route) {
  if (!route.matches.length && !route.from && !route.to)
    return notice(
      "No profiles yet",
      "A function’s history has a dot for each profile in the archive.",
      el("a", { className: "button", href: "/" }, "Upload the first"),
    );
  const href = formatRoute({ ...route, matches: [], from: "", to: "" });
  return notice(
    "No profile has these labels in this time",
    "Remove a label above, or choose a longer time.",
    el("a", { className: "button", href }, "Select every profile"),
  );
}

/** For a selection in which no profile has the chosen event. @param {HistoryRoute} route @param {string} other One that they have. */
export function eventNotRecorded(route, other) {
  const href = formatRoute({ ...route, event: other, picked: [] });
  return notice(
    `None of these profiles recorded ${route.event}`,
    "Pick another event above, or select other profiles.",
    el("a", { className: "button", href }, `Show ${other}`),
  );
}
