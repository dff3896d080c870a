// Label matches, such as `service=api`: reading, adding and completing them.

import { labelMatch, orderLabels } from "./profile-facts.js";

const MATCH = /^\s*([A-Za-z][\w.-]*)\s*(=~|!~|!=|=)(.*)$/s;

/** @param {string} text */
export function parseMatch(text) {
  const [, key, operator, value] = MATCH.exec(text) ?? [];
  return key ? { key, operator, value } : null;
}

/**
 * The matches that still hold beside `text`. A label has one value, so a second `=` on it takes
 * the place of the first.
 * @param {string[]} matches @param {string} text
 */
export function matchesBeside(matches, text) {
  const added = parseMatch(text);
  if (added?.operator !== "=") return matches.filter((match) => match !== text);
  return matches.filter((match) => {
    const other = parseMatch(match);
    return other?.key !== added.key || other.operator !== "=";
  });
}

/**
 * Matches that complete what is typed, the uploader's own labels first. The labels take turns, so
 * that one with many values does not crowd out the others.
 * @param {Record<string, string[]>} labels
 * @param {string} typed
 * @param {string[]} present
 * @param {number} most
 */
export function suggestMatches(labels, typed, present, most) {
  const begun = parseMatch(typed);
  if (begun?.operator.endsWith("~")) return [];
  const wanted = (begun?.value ?? typed).trim().toLowerCase();
  const keys = orderLabels(Object.fromEntries(Object.keys(labels).map((key) => [key, ""])));
  return keys
    .filter(({ key }) => !begun || key === begun.key)
    .flatMap(({ key }) =>
      labels[key]
        .filter((value) => (begun ? value : `${key}=${value}`).toLowerCase().includes(wanted))
        .map((value) => (begun?.operator === "!=" ? `${key}!=${value}` : labelMatch(key, value)))
        .filter((match) => !present.includes(match))
        .map((match, turn) => ({ match, turn })),
    )
    .map((found, place) => ({ ...found, place }))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, most)
    .sort((a, b) => a.place - b.place)
    .map(({ match }) => match);
}
