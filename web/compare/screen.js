// The Compare screen: two sets of runs, and what changed between them.

import { historyMatches } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { get } from "../ui/api.js";
import { button, el } from "../ui/dom.js";
import { copy, copyLink, notice, toast } from "../ui/notices.js";
import { createPane } from "../ui/pane.js";
import { navigate } from "../ui/router.js";
import { diffQuery, pinRuns, runsQuery } from "./queries.js";
import { createResults } from "./results.js";
import { createSettings } from "./settings.js";
import { createSidePicker } from "./side-picker.js";
import { isChosen, sidesOf, swapSides, withSides } from "./sides.js";
import { welcome } from "./welcome.js";

/** @import { CompareRoute } from "../lib/routes.js" */
/** @import { Profile, ProfilePage } from "../lib/types.js" */
/** @import { NavigateOptions, View } from "../ui/router.js" */
/** @import { Diff, ResultHandlers } from "./comparison.js" */

/** @typedef {{runs: Profile[][], diff?: Diff, message?: HTMLElement}} Outcome It has either `diff` or `message`. */

/**
 * How many of a side's runs are listed to learn its events and labels. The comparison uses them
 * all.
 */
const RUNS_DESCRIBED = "200";
const SIDE_NAMES = ["baseline", "candidate"];

/** @param {CompareRoute} route @param {AbortSignal} signal @returns {View<CompareRoute>} */
export function createScreen(route, signal) {
  /** @type {{diff: Diff, view: View<CompareRoute>, lifetime: AbortController} | undefined} */
  let results;
  /** Raising this loads the same route again. */
  let reloads = 0;
  const loadKey = () => JSON.stringify([diffQuery(route), reloads]);
  let shownKey = "";
  /** The results, unless they are of an earlier route. */
  const shown = () =>
    results?.view.element.isConnected && pane.element.ariaBusy === "false" ? results : undefined;

  /** @param {Partial<CompareRoute>} change @param {NavigateOptions} [options] */
  const onChange = (change, options) => navigate({ ...route, ...change }, options);
  const swap = () => {
    const swapped = swapSides(route);
    if (swapped) navigate(swapped);
    else toast("The sides cannot be swapped while only the baseline has a filter.");
  };
  const pickers = ["Baseline", "Candidate"].map((title, i) =>
    createSidePicker(
      title,
      (side) => navigate(withSides(route, sidesOf(route).with(i, side))),
      signal,
    ),
  );
  const swapButton = button("⇄ Swap", swap);
  swapButton.ariaLabel = "Swap the sides";
  const settings = createSettings(onChange, signal);
  const markdownButton = button("Copy as Markdown", copyMarkdown);
  markdownButton.disabled = true;
  const settingsRow = el(
    "div",
    { className: "compare-settings" },
    ...settings.elements,
    el("div", { className: "actions" }, markdownButton, button("Copy link", copyPinnedLink)),
  );
  const pane = createPane("the comparison", signal);

  function copyPinnedLink() {
    const diff = shown()?.diff;
    if (diff) copy(location.origin + formatRoute(pinRuns(route, diff)), "Link");
    else copyLink();
  }

  async function copyMarkdown() {
    const diff = shown()?.diff;
    if (!diff) return;
    const query = diffQuery(pinRuns(route, diff));
    try {
      const markdown = await get("/diff", { ...query, format: "markdown" }, signal);
      // A run that was deleted since the screen loaded would make the Markdown differ from it.
      /** @type {Diff} */
      const { base, candidate } = await get("/diff", { ...query, limit: "1" }, signal);
      if (base.runs === diff.base.runs && candidate.runs === diff.candidate.runs)
        return copy(markdown, "Markdown");
      toast("Nothing was copied: a run has been deleted. This is the comparison without it.");
      reloads++;
      navigate(pinRuns(route, diff));
    } catch (error) {
      if (!signal.aborted) toast(/** @type {Error} */ (error).message);
    }
  }

  /** @param {AbortSignal} requestSignal @returns {Promise<Outcome>} */
  async function load(requestSignal) {
    const requested = route;
    const sides = sidesOf(requested);
    const { tag = [], "base.tag": baseTag = tag } = requested.options;
    const tags = [baseTag, tag];
    /** @type {ProfilePage[]} */
    const pages = await Promise.all(
      sides.map(async (side, i) => {
        if (!isChosen(side)) return { profiles: [], next: null };
        const query = { ...runsQuery(side, requested), limit: RUNS_DESCRIBED };
        const page = await get("/profiles", query, requestSignal);
        pickers[i].describe(page, tags[i]);
        return page;
      }),
    );
    const runs = pages.map(({ profiles }) => profiles);
    const unchosen = SIDE_NAMES.filter((_, i) => !isChosen(sides[i]));
    if (unchosen.length) {
      const { profiles } = await get("/profiles", { limit: RUNS_DESCRIBED }, requestSignal);
      return {
        runs,
        message: welcome(
          unchosen.length > 1 ? "two sets of runs" : `the ${unchosen[0]}’s runs`,
          profiles,
          requested.options,
        ),
      };
    }
    const empty = SIDE_NAMES.filter((_, i) => !runs[i].length);
    if (empty.length) {
      const advice = sides.some(({ ids }, i) => ids.length && !runs[i].length)
        ? "The runs that this link names have been deleted, or lack the side’s labels or times."
        : "A run must have every label of its side, and lie in its time range. Remove a label, pick one that the field suggests, or choose a longer time.";
      return { runs, message: notice(`No runs match the ${empty.join(" or the ")}`, advice) };
    }
    // Show the settings first: if the comparison fails, another event or measure may fix it.
    settings.show(requested, runs[0], runs[1]);
    /** @type {Diff} */
    const diff = await get("/diff", diffQuery(requested), requestSignal);
    pickers[0].describe(pages[0], tags[0], [diff.base, diff.candidate]);
    pickers[1].describe(pages[1], tags[1], [diff.candidate, diff.base]);
    return { runs, diff };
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
      const measure = diff.measure === "absolute" ? "" : diff.measure;
      /** @type {ResultHandlers["historyOf"]} */
      const historyOf = ({ name }) =>
        formatRoute({ screen: "history", name, event: diff.event, matches, measure });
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
  const keys = { b: pickers[0].focus, s: swap, d: copyMarkdown, y: copyPinnedLink };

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
      route = next;
      settings.showOptions(route);
      // Update synchronously, which the pane would not, so that Enter in the search box acts on the
      // new text.
      if (shownKey === loadKey() && shown()) return shown()?.view.show(route);
      shownKey = loadKey();
      markdownButton.disabled = true;
      const sides = sidesOf(route);
      sides.forEach((side, i) => pickers[i].show(side));
      settingsRow.hidden = !sides.every(isChosen);
      pane.show(shownKey, load, draw);
    },
    onKey(key) {
      keys[key]?.();
      return key in keys || Boolean(results?.view.element.isConnected && results.view.onKey(key));
    },
  };
}
