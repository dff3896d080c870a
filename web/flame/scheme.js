// What a graph's colours and figures mean. The usual scheme colours by module.

import { frameColour, originName } from "../lib/colour.js";
import { el } from "../ui/dom.js";

/** @import { Palette, Tint, Tone } from "../lib/colour.js" */
/** @import { FlameTree } from "../lib/flame-tree.js" */
/** @import { Frame } from "../lib/types.js" */

/**
 * @typedef {object} Scheme
 * @property {(tone: Tone) => (tree: FlameTree, node: number) => string} colours For one theme.
 * @property {(tree: FlameTree, node: number) => Tint} tint For the swatch in a tooltip.
 * @property {(tree: FlameTree, zoomed: number) => {tint: Tint, label: string}[]} legend
 * @property {(tree: FlameTree, node: number) => [heading: string, share: string, amount: string][]} [figures]
 *   A tooltip's rows, in place of Total and Self.
 * @property {(tree: FlameTree, weight: number) => string} [amount] Where a plain sum would mislead.
 */

const MOST_ORIGINS = 12;

/** @param {Tint} tint @param {string} [variant] */
export function swatch({ hue, chroma }, variant = "") {
  const element = el("span", { className: `swatch ${variant}` });
  element.style.setProperty("--tint", `${chroma} ${hue}`);
  return element;
}

/** @param {Palette} palette @returns {Scheme} */
export function moduleScheme(palette) {
  return {
    colours(tone) {
      /** @type {WeakMap<Frame, string>} */
      const known = new WeakMap();
      return (tree, node) => {
        const frame = tree.frame(node);
        const colour = known.get(frame) ?? frameColour(palette(frame), frame, tone);
        known.set(frame, colour);
        return colour;
      };
    },
    tint: (tree, node) => palette(tree.frame(node)),
    legend: (tree, zoomed) =>
      tree
        .origins(zoomed)
        .slice(0, MOST_ORIGINS)
        .map((frame) => ({ tint: palette(frame), label: originName(frame) })),
  };
}
