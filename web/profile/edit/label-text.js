// Labels as lines of text, for editing.

import { orderLabels } from "../../lib/profile-facts.js";

/** @param {Record<string, string>} labels */
export function formatLabels(labels) {
  return orderLabels(labels)
    .map(({ key, value }) => `${key}=${value}`)
    .join("\n");
}

/**
 * Returns a label's value, or null if it is absent.
 * @param {Record<string, string>} labels @param {string} key
 */
export function labelOf(labels, key) {
  return Object.hasOwn(labels, key) ? labels[key] : null;
}

/**
 * Sets one label in the text, or with null removes it.
 * @param {string} text @param {string} key @param {string | null} value
 */
export function withLabel(text, key, value) {
  const lines = text.split("\n").filter((line) => line.trim());
  const at = lines.findIndex((line) => line.split("=")[0].trim() === key);
  lines.splice(at < 0 ? lines.length : at, 1, ...(value === null ? [] : [`${key}=${value}`]));
  return lines.join("\n");
}

/**
 * Returns only the changed labels, with null for removed ones, so that concurrent edits to others
 * are kept.
 * @param {Record<string, string>} before
 * @param {string} text
 * @returns {Record<string, string | null>}
 */
export function labelChanges(before, text) {
  /** @type {Map<string, string | null>} */
  const after = new Map();
  for (const line of text.split(/\r?\n/).filter((line) => line.trim())) {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(line) ?? [];
    if (!key) throw new Error(`the label "${line}" is not written as key=value`);
    if (after.has(key.trim())) throw new Error(`the label "${key.trim()}" is given twice`);
    after.set(key.trim(), value === before[key] ? value : value.trim());
  }
  for (const key of Object.keys(before)) if (!after.has(key)) after.set(key, null);
  return Object.fromEntries([...after].filter(([key, value]) => value !== before[key]));
}
