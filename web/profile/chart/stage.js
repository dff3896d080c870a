// The chart on the page: the axis, a canvas that stays in view while the lanes scroll, and what the
// pointer does there.

import { watchDisplay } from "../../flame/brush.js";
import { el, fill } from "../../ui/dom.js";
import { createTallScroll } from "../../ui/tall-scroll.js";
import { placeTooltip } from "../../ui/tooltip.js";
import { piecesOf } from "./detail.js";
import { spanFacts } from "./facts.js";
import { pointOf, watchGestures } from "./gestures.js";
import { createLaneLabels, showTicks } from "./labels.js";
import { depthAt, HEIGHT, rowHeight, rowTop } from "./lanes.js";
import { depthInView, extentOf } from "./loader.js";
import { createPainter } from "./painter.js";
import { lengthOf, middleOf, panned, within, zoomed } from "./time-window.js";
import { describeSpan } from "./tooltip.js";

/** @import { Frame } from "../../lib/types.js" */
/** @import { ProfileSet } from "../common/profile-set.js" */
/** @import { GestureHandlers, Point } from "./gestures.js" */
/** @import { Lanes } from "./lanes.js" */
/** @import { Viewport } from "./loader.js" */
/** @import { Interval } from "./types.js" */

/**
 * @typedef {object} StageHandlers
 * @property {(isJump: boolean) => void} onMove The user has moved the view: a little, or in one step.
 * @property {() => void} onDraw
 * @property {(field: "toggled" | "deep", key: string) => void} onToggle
 * @property {(key: string, time: number) => void} onPick
 * @property {(frame: Frame, at: Point) => void} onMenu
 */

const SLACK_PIXELS = 2;
/** A click zooms in by at least and at most so much. */
const CLICK_ZOOM = { least: 3, most: 30 };

