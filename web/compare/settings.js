// The pickers for a comparison's event and measure.

import { findEvent, mergeEvents } from "../lib/profile-facts.js";
import { workLabels } from "../lib/work-labels.js";
import { el, fill } from "../ui/dom.js";

/** @import { CompareRoute } from "../lib/routes.js" */
/** @import { Profile } from "../lib/types.js" */

/** @param {string} label @param {(value: string) => void} onPick */
function createPicker(label, onPick) {
  const select = el("select", { className: "field", ariaLabel: label, disabled: true });
  select.onchange = () => onPick(select.value);
  return {
    element: el(
      "label",
      { className: "setting" },
      el("span", { className: "muted" }, label),
      select,
    ),
    /**
     * @param {Map<string, string>} titles By value.
     * @param {string} value A link may name one that is not offered.
     */
    show(titles, value) {
      const choices = titles.has(value) ? titles : [...titles, [value, value]];
      fill(select, ...[...choices].map(([value, title]) => el("option", { value }, title)));
      select.value = value;
      select.disabled = false;
    },
  };
}

/** @param {(change: Partial<CompareRoute>) => void} onChange */
export function createSettings(onChange) {
  const events = createPicker("Event", (event) => onChange({ event, zoom: [] }));
  const measures = createPicker("Measure", (measure) =>
    onChange({ measure: measure === "absolute" ? "" : measure }),
  );
  return {
    elements: [events.element, measures.element],
    /**
     * @param {CompareRoute} route
     * @param {Profile[]} base
     * @param {Profile[]} candidate Neither is empty.
     */
    show(route, base, candidate) {
      const all = [...candidate, ...base];
      /** @param {string} name */
      const title = (name) => {
        if (!base.some((profile) => findEvent(profile, name))) return `${name} (candidate only)`;
        return candidate.some((profile) => findEvent(profile, name))
          ? name
          : `${name} (baseline only)`;
      };
      const event = findEvent(candidate[0], route.event)?.name ?? route.event;
      events.show(new Map(mergeEvents(all).map(({ name }) => [name, title(name)])), event);
      const titles = new Map([
        ["absolute", "Absolute"],
        ["share", "Share of each run"],
      ]);
      for (const key of workLabels(all.filter((profile) => findEvent(profile, event))))
        titles.set(`per:${key}`, `Per unit of ${key}`);
      measures.show(titles, route.measure || "absolute");
    },
  };
}
