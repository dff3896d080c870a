// What stands above every tab: what was recorded, and which event to show.

import { commonLabels, findEvent } from "../lib/profile-facts.js";
import { formatRoute } from "../lib/routes.js";
import { formatAge, formatAmount, formatCount, formatDuration } from "../lib/units.js";
import { button, el, fill } from "../ui/dom.js";
import { copyLink } from "../ui/keys.js";
import { labelChips } from "../ui/labels.js";
import { toastImportFailure } from "../ui/notices.js";

/** @import { ProfileRoute } from "../lib/routes.js" */
/** @import { Profile } from "../lib/types.js" */
/** @import { Subject } from "./subject.js" */

const MOST_MEMBERS = 20;

/** @param {Profile} profile */
function factsOf({ time, duration, command, pinned, state }) {
  return [
    el("time", { dateTime: time, title: new Date(time).toString() }, formatAge(time, Date.now())),
    duration ? el("span", {}, `ran for ${formatDuration(duration)}`) : null,
    pinned && el("span", {}, "pinned"),
    state === "refreshing" && el("span", { className: "refreshing" }, "refreshing names…"),
    command && el("code", { className: "clip", title: command }, command),
  ];
}

/** @param {Profile[]} profiles */
function membersOf(profiles) {
  const links = profiles
    .slice(0, MOST_MEMBERS)
    .map(({ id, name }) =>
      el("span", {}, el("a", { href: formatRoute({ screen: "profile", ids: [id] }) }, name || id)),
    );
  const others = profiles.length - links.length;
  return [...links, others > 0 && el("span", {}, `and ${others} more`)];
}

/** @param {Subject} subject */
export function profileHeader({ profiles, detail }) {
  const element = el("header", { className: "profile-head" });

  /** @param {Profile} profile */
  async function edit(profile) {
    const editor = await import("./editor.js").catch(toastImportFailure);
    editor?.editProfile(profile, (edited) => {
      Object.assign(profile, edited);
      draw();
      element.querySelector("button")?.focus();
    });
  }

  function draw() {
    const name = detail
      ? detail.name || detail.id
      : `${formatCount(profiles.length, "profile")}, merged`;
    document.title = `${name} · stackyard`;
    fill(
      element,
      el(
        "div",
        { className: "identity" },
        el("h1", { className: "clip", title: name }, name),
        ...labelChips(commonLabels(profiles)),
      ),
      el(
        "div",
        { className: "actions" },
        detail && button("Edit", () => edit(detail), "needs-write"),
        button("Copy link", copyLink),
      ),
      el("p", { className: "facts muted" }, ...(detail ? factsOf(detail) : membersOf(profiles))),
      detail?.note && el("p", { className: "note", tabIndex: 0 }, detail.note),
    );
  }

  draw();
  return element;
}

/** @param {Subject} subject @param {(event: string) => void} onPick */
export function eventPicker({ profiles, events, defaultEvent }, onPick) {
  /** A merge leaves out the profiles that lack the event. @param {string} name */
  function title(name) {
    const having = profiles.filter((profile) => findEvent(profile, name)).length;
    return having < profiles.length ? `${name} (${having} of ${profiles.length} profiles)` : name;
  }
  const options = events.map((event) =>
    el("option", { value: event.name }, `${title(event.name)} · ${formatAmount(event)}`),
  );
  const element = el("select", { className: "field event-picker", ariaLabel: "Event" }, ...options);
  const absent = el("option", { value: "", disabled: true });
  element.onchange = () => onPick(element.value === defaultEvent ? "" : element.value);
  return {
    element,
    /** @param {ProfileRoute} route @param {boolean} applies Whether the open tab heeds it. */
    show(route, applies) {
      const known = findEvent({ events, default_event: defaultEvent }, route.event);
      absent.text = `${route.event} · not recorded`;
      if (known) absent.remove();
      else element.prepend(absent);
      element.value = known?.name ?? "";
      element.disabled = !applies;
    },
  };
}
