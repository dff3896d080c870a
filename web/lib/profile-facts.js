// What the archive and the profile page both say of a profile.

/** @import { Profile, ProfileDetail, ProfileEvent, Warning } from "./types.js" */

/** The event that holds time spent waiting. */
export const OFF_CPU = "off-cpu";

/** Every perf recording has these labels, so they tell the least. */
const MACHINE_LABELS = ["host", "arch", "kernel"];

/** These say what ran, where others, such as a commit, say which run it was. */
const SERIES_LABELS = ["service", "app", "benchmark", "bench", "job", "project"];

/** These cast the most doubt on what is shown, worst first. */
const GRAVE_WARNINGS = [
  "replaced-program",
  "missing-symbols",
  "no-call-stacks",
  "cut-stacks",
  "truncated",
];

/** @type {Record<string, string>} */
const WARNING_TITLES = { truncated: "ends early", "undecoded-trace": "trace skipped" };

/** The uploader's own labels first. @param {Record<string, string>} labels */
export function orderLabels(labels) {
  return Object.entries(labels)
    .map(([key, value]) => ({ key, value, automatic: MACHINE_LABELS.includes(key) }))
    .sort(
      (a, b) =>
        MACHINE_LABELS.indexOf(a.key) - MACHINE_LABELS.indexOf(b.key) || (a.key < b.key ? -1 : 1),
    );
}

/**
 * How the API asks for a label. It would take a value's leading `~` for the start of a pattern.
 * @param {string} key @param {string} value
 */
export function labelMatch(key, value) {
  return `${key}=${value.startsWith("~") ? `~${value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}` : value}`;
}

/** How the archive's search box asks for a label. @param {string} key @param {string} value */
export function labelTerm(key, value) {
  return /[\s"]|^~/.test(value) ? `${key}="${value.replaceAll('"', '""')}"` : `${key}=${value}`;
}

/** By either of its names; the default for an empty name. @param {Pick<Profile, "events" | "default_event">} profile @param {string} name */
export function findEvent(profile, name) {
  const wanted = name || profile.default_event;
  return (
    profile.events.find((event) => event.name === wanted) ??
    profile.events.find((event) => event.recorded_name === wanted)
  );
}

/** A word or two, also for codes that are newer than this page. @param {Pick<Warning, "code">} warning */
export function warningTitle({ code }) {
  return WARNING_TITLES[code] ?? code.replaceAll("-", " ");
}

/** Summed as the server does: the newest profile with an event fixes its unit. @param {Profile[]} profiles */
export function mergeEvents(profiles) {
  /** @type {Map<string, ProfileEvent>} */
  const sums = new Map();
  for (const event of profiles.flatMap(({ events }) => events)) {
    const sum = sums.get(event.name) ?? { ...event, samples: 0, weight: 0 };
    if (sum.unit !== event.unit) continue;
    sums.set(event.name, {
      ...sum,
      samples: sum.samples + event.samples,
      weight: sum.weight + event.weight,
    });
  }
  return [...sums.values()];
}

/** The labels that all of these have. @param {Profile[]} profiles */
export function commonLabels(profiles) {
  const shared = Object.entries(profiles[0].labels).filter(([key, value]) =>
    profiles.every(({ labels }) => labels[key] === value),
  );
  return Object.fromEntries(shared);
}

/** The selection in which a function's history starts: runs of the same thing. @param {Profile[]} profiles */
export function historyMatches(profiles) {
  const labels = commonLabels(profiles);
  return SERIES_LABELS.filter((key) => Object.hasOwn(labels, key)).map((key) =>
    labelMatch(key, labels[key]),
  );
}

/** A warning's fix is either a whole command or a sentence. @param {string} fix */
export function isCommand(fix) {
  return /^(curl|sudo|stackyard) |^if .*; fi$/.test(fix);
}

/** Worst first. @param {Warning[]} warnings */
export function orderWarnings(warnings) {
  const rank = (/** @type {Warning} */ { code }) => [...GRAVE_WARNINGS, code].indexOf(code);
  return warnings.toSorted((a, b) => rank(a) - rank(b));
}

/** Without a loss of under one record in a thousand, which changes no picture. @param {ProfileDetail} profile */
export function warningsThatMatter({ warnings, events, losses }) {
  const samples = events.reduce((sum, event) => sum + event.samples, 0);
  const slight = losses && 1000 * (losses.dropped + losses.unreadable + losses.late) < samples;
  return warnings.filter(({ code }) => !(slight && code === "lost-samples"));
}
