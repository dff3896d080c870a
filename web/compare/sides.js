// The baseline and candidate of a comparison: their selections, and suggested comparisons.

import { commonLabels, historyMatches, orderLabels } from "../lib/profile-facts.js";

/** @import { CompareRoute } from "../lib/routes.js" */
/** @import { Profile } from "../lib/types.js" */

/** @typedef {{ids: string[], matches: string[]}} Side */
/** @typedef {{key: string, shared: string[], base: string, candidate: string, baseRuns: number, runs: number}} Proposal */

/** @param {CompareRoute} route @returns {[base: Side, candidate: Side]} */
export function sidesOf({ baseIds, baseMatches, ids, matches }) {
  return [
    { ids: baseIds, matches: baseMatches },
    { ids, matches },
  ];
}

/**
 * Replaces the sides. The zoom is dropped, as its frame may not be in the new graph.
 * @param {CompareRoute} route @param {Side[]} sides @returns {CompareRoute}
 */
export function withSides(route, [base, candidate]) {
  return { ...route, baseIds: base.ids, baseMatches: base.matches, ...candidate, zoom: [] };
}

/**
 * Whether a side has a selection. The server would read an empty one as every profile.
 * @param {Side} side
 */
export function isChosen({ ids, matches }) {
  return ids.length + matches.length > 0;
}

/** @param {Side[]} sides */
export function sidesQuery([base, candidate]) {
  return {
    "base.profile": base.ids,
    "base.match": base.matches,
    profile: candidate.ids,
    match: candidate.matches,
  };
}

/**
 * Suggests one comparison for each workload: the newest value of a label against the previous
 * value.
 * @param {Profile[]} profiles Newest first.
 * @returns {Proposal[]}
 */
export function proposeComparisons(profiles) {
  /** @type {Map<string, Profile[]>} */
  const series = new Map();
  for (const profile of profiles) {
    const name = JSON.stringify(historyMatches([profile]));
    series.set(name, [...(series.get(name) ?? []), profile]);
  }
  return [...series.values()].flatMap((runs) => {
    const common = commonLabels(runs);
    const count = (/** @type {string} */ key, /** @type {string} */ value) =>
      runs.filter(({ labels }) => labels[key] === value).length;
    const proposals = orderLabels(runs[0].labels)
      .filter(({ key, automatic }) => !automatic && !Object.hasOwn(common, key))
      .flatMap(({ key, value: candidate }) => {
        const base = runs.find(({ labels }) => labels[key] && labels[key] !== candidate)?.labels[
          key
        ];
        if (!base) return [];
        return [
          {
            key,
            shared: historyMatches(runs),
            base,
            candidate,
            baseRuns: count(key, base),
            runs: count(key, candidate),
          },
        ];
      });
    // Prefer the label with the most runs on each side. One such as `run=3` cuts across builds, and
    // has fewer.
    const size = (/** @type {Proposal} */ { baseRuns, runs }) => Math.min(baseRuns, runs);
    return proposals.sort((a, b) => size(b) - size(a)).slice(0, 1);
  });
}