/** @param {ProfileSet} profileSet @param {StageHandlers} handlers @param {AbortSignal} signal */
export function createStage({ palette, profiles, duration }, handlers, signal) {
  const canvas = el("canvas");
  const labels = createLaneLabels(profiles, handlers.onToggle);
  const [outline, picked, range] = ["flame-outline", "chart-picked", "chart-range"].map((className) =>
    el("div", { className, hidden: true }),
  );
  const surface = el("div", { className: "chart-surface" }, canvas, picked, outline, range, labels.element);
  const spacer = el("div", { className: "chart-spacer" }, surface);
  const scroller = el(
    "div",
    {
      className: "chart-scroller",
      tabIndex: 0,
      role: "application",
      ariaLabel: "Flame chart. Arrows move, plus and minus zoom, Enter picks a sample.",
    },
    spacer,
  );
  const scroll = createTallScroll(scroller);
  const axis = el("div", { className: "chart-axis", ariaHidden: "true" });
  const tooltip = el("div", { className: "tooltip", role: "tooltip", hidden: true });

  /** @type {Viewport} */
  const viewport = { window: { start: 0, end: 1 }, width: 0, top: 0, height: 0 };
  /** @type {Lanes | undefined} */
  let lanes;
  /** @type {ReturnType<typeof createPainter> | undefined} */
  let paint;
  /** @type {Point | undefined} */
  let pointer;
  /** @type {(Interval & {key: string}) | undefined} */
  let pick;
  let frameRequest = 0;

  const xOf = (/** @type {number} */ time) =>
    Math.max(-1, Math.min((time - viewport.window.start) / lengthOf(viewport.window), 2)) * viewport.width;
  const fractionAt = (/** @type {number} */ x) => (x - surface.getBoundingClientRect().left) / viewport.width;
  const timeAt = (/** @type {number} */ x) => viewport.window.start + fractionAt(x) * lengthOf(viewport.window);

  /** @param {HTMLElement} mark @param {Interval} times @param {number} top @param {number} height */
  function place(mark, { start, end }, top, height) {
    mark.hidden = false;
    Object.assign(mark.style, {
      left: `${xOf(start)}px`,
      width: `${xOf(end) - xOf(start)}px`,
      top: `${top - viewport.top}px`,
      height: `${height}px`,
    });
  }

  /** Returns what is drawn at a point. @param {Point} point */
  function hitAt({ x, y }) {
    if (!lanes) return undefined;
    const down = y - surface.getBoundingClientRect().top + viewport.top;
    const rank = lanes.rankAt(down);
    const [lane, depth, time] = [lanes.at(rank), depthAt(down - lanes.top(rank)), timeAt(x)];
    if (!lane || depth > lanes.shownDepth(rank)) return undefined;
    const deepest = Math.min(lanes.shownDepth(rank), depthInView(lanes, rank, viewport));
    const pieces = piecesOf(lane.details, extentOf(viewport, deepest));
    const detail = pieces.find(({ start, end }) => start <= time && time < end)?.detail;
    const span = detail?.spanAt(depth, time, (SLACK_PIXELS * lengthOf(viewport.window)) / viewport.width);
    const top = lanes.top(rank) + rowTop(depth);
    return detail && span && { lane, span, top, sample: detail.sampleIn(span, time) };
  }

  function showHover() {
    const hit = pointer && hitAt(pointer);
    outline.hidden = tooltip.hidden = !hit;
    surface.classList.toggle("pointing", Boolean(hit));
    if (!hit || !pointer || !lanes) return;
    const { span, lane, top, sample } = hit;
    place(outline, span, top, rowHeight(span.depth) - 1);
    const facts = spanFacts(span, { event: lanes.event, unit: lanes.unit, timing: lane.thread.timing });
    fill(tooltip, ...describeSpan(span.frame, facts, palette, sample ? "Click for the stack." : "Click to zoom in."));
    placeTooltip(tooltip, pointer);
  }

  function draw() {
    cancelAnimationFrame(frameRequest);
    frameRequest = 0;
    if (!viewport.width) return;
    if (lanes) {
      (paint ??= createPainter(canvas, palette, viewport))(lanes, viewport);
      showTicks(axis, viewport);
      labels.show(lanes, viewport);
      const rank = pick && lanes.rankOf(pick.key);
      picked.hidden = true;
      if (pick && rank !== undefined) {
        const top = lanes.top(rank) + HEIGHT.name - 2;
        place(picked, pick, top, lanes.top(rank + 1) - top - 2);
      }
      showHover();
    }
    handlers.onDraw();
  }

  function drawSoon() {
    frameRequest ||= requestAnimationFrame(draw);
  }

  /** @param {number} top */
  function scrollTo(top) {
    scroll.top = top;
    viewport.top = scroller.isConnected ? scroll.top : top;
    drawSoon();
  }

  /** @param {Interval} window */
  function showWindow(window) {
    // Until the first reply, it is not known how far the waits outlast the samples.
    viewport.window = within(window, lanes?.duration ?? Math.max(duration * 2e9, 1e10));
    drawSoon();
  }

  /** @param {Interval} window */
  function move(window, isJump = false) {
    showWindow(window);
    handlers.onMove(isJump);
  }

  /** @param {number} from @param {number} to */
  const between = (from, to) => ({ start: timeAt(Math.min(from, to)), end: timeAt(Math.max(from, to)) });

  /** @type {GestureHandlers} */
  const gestures = {
    pan(right, down) {
      if (down) scrollTo(viewport.top + down);
      move(panned(viewport.window, right / viewport.width));
    },
    zoom: (factor, x) => move(zoomed(viewport.window, factor, fractionAt(x))),
    select: (from, to) => place(range, between(from, to), viewport.top, viewport.height),
    selected(dragged) {
      range.hidden = true;
      if (dragged) move(between(dragged.from, dragged.to), true);
    },
    tap(at) {
      const hit = hitAt(at);
      if (hit?.sample) return handlers.onPick(hit.lane.key, middleOf(hit.sample));
      if (!hit) return;
      const fit = (1.2 * lengthOf(hit.span)) / lengthOf(viewport.window);
      if (fit > 1 / CLICK_ZOOM.most && fit < 1 / CLICK_ZOOM.least) move(zoomed(hit.span, 1.2, 0.5), true);
      else {
        const factor = Math.max(1 / CLICK_ZOOM.most, Math.min(fit, 1 / CLICK_ZOOM.least));
        move(zoomed(viewport.window, factor, fractionAt(at.x)), true);
      }
    },
    hover(at) {
      pointer = at;
      showHover();
    },
  };
  watchGestures(surface, gestures, false);
  watchGestures(axis, { ...gestures, hover() {} }, true);
  surface.oncontextmenu = (event) => {
    const frame = hitAt(pointOf(event))?.span.frame;
    if (!frame || frame.kind === "mixed") return;
    event.preventDefault();
    gestures.hover();
    handlers.onMenu(/** @type {Frame} */ (frame), pointOf(event));
  };
  scroller.onscroll = () => {
    if (viewport.top === scroll.top) return;
    viewport.top = scroll.top;
    draw();
    handlers.onMove(false);
  };
  watchDisplay(
    scroller,
    () => {
      Object.assign(viewport, { width: scroller.clientWidth, height: scroller.clientHeight });
      // An element forgets how far it was scrolled while another tab is open.
      if (viewport.width) scrollTo(viewport.top);
      else pointer = undefined;
      paint = undefined;
      draw();
    },
    signal,
  );

  return {
    element: el("div", { className: "chart-stage" }, axis, scroller, tooltip),
    viewport,
    move,
    showWindow,
    scrollTo,
    focus: () => scroller.focus(),
    /** Marks a sample of a thread, or none. @param {Interval & {key: string}} [sample] */
    mark(sample) {
      pick = sample;
      drawSoon();
    },
    /**
     * Shows lanes once `change` has altered them. The one that the user is looking at stays in place.
     * @param {Lanes} next @param {() => void} change
     */
    showLanes(next, change) {
      const looked = viewport.top + (pointer && viewport.top ? pointer.y - surface.getBoundingClientRect().top : 0);
      const rank = lanes?.rankAt(looked) ?? 0;
      const below = viewport.top - (lanes?.top(rank) ?? 0);
      change();
      lanes = next;
      spacer.style.height = `${scroll.fit(lanes.top(lanes.count))}px`;
      const isInside = lanes.top(rank) + below < lanes.top(rank + 1);
      scrollTo(lanes.top(rank) + (isInside ? below : 0));
      showWindow(viewport.window);
    },
  };
}
