// Source and instructions side by side, and the place that the keys, the pointer and the URL share.

import { formatRoute, opening } from "../../../lib/routes.js";
import { el, fill } from "../../../ui/dom.js";
import { navigate } from "../../../ui/router.js";
import { lineKey } from "./code.js";
import { instructionFacts, lineFacts } from "./facts.js";
import { createInstructionPane } from "./instruction-pane.js";
import { createSourcePane } from "./source-pane.js";

/** @import { Child } from "../../../ui/dom.js" */
/** @import { TabRoute } from "../../common/filters.js" */
/** @import { Code, CodeLine, Instruction } from "./code.js" */

/** @typedef {{instruction?: Instruction, line?: CodeLine}} Place With a line, that is what was chosen. */

/** Browsers limit how often a page may change its address, and a held key would exceed that. */
const URL_DELAY_MILLISECONDS = 150;

/**
 * @param {{aboutSource: (file: string) => Child[], onMove: (current: Instruction) => void}} host
 * @param {AbortSignal} signal
 */
export function createListing({ aboutSource, onMove }, signal) {
  /** @type {TabRoute} */
  let route;
  /** @type {Code} */
  let code;
  /** @type {Place & {instruction: Instruction}} */
  let current;
  /** What the pointer is on. @type {Place | undefined} */
  let pointed;
  /** The instructions and lines that belong to that, or else to the current place. @type {Set<unknown>} */
  let linked = new Set();
  let urlTimer = 0;
  let linkedRoute = "";

  const instructions = createInstructionPane(
    {
      markOf: (each) => (each === current.instruction ? "current" : linked.has(each) ? "linked" : ""),
      active: () => pointed?.instruction ?? current.instruction,
      linkOf,
      onPoint: (instruction) => point(instruction && { instruction }),
      onPick: (instruction) => go({ instruction }, { isStep: true }),
      onFollow: (instruction) => go({ instruction }, { replace: false }),
    },
    signal,
  );
  const source = createSourcePane(
    {
      markOf: (each) => (each === currentLine() ? "current" : linked.has(each) ? "linked" : ""),
      onPoint: (line) => point(line && { line }),
      onPick: (line) => go({ line }),
      about: aboutSource,
    },
    signal,
  );
  const status = el("div", { className: "place clip" });
  const hint = (/** @type {string} */ key, /** @type {string} */ meaning) =>
    el("span", { className: "hint" }, el("kbd", {}, key), ` ${meaning}`);
  const element = el(
    "div",
    { className: "code-listing" },
    el("div", { className: "sides" }, source.element, instructions.element),
    el("footer", { className: "status-line" }, status, hint("Enter", "follow"), hint("← →", "other side")),
  );

  const currentLine = () => current.line ?? source.lineOf(current.instruction, true);

  /** An address means nothing in another build, so a link names its own. @param {Place} place */
  const routeTo = ({ instruction, line }) => ({
    ...route,
    build: code.reply.builds.length > 1 || route.build ? code.build.key : "",
    address: instruction?.address ?? "",
    line: line ? lineKey(line) : "",
  });

  /** @param {{name: string, module?: string}} callee */
  function linkToCallee({ name, module }) {
    // Only in the same module is the callee sure to have this build.
    const build = module === code.build.module ? routeTo({}).build : "";
    return formatRoute({ ...route, ...opening(name, module), assembly: true, build });
  }

  /** Shows inlined code among the instructions around it. @param {Instruction} instruction */
  function linkToHolder(instruction) {
    const { name } = code.reply.ranges[instruction.range];
    const isInlined = instruction.inlined?.some((call) => call.name === code.reply.name);
    if (!name || !isInlined || name === code.reply.name) return "";
    const { build, address } = routeTo({ instruction });
    return formatRoute({ ...route, ...opening(name, code.build.module), assembly: true, build, address });
  }

  /**
   * Where a jump or a call leads. If other code was sampled beneath a call, as when its target only
   * jumps on or is chosen at run time, it leads to that.
   * @param {Instruction} instruction
   */
  function linkOf({ jump, target, call, kind, callees = [] }) {
    const listed = code.at(jump ?? target);
    if (listed) return formatRoute(routeTo({ instruction: listed }));
    const sampled = callees.find(({ name }) => name === call) ?? (kind === "call" && callees[0]);
    const callee = sampled || (call && { name: call });
    return callee ? linkToCallee(callee) : "";
  }

  function drawMarks() {
    const { instruction, line } = pointed ?? current;
    const own = instruction && source.lineOf(instruction, true);
    // An instruction shows its lines, and the other instructions of the one that is in view.
    const places = line || !instruction ? [] : [...(instruction.inlined ?? []), instruction];
    const lines = places.map((place) => code.lines.get(lineKey(place)));
    linked = new Set([line, instruction, ...lines, ...((line ?? own)?.instructions ?? [])]);
    instructions.draw();
    source.list.draw();
    const linkToLine = (/** @type {string} */ key) =>
      formatRoute(routeTo({ instruction, line: code.lines.get(key) }));
    const links = { linkToLine, linkToCallee, linkToHolder };
    if (instruction) fill(status, ...instructionFacts(instruction, code, links));
    else if (line) fill(status, ...lineFacts(line, code));
  }

  /** @param {Place | undefined} place */
  function point(place) {
    if (place?.instruction === pointed?.instruction && place?.line === pointed?.line) return;
    pointed = place;
    const line = place?.instruction && source.lineOf(place.instruction, true);
    if (line && source.has(line)) source.reveal(line);
    drawMarks();
  }

  /** A line stands for its hottest instruction, and no place for the function's. @param {Place} place */
  function complete({ instruction, line }) {
    const ofLine = line?.instructions.reduce((best, each) => (code.heat(each) > code.heat(best) ? each : best));
    return { instruction: instruction ?? ofLine ?? code.hottest[0] ?? code.reply.instructions[0], line };
  }

  /** @param {Place} place @param {boolean} [isStep] Whether it is near, so that the file stays open. */
  function moveTo(place, isStep = false) {
    current = complete(place);
    pointed = undefined;
    onMove(current.instruction); // first, since what it shows may take room from the lists
    const line = current.line ?? source.lineOf(current.instruction, isStep);
    if (line) source.reveal(line);
    instructions.reveal(current.instruction);
    drawMarks();
  }

  /** @param {Place} place */
  function go(place, { replace = true, isStep = false } = {}) {
    if (!replace) writeUrl();
    clearTimeout(urlTimer);
    urlTimer = 0;
    moveTo(place, isStep);
    navigate(routeTo(current), { replace });
  }

  /** Brings the address bar up to date after `step`. */
  function writeUrl() {
    if (!urlTimer) return;
    clearTimeout(urlTimer);
    urlTimer = 0;
    if (element.checkVisibility()) navigate(routeTo(current), { replace: true });
  }

  /** Moves by rows on the side that has the focus. @param {number} distance */
  function step(distance) {
    /** @template T @param {T[]} all @param {T} from */
    const stepped = (all, from) => all[Math.max(0, Math.min(all.indexOf(from) + distance, all.length - 1))];
    const line = document.activeElement === source.list.element && currentLine();
    if (line) moveTo({ line: stepped(source.lines(), line) }, true);
    else {
      moveTo({ instruction: stepped(code.reply.instructions, current.instruction) }, true);
      instructions.element.focus();
    }
    clearTimeout(urlTimer);
    urlTimer = setTimeout(writeUrl, URL_DELAY_MILLISECONDS);
  }

  function follow() {
    if (document.activeElement === source.list.element) return instructions.element.focus();
    const href = linkOf(current.instruction) || linkToHolder(current.instruction);
    writeUrl();
    if (href) navigate(href);
  }

  // Whatever the user does next may add a history entry, or copy the link.
  const options = { capture: true, signal };
  addEventListener("pointerdown", writeUrl, options);
  addEventListener("keydown", ({ key }) => /^(Arrow|Page)/.test(key) || writeUrl(), options);
  addEventListener("popstate", () => (clearTimeout(urlTimer), (urlTimer = 0)), options);

  return {
    element,
    focus: () => instructions.element.focus(),
    /** @param {Instruction} instruction */
    jumpTo: (instruction) => go({ instruction }),
    /**
     * @param {Code} next
     * @param {TabRoute} nextRoute
     * @param {boolean} wasShown If not, the lists have lost their scroll positions.
     */
    show(next, nextRoute, wasShown) {
      const identity = (/** @type {Code} */ { reply, build }) => `${build.key} ${reply.name}`;
      const isSame = wasShown && code !== undefined && identity(code) === identity(next);
      const isNewPlace = route?.address !== nextRoute.address || route.line !== nextRoute.line;
      const isNewCode = next !== code;
      [code, route] = [next, nextRoute];
      if (isNewCode) source.show(code, isSame);
      // The rows' links hold the route. Building them again between a press and its click would lose that.
      const links = formatRoute(routeTo({}));
      if (isNewCode || links !== linkedRoute) instructions.show(code);
      linkedRoute = links;

      const address = !route.build || route.build === code.build.key ? route.address : "";
      const wanted = { instruction: code.at(address), line: code.lines.get(route.line) };
      const kept = isSame && { instruction: code.at(current.instruction.address), line: code.lines.get(current.line ? lineKey(current.line) : "") };
      const isThere = kept && wanted.instruction === kept.instruction && wanted.line === kept.line;
      if (!kept || !kept.instruction || (isNewPlace && !isThere)) return moveTo(wanted);
      current = complete(kept);
      if (isNewCode) pointed = undefined;
      drawMarks();
      onMove(current.instruction);
    },
    /** @param {string} key */
    onKey(key) {
      const page = instructions.rowsInView() - 1;
      /** @type {Record<string, number>} */
      const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
      if (key in steps) step(steps[key]);
      else if (key === "ArrowLeft") source.list.element.focus();
      else if (key === "ArrowRight") instructions.element.focus();
      else if (key === "Enter") follow();
      else return false;
      return true;
    },
  };
}
