import { orderLabels } from "../lib/profile-facts.js";
import { el } from "./dom.js";

/** @param {Record<string, string>} labels */
export function labelChips(labels) {
  return orderLabels(labels).map(({ key, value, automatic }) =>
    el(
      "span",
      { className: automatic ? "chip automatic" : "chip", title: `${key}=${value}` },
      el("span", { className: "muted" }, `${key}=`),
      value,
    ),
  );
}
