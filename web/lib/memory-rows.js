// The rows of the Memory tab.

/** @import { TopRow } from "./types.js" */

const NEAREST_FIRST = ["L0", "L1", "LFB", "L2", "L3", "L4", "cache", "RAM", "PMEM", "CXL"];

/** From the core outwards: a miss after its level, remote after local, and the rest last. @param {TopRow[]} rows */
export function orderLevels(rows) {
  /** @param {TopRow} row */
  function distance({ name }) {
    const words = name.split(" ");
    const remote = words[0] === "remote";
    const level = NEAREST_FIRST.indexOf(words[remote ? 1 : 0]);
    if (level < 0) return 3 * NEAREST_FIRST.length;
    return level + (remote ? NEAREST_FIRST.length : 0) + (words.includes("miss") ? 0.5 : 0);
  }
  return rows.toSorted((a, b) => distance(a) - distance(b));
}

/** @param {TopRow[]} rows */
export function totalLatency(rows) {
  return rows.reduce((sum, { latency = 0 }) => sum + latency, 0);
}

/** @param {TopRow} row */
export function meanLatency({ latency = 0, samples }) {
  return samples ? latency / samples : 0;
}
