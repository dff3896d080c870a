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
