// A trend may have thousands of points, so labels are fetched only for those in view.

import { get } from "../ui/api.js";

/** @import { ProfilePage } from "../lib/types.js" */

/** @typedef {(id: string, callback: (labels: Record<string, string>) => void) => void} WithLabels */

const DEBOUNCE_MILLISECONDS = 40;
/**
 * More than a screen of rows. Earlier requests are dropped, since their rows have scrolled away.
 */
const BATCH_SIZE = 200;

/**
 * Returns a batching label loader. It calls back at once if the labels are cached.
 * @param {AbortSignal} signal @returns {WithLabels}
 */
export function createLabelSource(signal) {
  /** @type {Map<string, Record<string, string>>} */
  const cache = new Map();
  /** @type {Parameters<WithLabels>[]} */
  let pending = [];
  let timer = 0;

  async function fetchPending() {
    const batch = pending.slice(-BATCH_SIZE);
    pending = [];
    const profile = [...new Set(batch.map(([id]) => id))];
    // Ignore a failure: the point is shown without labels, and the next use retries.
    /** @type {ProfilePage | null} */
    const page = await get("/profiles", { profile, limit: String(BATCH_SIZE) }, signal).catch(
      () => null,
    );
    for (const { id, labels } of page?.profiles ?? []) cache.set(id, labels);
    for (const [id, callback] of batch) callback(cache.get(id) ?? {});
  }

  return (id, callback) => {
    const labels = cache.get(id);
    if (labels) return callback(labels);
    pending.push([id, callback]);
    clearTimeout(timer);
    timer = setTimeout(fetchPending, DEBOUNCE_MILLISECONDS);
  };
}
