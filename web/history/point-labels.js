// A trend may have thousands of points, so labels are fetched only for those in view.

import { get } from "../ui/api.js";

/** @import { ProfilePage } from "../lib/types.js" */

/** @typedef {(id: string, use: (labels: Record<string, string>) => void) => void} WithLabels */

const PAUSE_MILLISECONDS = 40;
/** More than a screen of rows; what was wanted before them has scrolled past. */
const MOST_AT_ONCE = 200;

/** `use` is called at once if the labels are known. @param {AbortSignal} signal @returns {WithLabels} */
export function createLabelSource(signal) {
  /** @type {Map<string, Record<string, string>>} */
  const known = new Map();
  /** @type {Parameters<WithLabels>[]} */
  let waiting = [];
  let timer = 0;

  async function fetchWaiting() {
    const batch = waiting.slice(-MOST_AT_ONCE);
    waiting = [];
    const profile = [...new Set(batch.map(([id]) => id))];
    // A point is still of use without its labels, and the next look at it asks again.
    /** @type {ProfilePage | null} */
    const page = await get("/profiles", { profile, limit: String(MOST_AT_ONCE) }, signal).catch(
      () => null,
    );
    for (const { id, labels } of page?.profiles ?? []) known.set(id, labels);
    for (const [id, use] of batch) use(known.get(id) ?? {});
  }

  return (id, use) => {
    const labels = known.get(id);
    if (labels) return use(labels);
    waiting.push([id, use]);
    clearTimeout(timer);
    timer = setTimeout(fetchWaiting, PAUSE_MILLISECONDS);
  };
}
