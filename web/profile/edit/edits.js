// Builds the PATCH request for an edit, and finds its conflicts with someone else's.

import { labelChanges, labelOf } from "./label-text.js";

/** @typedef {{name: string, note: string, pinned: boolean, labels: Record<string, string>}} Editable */
/** @typedef {{name: string, note: string, pinned: boolean, labels: string}} Typed */
/** @typedef {{name?: string, note?: string, pinned?: boolean, labels?: Record<string, string | null>}} Fields */
/** @typedef {Fields & {expected: Fields}} Edit */
/**
 * @typedef {{field: "name" | "note", theirs: string}
 *   | {field: "labels", key: string, theirs: string | null}} Conflict
 */

/** Normalizes line endings as a textarea does. @param {string} text */
const withLineFeeds = (text) => text.replace(/\r\n?/g, "\n");

/**
 * Returns the body of a PATCH: the fields that differ from `base`, with their old values as
 * `expected`.
 * @param {Editable} base @param {Typed} typed @returns {Edit}
 */
export function editOf(base, typed) {
  /** @type {Edit} */
  const edit = { expected: {} };
  for (const field of /** @type {const} */ (["name", "note"]))
    if (typed[field] !== withLineFeeds(base[field])) {
      edit[field] = typed[field];
      edit.expected[field] = base[field];
    }
  if (typed.pinned !== base.pinned) {
    edit.pinned = typed.pinned;
    edit.expected.pinned = base.pinned;
  }
  const labels = labelChanges(base.labels, typed.labels);
  const keys = Object.keys(labels);
  if (keys.length) {
    edit.labels = labels;
    edit.expected.labels = Object.fromEntries(keys.map((key) => [key, labelOf(base.labels, key)]));
  }
  return edit;
}

/**
 * Returns the fields where `latest` has neither the expected value nor the new one. `pinned` is a
 * boolean, so it cannot conflict.
 * @param {Edit} edit @param {Editable} latest @returns {Conflict[]}
 */
export function conflictsOf({ expected, ...mine }, latest) {
  /** @type {Conflict[]} */
  const conflicts = [];
  for (const field of /** @type {const} */ (["name", "note"]))
    if (field in expected && ![expected[field], mine[field]].includes(latest[field]))
      conflicts.push({ field, theirs: latest[field] });
  for (const [key, before] of Object.entries(expected.labels ?? {})) {
    const theirs = labelOf(latest.labels, key);
    if (![before, mine.labels?.[key]].includes(theirs))
      conflicts.push({ field: "labels", key, theirs });
  }
  return conflicts;
}

/**
 * Returns `base` with the other user's value for this conflict.
 * @param {Editable} base @param {Conflict} conflict @returns {Editable}
 */
export function withTheirValue(base, conflict) {
  if (conflict.field !== "labels") return { ...base, [conflict.field]: conflict.theirs };
  const labels = { ...base.labels };
  if (conflict.theirs === null) delete labels[conflict.key];
  else labels[conflict.key] = conflict.theirs;
  return { ...base, labels };
}
