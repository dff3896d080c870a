// Parses the archive's search box, which holds both text and label matches.

import { compatibleMatches, parseMatch } from "../lib/matches.js";
import { labelMatch, labelTerm } from "../lib/profile-facts.js";

/** An unclosed quote runs to the end of the text. */
const TERM = /(?:"[^"]*"?|[^\s"])+/g;
const QUOTED = /"((?:[^"]|"")*)"?/g;

/** Removes quotes. Inside them, a doubled quote stands for one. @param {string} text */
const unquote = (text) => text.replace(QUOTED, (_, inner) => inner.replaceAll('""', '"'));

/** Converts a term to an API match, or returns null if it is plain text. @param {string} term */
function matchOf(term) {
  const parts = parseMatch(term);
  if (!parts) return null;
  const value = unquote(parts.value);
  return parts.operator === "=" ? labelMatch(parts.key, value) : parts.key + parts.operator + value;
}

/**
 * Splits a search into label matches and one phrase of the remaining words.
 * @param {string} search
 */
export function parseSearch(search) {
  const terms = search.match(TERM) ?? [];
  return {
    text: terms
      .filter((term) => !matchOf(term))
      .map(unquote)
      .join(" "),
    matches: terms.flatMap((term) => matchOf(term) ?? []),
  };
}

/** Adds a term from `labelTerm` to the search. @param {string} search @param {string} term */
export function withTerm(search, term) {
  const terms = (search.match(TERM) ?? []).map((old) =>
    old.split('"').length % 2 ? old : `${old}"`,
  );
  return [...compatibleMatches(terms, term), term].join(" ");
}

/**
 * Suggests searches after one found nothing, by trying other values for its last `=` match.
 * @param {string} search @param {Record<string, string[]>} labels @param {number} limit
 */
export function suggestSearches(search, labels, limit) {
  const last = parseSearch(search)
    .matches.map((match) => parseMatch(match))
    .findLast((match) => match?.operator === "=");
  const values = last && Object.hasOwn(labels, last.key) ? labels[last.key] : [];
  if (!last || values.includes(last.value)) return [];
  const similar = values.filter((value) => value.toLowerCase().includes(last.value.toLowerCase()));
  return (similar.length ? similar : values).slice(0, limit).map((value) => ({
    key: last.key,
    value,
    search: withTerm(search, labelTerm(last.key, value)),
  }));
}
