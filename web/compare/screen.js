// The Compare screen: two sets of runs, and what changed between them.

import { historyMatches } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { get } from "../ui/api.js";
import { button, el } from "../ui/dom.js";
import { copy, copyLink, notice, toast } from "../ui/notices.js";
import { createPane } from "../ui/pane.js";
import { navigate } from "../ui/router.js";
import { createResults } from "./results.js";
import { createSettings } from "./settings.js";
import { createSidePicker } from "./side-picker.js";
import { isChosen, sidesOf, sidesQuery, withSides } from "./sides.js";
import { welcome } from "./welcome.js";

/** @import { CompareRoute } from "../lib/routes.js" */
/** @import { Profile, ProfilePage } from "../lib/types.js" */
/** @import { NavigateOptions, View } from "../ui/router.js" */
/** @import { Diff, ResultHandlers } from "./comparison.js" */

/** @typedef {{runs: Profile[][], diff?: Diff, message?: HTMLElement}} Outcome It has either `diff` or `message`. */

/**
 * How many of a side's runs are listed to learn its events, labels and hosts. The comparison uses
 * them all.
 */
const RUNS_DESCRIBED = "200";
const SIDE_NAMES = ["baseline", "candidate"];

/** @param {CompareRoute} route */
function diffQuery(route) {
  return { ...sidesQuery(sidesOf(route)), event: route.event, measure: route.measure };
}

/** @param {CompareRoute} route @param {AbortSignal} signal @returns {View<CompareRoute>} */
export function createScreen(route, signal) {
  /** @type {{diff: Diff, view: View<CompareRoute>, lifetime: AbortController} | undefined} */
  let results;

  /** @param {Partial<CompareRoute>} change @param {NavigateOptions} [options] */
  const onChange = (change, options) => navigate({ ...route, ...change }, options);
  const swap = () => navigate(withSides(route, sidesOf(route).toReversed()));
  const pickers = ["Baseline", "Candidate"].map((title, i) =>
    createSidePicker(
      title,
      (side) => navigate(withSides(route, sidesOf(route).with(i, side))),
      signal,
    ),
  );
  const swapButton = button("⇄ Swap", swap);
  swapButton.ariaLabel = "Swap the sides";
  const settings = createSettings(onChange);
  const markdownButton = button("Copy as Markdown", copyMarkdown);
  markdownButton.disabled = true;
  const settingsRow = el(
    "div",
    { className: "compare-settings" },
    ...settings.elements,
    el("div", { className: "actions" }, markdownButton, button("Copy link", copyLink)),
  );
  const pane = createPane("the comparison", signal);

  function copyMarkdown() {
    if (markdownButton.disabled) return;
    get("/diff", { ...diffQuery(route), format: "markdown" }, signal).then(
      (text) => copy(text, "Markdown"),
      (error) => signal.aborted || toast(error.message),
    );
  }

  /** @param {AbortSignal} requestSignal @returns {Promise<Outcome>} */
  async function load(requestSignal) {
    const requested = route;
    const sides = sidesOf(requested);
    const runs = await Promise.all(
      sides.map(async (side, i) => {
        if (!isChosen(side)) return [];
        /** @type {ProfilePage} */
        const page = await get(
          "/profiles",
          { profile: side.ids, match: side.matches, limit: RUNS_DESCRIBED },
          requestSignal,
        );
        pickers[i].describe(page);
        return page.profiles;
      }),
    );
    const unchosen = SIDE_NAMES.filter((_, i) => !isChosen(sides[i]));
    if (unchosen.length) {
      const { profiles } = await get("/profiles", { limit: RUNS_DESCRIBED }, requestSignal);
      return {
        runs,
        message: welcome(
          unchosen.length > 1 ? "two sets of runs" : `the ${unchosen[0]}’s runs`,
          profiles,
        ),
      };
    }
    const empty = SIDE_NAMES.filter((_, i) => !runs[i].length);
    if (empty.length) {
      const advice =
        "A run must have every label of its side. Remove one, or pick from those that the field suggests.";
      return { runs, message: notice(`No runs match the ${empty.join(" or the ")}`, advice) };
    }
    // Show the settings first: if the comparison fails, another event or measure may fix it.
    settings.show(requested, runs[0], runs[1]);
    return { runs, diff: await get("/diff", diffQuery(requested), requestSignal) };
  }

  /** @param {Outcome} outcome */
  function draw({ runs, diff, message }) {
    if (diff !== results?.diff) {
      results?.lifetime.abort();
      results = undefined;
    }
    markdownButton.disabled = !diff;
    if (!diff) return message;
    if (!results) {
      const lifetime = new AbortController();
      const shared = route.matches.filter((match) => route.baseMatches.includes(match));
      const matches = [...new Set([...historyMatches(runs.flat()), ...shared])];
      /** @type {ResultHandlers["historyOf"]} */
      const historyOf = ({ name }) =>
        formatRoute({ screen: "history", name, event: diff.event, matches });
      const view = createResults(
        diff,
        { onChange, historyOf },
        AbortSignal.any([signal, lifetime.signal]),
      );
      results = { diff, view, lifetime };
    }
    results.view.show(route);
    return results.view.element;
  }

  /** @type {Record<string, () => void>} */
  const keys = { b: pickers[0].focus, s: swap, d: copyMarkdown };

  document.title = "Compare · stackyard";
  return {
    element: el(
      "div",
      { className: "compare" },
      el(
        "header",
        { className: "compare-sides" },
        pickers[0].element,
        swapButton,
        pickers[1].element,
        settingsRow,
      ),
      pane.element,
    ),
    show(next) {
      const sameRuns = JSON.stringify(diffQuery(next)) === JSON.stringify(diffQuery(route));
      route = next;
      // Update synchronously, which the pane would not, so that Enter in the search box acts on the
      // new text.
      if (sameRuns && results?.view.element.isConnected && pane.element.ariaBusy === "false")
        return results.view.show(route);
      const sides = sidesOf(route);
      sides.forEach((side, i) => pickers[i].show(side));
      settingsRow.hidden = !sides.every(isChosen);
      pane.show(diffQuery(route), load, draw);
    },
    onKey(key) {
      keys[key]?.();
      return key in keys || Boolean(results?.view.element.isConnected && results.view.onKey(key));
    },
  };
}
