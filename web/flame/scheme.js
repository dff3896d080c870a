// The interface through which a screen sets a flame graph's colours, legend and tooltip figures.

import { el } from "../ui/dom.js";

/** @import { Tint, Tone } from "./colour.js" */
/** @import { FlameTree } from "./tree.js" */

/**
 * @typedef {object} Scheme
 * @property {(tone: Tone) => (tree: FlameTree, node: number) => string} colours For one theme.
 * @property {(tree: FlameTree, node: number) => Tint} tint For the swatch in a tooltip.
 * @property {(tree: FlameTree, zoomed: number) => {tint: Tint, label: string}[]} legend
 * @property {(tree: FlameTree, node: number) => [heading: string, share: string, amount: string][]} [figures]
 *   A tooltip's rows, in place of Total and Self.
 * @property {(tree: FlameTree, weight: number) => string} [amount] Formats a weight, in place of a plain sum.
 */

/** @param {Tint} tint @param {string} [variant] */
export function swatch({ hue, chroma }, variant = "") {
  const element = el("span", { className: `swatch ${variant}` });
  element.style.setProperty("--tint", `${chroma} ${hue}`);
  return element;
}
