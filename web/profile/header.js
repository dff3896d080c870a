// What stands above every tab: what was recorded, whether to trust it, and which event to show.

import { findEvent, warningTitle } from "../lib/profile-facts.js";
import { formatAge, formatAmount, formatBytes, formatDuration } from "../lib/units.js";
import { exportUrl, originalUrl } from "../ui/api.js";
import { button, el } from "../ui/dom.js";
import { copyLink } from "../ui/keys.js";
import { labelChips } from "../ui/labels.js";
import { copy, sentence } from "../ui/notices.js";

/** @import { ProfileRoute } from "../lib/routes.js" */
/** @import { Profile, Warning } from "../lib/types.js" */
/** @typedef {{element: HTMLElement, show: (route: ProfileRoute) => void}} Part */

/** @param {Profile} profile @returns {Part} */
export function profileHeader(profile) {
  const { name, command, duration, time } = profile;
  const folded = el(
    "a",
    {
      className: "button",
      download: `${name}.folded`,
      title: "Download this event’s stacks as text",
    },
    "Folded stacks",
  );
  const original = el(
    "a",
    {
      className: "button",
      href: originalUrl(profile.id),
      title: `Download the upload (${formatBytes(profile.size)}). It may hold stack memory: share it with care.`,
    },
    "Original",
  );
  const element = el(
    "header",
    { className: "profile-head" },
    el(
      "div",
      { className: "identity" },
      el("h1", { className: "clip", title: name }, name || profile.id),
      ...labelChips(profile.labels),
      profile.state === "refreshing" && el("span", { className: "muted" }, "Refreshing names…"),
    ),
    el(
      "div",
      { className: "actions" },
      folded,
      profile.has_original && original,
      button("Copy link", copyLink),
    ),
    el(
      "p",
      { className: "facts muted" },
      el(
        "time",
        { dateTime: time, title: new Date(time).toLocaleString() },
        formatAge(time, Date.now()),
      ),
      duration ? el("span", {}, `ran for ${formatDuration(duration)}`) : null,
      command && el("code", { className: "clip", title: command }, command),
    ),
  );
  return { element, show: (route) => (folded.href = exportUrl(route, "folded")) };
}

/** A fix is either a sentence or a whole command. @param {string} fix */
function advice(fix) {
  if (!/^(curl|sudo|stackyard) /.test(fix)) return el("span", { className: "muted" }, sentence(fix));
  const action = button("Copy", () => copy(fix, "Command"), "quiet");
  const lead = "Where it was recorded, run ";
  return el("span", { className: "muted" }, lead, el("code", {}, fix), " ", action);
}

/** @param {Warning[]} warnings */
export function healthLines(warnings) {
  const lines = warnings.map((warning) =>
    el(
      "li",
      {},
      el("span", { className: "badge warning" }, warningTitle(warning)),
      el("p", {}, sentence(warning.message), " ", warning.fix && advice(warning.fix)),
    ),
  );
  return lines.length > 0 && el("ul", { className: "health-lines", ariaLabel: "Health" }, ...lines);
}

/** @param {Profile} profile @param {(event: string) => void} onPick @returns {Part} */
export function eventPicker(profile, onPick) {
  const options = profile.events.map((event) =>
    el("option", { value: event.name }, `${event.name} · ${formatAmount(event)}`),
  );
  const element = el("select", { className: "field event-picker", ariaLabel: "Event" }, ...options);
  element.onchange = () => onPick(element.value === profile.default_event ? "" : element.value);
  return {
    element,
    show: (route) => (element.value = findEvent(profile, route.event)?.name ?? ""),
  };
}
