// The differential flame graph's colours and figures.

import { formatDifference, formatRelative, formatValue, measureSuffix } from "../lib/measures.js";
import { ROOT } from "../flame/tree.js";
import { shortenName } from "../lib/names.js";
import { hasVerdicts, verdictLabel } from "./comparison.js";
import { measureChanges } from "./frame-changes.js";

/** @import { Scheme } from "../flame/scheme.js" */
/** @import { FlameTree } from "../flame/tree.js" */
/** @import { Change, Diff } from "./comparison.js" */

const GREY = { hue: 255, chroma: 0.008 };
const MOVED = { hue: 320, chroma: 0.05 };
const HUES = { increase: 58, decrease: 250 };
/** A verdict must show however small it is, while a raw difference fades to grey. */
const CHROMA = { minWithVerdict: 0.05, max: 0.11 };
/** On a dark page a colour stands out only if the grey around it is darker. */
const DARK_GREY_LIGHTNESS = 0.78;
const MIN_RAW_STRENGTH = 0.02;
const NAME_LENGTH = 32;

/** @param {Diff} diff @param {boolean} baseWidths @returns {Scheme} */
export function diffScheme(diff, baseWidths) {
  const withVerdicts = hasVerdicts(diff);
  /** @type {WeakMap<FlameTree, ReturnType<typeof measureChanges>>} */
  const measured = new WeakMap();

  /** @param {FlameTree} tree */
  function changesOf(tree) {
    const changes = measured.get(tree) ?? measureChanges(tree, diff, baseWidths);
    measured.set(tree, changes);
    return changes;
  }

  /** @param {number} strength */
  function tintOf(strength) {
    if (Math.abs(strength) <= (withVerdicts ? 0 : MIN_RAW_STRENGTH)) return GREY;
    const min = withVerdicts ? CHROMA.minWithVerdict : GREY.chroma;
    const chroma = min + (CHROMA.max - min) * Math.sqrt(Math.abs(strength));
    return { hue: strength > 0 ? HUES.increase : HUES.decrease, chroma };
  }

  /** @param {FlameTree} tree @param {number} node */
  function tint(tree, node) {
    const { strength, hasMoved } = changesOf(tree);
    return hasMoved(node) ? MOVED : tintOf(strength(node));
  }

  /** @param {Change} row */
  function verdictOf({ verdict, cause, moved_with }) {
    if (verdict === "noise") return "within noise";
    if (verdict === "unknown") return "noise is unknown";
    const label = verdictLabel(verdict, diff);
    if (cause) return `${label} under ${shortenName(cause, NAME_LENGTH)}`;
    return moved_with ? `${label}; see ${shortenName(moved_with, NAME_LENGTH)}` : label;
  }

  /**
   * @param {string} heading
   * @param {number} before
   * @param {number} after
   * @returns {[string, string, string]}
   */
  function figure(heading, before, after) {
    const values = `${formatValue(before, diff)} → ${formatValue(after, diff)}`;
    const difference =
      before === after ? "" : ` (${formatDifference(after - before, diff)}${measureSuffix(diff)})`;
    return [heading, formatRelative({ before, after }), values + difference];
  }

  return {
    colours: (tone) => (tree, node) => {
      const colour = tint(tree, node);
      const dimming = colour === GREY && tone.lightness < 0.5 ? DARK_GREY_LIGHTNESS : 1;
      const lightness = tree.frame(node).inlined ? tone.inlinedLightness : tone.lightness;
      return `oklch(${(lightness * dimming).toFixed(3)} ${colour.chroma.toFixed(3)} ${colour.hue})`;
    },
    tint,
    // The first also colours the legend's patterns.
    legend: () => [
      { tint: GREY, label: withVerdicts ? "within noise" : "about the same" },
      { tint: tintOf(1), label: verdictLabel("increase", diff) },
      { tint: tintOf(-1), label: verdictLabel("decrease", diff) },
      ...(diff.rows.some((row) => row.verdict === "moved") ? [{ tint: MOVED, label: "moved" }] : []),
    ],
    figures(tree, node) {
      const { before, after, rowOf, callerOf } = changesOf(tree);
      const [row, caller] = [rowOf[node], callerOf[node]];
      const lines = [figure("Total", before.total[node], after.total[node])];
      if (node === ROOT) lines.push(["Verdict", "", verdictOf(diff.total)]);
      if (caller)
        lines.push(["Cause", "", `${verdictOf(caller)} (with callees: ${formatRelative(caller)})`]);
      if (row)
        lines.push(figure("Self", before.self[node], after.self[node]), [
          "Verdict",
          "",
          `${verdictOf(row)} (self over all callers: ${formatRelative(row)})`,
        ]);
      return lines;
    },
    amount(tree, weight) {
      const whole = baseWidths ? diff.total.before : diff.total.after;
      return formatValue((whole * weight) / tree.nodes.total[ROOT], diff) + measureSuffix(diff);
    },
  };
}
