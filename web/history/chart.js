// The history chart's interaction: hovering, picking, dragging a range, and the keyboard.

import { unitOf } from "../lib/units.js";
import { el, fill, svg } from "../ui/dom.js";
import { onDrag } from "../ui/drag.js";
import { plot } from "./plot.js";
import { nearestDot, pickedPoints } from "./points.js";
import { createPointTooltip } from "./tooltip.js";

/** @import { WithLabels } from "./point-labels.js" */
/** @import { Measure, Point, TrendReply } from "./points.js" */

/** @typedef {{trend: TrendReply, measure: Measure, even: boolean, picked: string[]}} ChartState */

const HIT_RADIUS = 40;
const LABEL_WIDTH = 80;
const MIN_DRAG_PIXELS = 6;

/**
 * @param {object} handlers
 * @param {WithLabels} handlers.withLabels
 * @param {(point: Point) => void} handlers.onPick
 * @param {(point: Point) => void} handlers.onOpen
 * @param {(first: Point, last: Point) => void} handlers.onRange
 * @param {AbortSignal} signal
 */
export function createChart({ withLabels, onPick, onOpen, onRange }, signal) {
  const drawing = svg("g", {});
  const picks = svg("g", {});
  const pointer = svg("g", {});
  const tooltip = createPointTooltip(withLabels);
  const element = el(
    "div",
    {
      className: "trend-chart",
      tabIndex: 0,
      role: "application",
      ariaLabel: "Chart, with a dot per profile. Left and right move, x picks, Enter opens.",
    },
    svg("svg", { "aria-hidden": "true" }, drawing, picks, pointer),
    tooltip.element,
  );
  /** @type {ChartState | undefined} */
  let state;
  /** @type {Omit<ReturnType<typeof plot>, "shapes">} */
  let layout = { dots: [], top: 0, bottom: 0, left: 0 };
  let current = -1;
  let dragging = false;

  function draw() {
    const { clientWidth: width, clientHeight: height } = element;
    if (!state || !width) return;
    const { points } = state.trend;
    const plotted = plot(state.trend, state.measure, state.even, width, height);
    layout = plotted;
    fill(drawing, ...plotted.shapes);
    const chosen = pickedPoints(points, state.picked);
    const rings = chosen.map((point, i) => {
      const { x, y } = layout.dots[points.indexOf(point)];
      const side = i ? "candidate" : "baseline";
      // The labels face away from each other, so that neighbours' do not collide.
      const labelX = i
        ? Math.min(x - 8, width - LABEL_WIDTH)
        : Math.max(x + 8, layout.left + LABEL_WIDTH - 16);
      return svg(
        "g",
        { class: `picked-as ${side}` },
        svg("circle", { cx: x, cy: y, r: 7 }),
        chosen.length > 1 && svg("text", { x: labelX, y: y - 12 }, side),
      );
    });
    fill(picks, ...rings);
    pointAt(current);
  }

  /** @param {number} index -1 for none. */
  function pointAt(index) {
    current = index;
    const dot = layout.dots[index];
    element.classList.toggle("pointing", Boolean(dot));
    fill(pointer, dot && svg("circle", { class: "pointer", cx: dot.x, cy: dot.y, r: 5 }));
    if (!dot || !state) return tooltip.hide();
    const { x, y } = element.getBoundingClientRect();
    tooltip.show(state.trend.points[index], unitOf(state.trend), { x: x + dot.x, y: y + dot.y });
  }

  /** @param {PointerEvent} event */
  function dotUnder({ clientX, clientY }) {
    const { x, y } = element.getBoundingClientRect();
    return nearestDot(layout.dots, clientX - x, clientY - y, HIT_RADIUS);
  }

  /** Returns the dragged range in pixels, or null for a click. @param {PointerEvent[]} ends */
  function rangeOf(...ends) {
    const { x } = element.getBoundingClientRect();
    const [left, right] = ends.map(({ clientX }) => clientX - x).sort((a, b) => a - b);
    return right - left < MIN_DRAG_PIXELS ? null : { left, right };
  }

  element.onpointermove = (event) => dragging || pointAt(dotUnder(event));
  element.onpointerleave = element.onblur = () => pointAt(-1);
  onDrag(element, {
    starts: () => true,
    move(from, to) {
      const range = rangeOf(from, to);
      dragging = Boolean(range);
      if (!range) return;
      pointAt(-1);
      const [x, y] = [range.left, layout.top];
      fill(
        pointer,
        svg("rect", { class: "range", x, y, width: range.right - x, height: layout.bottom - y }),
      );
    },
    end(from, to) {
      dragging = false;
      if (!to || !state) return pointAt(-1);
      const { points } = state.trend;
      const range = rangeOf(from, to);
      pointAt(range ? -1 : dotUnder(to));
      if (!range) return points[current] && onPick(points[current]);
      const inside = points.filter(
        (_, i) => layout.dots[i].x >= range.left && layout.dots[i].x <= range.right,
      );
      if (inside.length) onRange(inside[0], inside[inside.length - 1]);
    },
  });
  const observer = new ResizeObserver(draw);
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());

  return {
    element,
    /** @param {ChartState} next */
    show(next) {
      if (next.trend !== state?.trend) current = -1;
      state = next;
      draw();
    },
    /** @param {string} key */
    onKey(key) {
      const points = state?.trend.points ?? [];
      const tenth = Math.ceil(points.length / 10);
      const step = {
        ArrowLeft: -1,
        ArrowRight: 1,
        PageUp: -tenth,
        PageDown: tenth,
        Home: -Infinity,
        End: Infinity,
      }[key];
      if (step) {
        const from = current < 0 && step < 0 ? points.length : current;
        element.focus();
        pointAt(Math.max(0, Math.min(from + step, points.length - 1)));
      } else if (!points[current]) return false;
      else if (key === "x" || key === " ") onPick(points[current]);
      else if (key === "Enter") onOpen(points[current]);
      else if (key === "Escape") pointAt(-1);
      else return false;
      return true;
    },
  };
}
