import { labelTerm } from "../lib/archive-search.js";
import { orderLabels } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { el } from "./dom.js";

/** @param {string} key @param {string} value */
function searchArchive(key, value) {
  return formatRoute({ screen: "archive", q: labelTerm(key, value) });
}

/**
 * Each is a link that filters by its label, in the archive unless `linkOf` says otherwise.
 * @param {Record<string, string>} labels
 * @param {(key: string, value: string) => string} [linkOf]
 */
export function labelChips(labels, linkOf = searchArchive) {
  return orderLabels(labels).map(({ key, value, automatic }) =>
    el(
      "a",
      {
        className: automatic ? "chip automatic" : "chip",
        title: `Only profiles with ${key}=${value}`,
        href: linkOf(key, value),
      },
      el("span", { className: "muted" }, `${key}=`),
      value,
    ),
  );
}
