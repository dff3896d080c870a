// What the archive and the profile page both say of a profile.

/** @import { Profile, Warning } from "./types.js" */

/** Every perf recording has these labels, so they tell the least. */
const MACHINE_LABELS = ["host", "arch", "kernel"];

/** @type {Record<string, string>} */
const WARNING_TITLES = { truncated: "ends early", "undecoded-trace": "trace skipped" };

/** The uploader's own labels first. @param {Record<string, string>} labels */
export function orderLabels(labels) {
  return Object.entries(labels)
    .map(([key, value]) => ({ key, value, automatic: MACHINE_LABELS.includes(key) }))
    .sort(
      (a, b) =>
        MACHINE_LABELS.indexOf(a.key) - MACHINE_LABELS.indexOf(b.key) || a.key.localeCompare(b.key),
    );
}

/** By either of its names; the default for an empty name. @param {Profile} profile @param {string} name */
export function findEvent(profile, name) {
  const wanted = name || profile.default_event;
  return (
    profile.events.find((event) => event.name === wanted) ??
    profile.events.find((event) => event.recorded_name === wanted)
  );
}

/** A word or two, also for codes that are newer than this page. @param {Warning} warning */
export function warningTitle({ code }) {
  return WARNING_TITLES[code] ?? code.replaceAll("-", " ");
}

/**
 * The command that was recorded, without perf's own words before it, which fill a narrow column.
 * @param {string} command
 */
export function workloadOf(command) {
  const perf = /^(?:\S*\/)?perf\S* (?:\w+ )?record /.exec(command);
  if (!perf) return command;
  const words = command.slice(perf[0].length).split(" ");
  const takesValue =
    /^(?:-[a-zA-Z]*[cCDeFGjkmoprtu]|--(?:call-graph|clockid|count|cpu|delay|event|filter|freq|mmap-pages|output|pid|tid|uid))$/;
  let start = 0;
  while (words[start]?.startsWith("-") && words[start] !== "--")
    start += takesValue.test(words[start]) ? 2 : 1;
  if (words[start] === "--") start++;
  return words.slice(start).join(" ") || `perf record ${words.join(" ")}`;
}
