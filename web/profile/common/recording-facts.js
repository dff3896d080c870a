// Describes a recording's machine, event groups and data quality, as rows for the Details tab.

import { OFF_CPU } from "../../lib/profile-facts.js";
import {
  formatBytes,
  formatCount,
  formatNumber,
  formatShare,
  formatWeight,
} from "../../lib/units.js";

/** @import { ProfileDetail } from "../../lib/types.js" */

/** @typedef {[term: string, text: string]} Fact */
/** @typedef {{level: number, type: string | null, size: string | null, ways: number}} Cache */
/**
 * Fields that the recording lacks are null or empty.
 * @typedef {object} Machine
 * @property {string | null} host
 * @property {string | null} kernel
 * @property {string | null} arch
 * @property {string | null} perf
 * @property {string | null} cpu
 * @property {number | null} memory
 * @property {number | null} cache_line
 * @property {number | null} cpus_available
 * @property {number | null} cpus_online
 * @property {Cache[]} caches
 * @property {{node: number, memory: number | null, cpus: string | null}[]} numa_nodes
 * @property {{name: string, cpus?: string | null}[]} pmus
 * @property {{packages: string[], dies: string[], cores: string[], offline: number[]}} topology
 */
/** @typedef {{events: string[], reads: number, identical: number, within_one_percent: number, median_difference: number, largest_difference: number}} Skew */
/** @typedef {{leader: string, members: string[], leader_sampled: boolean, skew: Skew[]}} Group */
/** @typedef {ProfileDetail & {machine?: Partial<Machine>, groups?: Group[], cut_stacks?: number}} Recording */

/** @param {[string, string | 0 | false | null | undefined][]} pairs @returns {Fact[]} */
const presentFacts = (pairs) => pairs.flatMap(([term, text]) => (text ? [[term, text]] : []));

/** "0-3,7", as the kernel writes them. @param {number[]} numbers Ascending. */
export function formatCpuList(numbers) {
  return numbers
    .map((number, i) => {
      const [follows, leads] = [numbers[i - 1] === number - 1, numbers[i + 1] === number + 1];
      if (follows) return leads ? "" : `-${number}`;
      return i ? `,${number}` : number;
    })
    .join("");
}

/**
 * A fact for each level and type, such as "L1 data", "4 × 32K".
 * @param {Cache[]} caches @returns {Fact[]}
 */
function cacheFacts(caches) {
  /** @type {Map<string, Map<string, number>>} */
  const kinds = new Map();
  for (const { level, type, size } of caches) {
    const term = `L${level} ${!type || type === "Unified" ? "cache" : type.toLowerCase()}`;
    const sizes = kinds.get(term) ?? new Map();
    kinds.set(term, sizes.set(size ?? "?", (sizes.get(size ?? "?") ?? 0) + 1));
  }
  return [...kinds]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([term, sizes]) => [term, [...sizes].map(([size, n]) => `${n} × ${size}`).join(", ")]);
}

/** @param {Partial<Machine>} machine @returns {Fact[]} */
export function machineFacts({ host, kernel, arch, perf, cpu, memory }) {
  return presentFacts([
    ["Host", host],
    ["Processor", cpu],
    ["Architecture", arch],
    ["Memory", memory && formatBytes(memory)],
    ["Kernel", kernel],
    ["perf", perf],
  ]);
}

/** @param {Partial<Machine>} machine @returns {Fact[]} */
export function topologyFacts(machine) {
  const { cpus_online: online, cpus_available: available, cache_line: line } = machine;
  const { packages = [], dies = [], cores = [], offline = [] } = machine.topology ?? {};
  const layout = [
    packages.length && formatCount(packages.length, "socket"),
    dies.length > packages.length && formatCount(dies.length, "die"),
    cores.length && formatCount(cores.length, "core"),
  ];
  return [
    ...presentFacts([
      ["CPUs", online && `${online} online${available === online ? "" : ` of ${available}`}`],
      ["Offline", formatCpuList(offline)],
      ["Layout", layout.filter(Boolean).join(", ")],
    ]),
    ...presentFacts((machine.pmus ?? []).map(({ name, cpus }) => [name, cpus && `CPUs ${cpus}`])),
    ...presentFacts(
      (machine.numa_nodes ?? []).map(({ node, cpus, memory }) => [
        `NUMA node ${node}`,
        [cpus ? `CPUs ${cpus}` : "No CPUs", memory && formatBytes(memory)]
          .filter(Boolean)
          .join("; "),
      ]),
    ),
    ...cacheFacts(machine.caches ?? []),
    ...presentFacts([["Cache line", line && `${line} bytes`]]),
  ];
}

/** @param {Pick<Recording, "cut_stacks" | "warnings">} recording @param {number} samples */
function wholeStacks({ cut_stacks: cut, warnings }, samples) {
  const warns = (/** @type {string} */ code) => warnings.some((warning) => warning.code === code);
  if (cut)
    return `${formatShare(samples - cut, samples)}; ${formatCount(cut, "sample")} under [truncated]`;
  if (warns("no-call-stacks")) return "Few or none: most samples have no caller";
  // Chains that end at the kernel's limit are not counted.
  if (warns("cut-stacks")) return "Not all: see the warning";
  return cut === 0 && "100%, as far as the recording shows";
}

/**
 * @param {Pick<Recording, "events" | "losses" | "cut_stacks" | "warnings">} recording
 * @returns {Fact[]}
 */
export function qualityFacts(recording) {
  // Waits that were derived from switches repeat the stacks of those samples.
  const samples = recording.events
    .filter(({ recorded_name }) => recorded_name !== OFF_CPU)
    .reduce((sum, event) => sum + event.samples, 0);
  const stacks = presentFacts([["Whole stacks", wholeStacks(recording, samples)]]);
  if (!recording.losses) return stacks;
  const { dropped, unreadable, late, throttles, throttled_time: paused } = recording.losses;
  const lost = (/** @type {number} */ count) =>
    `${formatCount(count, "record")} (${formatShare(count, samples + dropped + unreadable)})`;
  const pauses = `${formatCount(throttles, "time")}, for ${formatWeight(paused, "nanoseconds")} in all`;
  return [
    ...stacks,
    ...presentFacts([
      ["Lost", dropped ? lost(dropped) : "None"],
      ["Unreadable", unreadable && lost(unreadable)],
      ["Out of order", late && formatCount(late, "record")],
      ["Throttled", throttles ? pauses : "Never"],
    ]),
  ];
}

/** @param {Group} group @returns {Fact[]} */
export function groupFacts({ leader, members, leader_sampled, skew }) {
  const skews = skew.map(
    ({ events, reads, identical, within_one_percent, median_difference, largest_difference }) =>
      `${events.join(" and ")} agree within 1% in ${formatShare(within_one_percent, 1)} of ` +
      `${formatCount(reads, "read")}, and exactly in ${formatShare(identical, 1)}. The median ` +
      `difference is ${formatNumber(median_difference)}, and the largest ${formatNumber(largest_difference)}.`,
  );
  const unmeasured = leader_sampled && "Not measured. Put one event in the group twice to see it.";
  return presentFacts([
    ["Members", members.join(", ")],
    ["Sampling", leader_sampled ? `All are read when ${leader} fires` : "Each fires by itself"],
    ["Skew", skews.join("\n") || unmeasured],
  ]);
}
