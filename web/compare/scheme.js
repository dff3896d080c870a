// The differential flame graph's colours and figures.

import { ROOT } from "../flame/tree.js";
import {
  formatDifference,
  formatRelative,
  formatValue,
  hasVerdicts,
  measureSuffix,
  verdictLabel,
} from "./comparison.js";
import { measureChanges } from "./frame-changes.js";

/** @import { Scheme } from "../flame/scheme.js" */
/** @import { FlameTree } from "../flame/tree.js" */
/** @import { Diff } from "./comparison.js" */

const GREY = { hue: 255, chroma: 0.008 };
const HUES = { increase: 58, decrease: 250 };
/** A verdict must show however small it is, while a raw difference fades to grey. */
const CHROMA = { minWithVerdict: 0.05, max: 0.11 };
/** On a dark page a colour stands out only if the grey around it is darker. */
const DARK_GREY_LIGHTNESS = 0.78;
const MIN_RAW_STRENGTH = 0.02;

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
      const tint = tintOf(changesOf(tree).strength(node));
      const dimming = tint === GREY && tone.lightness < 0.5 ? DARK_GREY_LIGHTNESS : 1;
      const lightness = tree.frame(node).inlined ? tone.inlinedLightness : tone.lightness;
      return `oklch(${(lightness * dimming).toFixed(3)} ${tint.chroma.toFixed(3)} ${tint.hue})`;
    },
    tint: (tree, node) => tintOf(changesOf(tree).strength(node)),
    // The first also colours the legend's patterns.
    legend: () => [
      { tint: GREY, label: withVerdicts ? "within noise" : "about the same" },
      { tint: tintOf(1), label: verdictLabel("increase", diff) },
      { tint: tintOf(-1), label: verdictLabel("decrease", diff) },
    ],
    figures(tree, node) {
      const { before, after, rowOf } = changesOf(tree);
      const row = node === ROOT ? diff.total : rowOf[node];
      const total = figure("Total", before.total[node], after.total[node]);
      if (!row) return [total];
      const verdict = verdictLabel(row.verdict, diff);
      if (node === ROOT) return [total, ["Verdict", "", verdict]];
      const self = figure("Self", before.self[node], after.self[node]);
      return [
        total,
        self,
        ["Verdict", "", `${verdict} (self over all callers: ${formatRelative(row)})`],
      ];
    },
    amount(tree, weight) {
      const whole = baseWidths ? diff.total.before : diff.total.after;
      return formatValue((whole * weight) / tree.nodes.total[ROOT], diff) + measureSuffix(diff);
    },
  };
}
