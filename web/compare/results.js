// One comparison: its verdict, its warnings, the table and the flame graph.

import { functionName } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { headline, totalLine } from "./comparison.js";
import { createDiffGraph } from "./graph.js";
import { createChangeTable } from "./table.js";

/** @import { CompareRoute } from "../lib/routes.js" */
/** @import { View } from "../ui/router.js" */
/** @import { Diff, ResultHandlers, Phrase } from "./comparison.js" */

const NAME_LENGTH = 48;
/** Both the table and the graph handle these keys. */
const NAVIGATION_KEYS = /^(Arrow|Page|Home$|End$|Enter$)/;

/** @param {Phrase} phrase */
function render(phrase) {
  if (typeof phrase === "string") return phrase;
  if (phrase.as === "name") return functionName(phrase.text, NAME_LENGTH);
  if (phrase.as === "amount") return el("span", { className: "amount" }, phrase.text);
  return el("strong", { className: `change ${phrase.as}` }, phrase.text);
}

/** @param {string[]} notes */
function warnings(notes) {
  const lines = notes.map((note) => el("li", {}, el("span", { className: "badge warning" }), note));
  return (
    notes.length > 0 && el("ul", { className: "compare-notes", ariaLabel: "Warnings" }, ...lines)
  );
}

/**
 * @param {Diff} diff
 * @param {ResultHandlers} handlers
 * @param {AbortSignal} signal
 * @returns {View<CompareRoute>}
 */
export function createResults(diff, handlers, signal) {
  const table = createChangeTable(diff, handlers, signal);
  const graph = createDiffGraph(diff, handlers, signal);
  const summary = el(
    "div",
    { className: "compare-summary", role: "status" },
    el("p", { className: "headline" }, ...headline(diff).map(render)),
    el("p", { className: "muted" }, ...totalLine(diff).map(render)),
  );
  return {
    element: el(
      "div",
      { className: "compare-results" },
      summary,
      warnings(diff.notes),
      el(
        "section",
        {},
        el(
          "header",
          {},
          el("h2", {}, "Functions"),
          el("span", { className: "muted" }, "Means of the runs, without callees"),
          graph.searchField,
        ),
        table.element,
      ),
      graph.element,
    ),
    show(route) {
      table.show(route);
      graph.show(route);
    },
    onKey(key) {
      const inGraph = graph.element.contains(document.activeElement);
      return inGraph && NAVIGATION_KEYS.test(key)
        ? graph.onKey(key)
        : table.onKey(key) || graph.onKey(key);
    },
  };
}
