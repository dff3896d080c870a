// The two sets of runs in a comparison: what selects them, and what can be compared between them.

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

/** The zoom is dropped, as it may not be in the new graph. @param {CompareRoute} route @param {Side[]} sides @returns {CompareRoute} */
export function withSides(route, [base, candidate]) {
  return { ...route, baseIds: base.ids, baseMatches: base.matches, ...candidate, zoom: [] };
}

/** To the server, a side with nothing chosen would mean every profile. @param {Side} side */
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

/** The labels that can divide every one of these runs. @param {Pick<Profile, "labels">[]} profiles */
export function numericLabels(profiles) {
  return Object.keys(profiles[0]?.labels ?? {}).filter((key) =>
    profiles.every(({ labels }) => Number(labels[key]) > 0 && Number.isFinite(Number(labels[key]))),
  );
}

/**
 * Comparisons worth offering: the newest profile's value of a label against the value before it,
 * one for each series of runs of the same thing.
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
    // A label such as `run=3` cuts across the builds, and so leaves fewer runs a side.
    const size = (/** @type {Proposal} */ { baseRuns, runs }) => Math.min(baseRuns, runs);
    return proposals.sort((a, b) => size(b) - size(a)).slice(0, 1);
  });
}
