// Whether a run's readings of a resource have stopped growing.
import { median } from "../bench/measure.js";

/** By how much the last third may exceed the second: a `share` of it, or `least` if that is more. Caches fill in the first. */
export const MEASURES = {
  "resident MiB": { share: 0.05, least: 0.5 },
  "anonymous MiB": { share: 0.05, least: 0.5 },
  descriptors: { share: 0.04, least: 3 }, // SQLite keeps one for each reader that it has had at once
  threads: { share: 0, least: 2 },
};

/** The median of each of `count` equal parts. */
export const mediansOf = (values, count) =>
  Array.from({ length: count }, (_, i) => median(values.slice((i * values.length) / count, ((i + 1) * values.length) / count)));

export function isFlat(values, { share, least }) {
  const [, second, last] = mediansOf(values, 3);
  return last - second <= Math.max(share * second, least);
}
