// The archive's one search box, which holds both text and label matches.

import { matchesBeside, parseMatch } from "../lib/matches.js";
import { labelMatch, labelTerm } from "../lib/profile-facts.js";

/** A quote that is still being typed runs to the end. */
const TERM = /(?:"[^"]*"?|[^\s"])+/g;
const QUOTED = /"((?:[^"]|"")*)"?/g;

/** Inside quotes, two of them stand for one. @param {string} text */
const unquote = (text) => text.replace(QUOTED, (_, inner) => inner.replaceAll('""', '"'));

/** As the server takes it, or null if the term is text. @param {string} term */
function matchOf(term) {
  const parts = parseMatch(term);
  if (!parts) return null;
  const value = unquote(parts.value);
  return parts.operator === "=" ? labelMatch(parts.key, value) : parts.key + parts.operator + value;
}

/** The words that are not matches make up one phrase. @param {string} search */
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

/** The search, narrowed by a term from `labelTerm`. @param {string} search @param {string} term */
export function withTerm(search, term) {
  const terms = (search.match(TERM) ?? []).map((old) =>
    old.split('"').length % 2 ? old : `${old}"`,
  );
  return [...matchesBeside(terms, term), term].join(" ");
}

/**
 * For a search that found nothing: the same with a value that its last `=` match might have meant.
 * @param {string} search @param {Record<string, string[]>} labels @param {number} most
 */
export function nearSearches(search, labels, most) {
  const last = parseSearch(search)
    .matches.map(parseMatch)
    .findLast((match) => match?.operator === "=");
  const values = last && Object.hasOwn(labels, last.key) ? labels[last.key] : [];
  if (!last || values.includes(last.value)) return [];
  const near = values.filter((value) => value.toLowerCase().includes(last.value.toLowerCase()));
  return (near.length ? near : values).slice(0, most).map((value) => ({
    key: last.key,
    value,
    search: withTerm(search, labelTerm(last.key, value)),
  }));
}
