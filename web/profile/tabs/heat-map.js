// The heat map tab: seconds across and their fractions down, beside the chosen range's flame graph.

import { rangeOf, sampleQuery } from "../../lib/filters.js";
import { heatGrid, plottedSamples } from "../../lib/heat.js";
import { writeSeconds } from "../../lib/time-range.js";
import { get } from "../../ui/api.js";
import { el } from "../../ui/dom.js";
import { notice } from "../../ui/notices.js";
import { createPane } from "../../ui/pane.js";
import { navigate } from "../../ui/router.js";
import { createHeatPicture } from "../heat-picture.js";
import { eventOf, stillTab } from "../subject.js";
import { createTab as createFlameTab } from "./flame.js";

/** @import { ProfileRoute } from "../../lib/routes.js" */
/** @import { Range } from "../../lib/time-range.js" */
/** @import { TimelineReply } from "../../lib/types.js" */
/** @import { Subject, Tab } from "../subject.js" */

/** @param {Subject} subject @param {AbortSignal} signal @returns {Tab} */
export function createTab(subject, signal) {
  const { duration } = subject;
  if (!duration)
    return stillTab(
      notice(
        "These samples have no times",
        "A heat map needs a perf recording or perf script text. Folded stacks and pprof files hold only sums.",
      ),
    );
  /** @type {ProfileRoute} */
  let route;
  const flame = createFlameTab(subject, signal);
  const pane = createPane("the heat map", signal);

  /** @param {Range} range */
  function pick({ start, end }) {
    navigate({ ...route, start: writeSeconds(start), end: writeSeconds(end) });
  }

  return {
    ...flame,
    element: el("div", { className: "beside-flame" }, pane.element, flame.element),
    show(next) {
      route = next;
      flame.show(route);
      const grid = heatGrid(duration, plottedSamples(eventOf(subject, route.event)));
      const query = {
        ...sampleQuery({ ...route, hide: [], inlines: true }),
        start: "0",
        end: writeSeconds(grid.columns * grid.columnSeconds),
        buckets: String(grid.columns * grid.rows),
        lanes: "0",
      };
      pane.show(
        query,
        async (wanted) => {
          /** @type {TimelineReply} */
          const reply = await get("/timeline", query, wanted);
          return reply.weight ? createHeatPicture(grid, reply, pick) : undefined;
        },
        (picture) => {
          picture?.mark(rangeOf(route, duration));
          return (
            picture?.element ??
            notice(
              "Nothing to map",
              "No sample of this event both has a time and passes the filters.",
            )
          );
        },
      );
    },
  };
}
