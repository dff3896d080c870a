// Which calls are made to fail, and how. trace.js says what a fault is.
import { describeCall } from "./running.js";
import { IS_EXHAUSTIVE, randomFor, sample } from "./sampling.js";

const WAYS = ["EIO", "ENOSPC"].flatMap((error) => [false, true].map((lasts) => ({ error, lasts })));

/** A write may also take only half of its bytes. The rest are then taken, or the disk is full. */
const WAYS_OF_A_WRITE = [...WAYS, ...[false, true].map((lasts) => ({ error: "ENOSPC", lasts, isShort: true }))];

/** A database, its log, or the copy that a backup makes of it. */
const isBySqlite = ({ path, offset, data }) => path.includes("stackyard.db") || (data.length === 4096 && offset % 4096 === 0);

/**
 * The usual sample has one call of each group, in one way. A whole sweep has every call in every way, but one way for each of SQLite's
 * writes, which are most of the calls. Threads take turns differently in each run, so a number may come to mean another call. Any call must pass.
 */
export function faultsIn(name, calls) {
  const [counts, groups] = [{}, { syncs: [], pages: [], others: [] }];
  for (const call of calls.filter(({ kind }) => kind !== "reply" && kind !== "contents")) {
    const { kind } = call;
    const group = kind === "sync" ? "syncs" : kind === "write" && isBySqlite(call) ? "pages" : "others";
    groups[group].push({ kind, number: (counts[kind] = (counts[kind] ?? 0) + 1) });
  }
  const random = randomFor(name);
  return Object.entries(groups).flatMap(([group, members]) => sample(members, 1, random).flatMap((call) => {
    const ways = call.kind === "write" ? WAYS_OF_A_WRITE : WAYS;
    return (IS_EXHAUSTIVE && group !== "pages" ? ways : [ways[Math.floor(ways.length * random())]]).map((way) => ({ ...call, ...way }));
  }));
}

export function describeFault({ kind, number, error, lasts, isShort }, trace) {
  const call = trace.calls.find((call) => call.failed || call.isShort);
  const what = isShort ? `a short write${lasts ? `, and ${error} after it,` : ""} at` : `${error} ${lasts ? "from" : "at"}`;
  return `${what} ${kind} ${number} (${call ? describeCall(call).trim() : "never made"})`;
}

export const describeCount = (faults) => `${faults.length} faults at ${new Set(faults.map(({ kind, number }) => `${kind} ${number}`)).size} calls`;
