// A page of the archive with nothing on it.

import { formatRoute } from "../lib/routes.js";
import { el } from "../ui/dom.js";
import { notice } from "../ui/notices.js";
import { nearSearches } from "./search.js";

/** @import { ArchiveRoute } from "../lib/routes.js" */

const MOST_NEAR_SEARCHES = 6;

/** @param {string} label @param {ArchiveRoute} route */
export function routeButton(label, route) {
  return el("a", { className: "button", href: formatRoute(route) }, label);
}

/** @param {ArchiveRoute} route @param {Record<string, string[]>} labels Of the whole archive. */
export function noResults(route, labels) {
  if (route.cursor)
    return notice(
      "No older profiles",
      "The list ends here.",
      routeButton("Newest", { ...route, cursor: "" }),
    );
  const near = nearSearches(route.q, labels, MOST_NEAR_SEARCHES).map(({ key, value, search }) =>
    el(
      "a",
      { className: "chip", href: formatRoute({ ...route, q: search }) },
      el("span", { className: "muted" }, `${key}=`),
      value,
    ),
  );
  return notice(
    "No profile matches this search",
    near.length
      ? "A label’s value has to be whole. These are in the archive:"
      : 'Text is looked for in names, commands, labels and notes. Match a label with key=value, key!=value or key=~regex, and put "quotes" round spaces.',
    ...near,
    routeButton("Clear the search", { ...route, q: "" }),
  );
}
