// The line under the graph: what the colours mean, and where the zoom is.

import { originName } from "../lib/colour.js";
import { ROOT } from "../lib/flame-tree.js";
import { shortenName } from "../lib/names.js";
import { formatShare } from "../lib/units.js";
import { button, el, fill } from "../ui/dom.js";

/** @import { Palette, Tint } from "../lib/colour.js" */
/** @import { FlameTree } from "../lib/flame-tree.js" */

const MOST_ORIGINS = 12;
const ZOOM_NAME_LENGTH = 32;

/** @param {Tint} tint @param {string} [variant] */
export function swatch({ hue, chroma }, variant = "") {
  const element = el("span", { className: `swatch ${variant}` });
  element.style.setProperty("--tint", `${chroma} ${hue}`);
  return element;
}

/** @param {Palette} palette @param {() => void} onReset */
export function createFooter(palette, onReset) {
  const colours = el("ul", { className: "legend colours", ariaLabel: "Modules" });
  const patterns = el("ul", { className: "legend", ariaLabel: "Patterns" });
  const where = el("p", { className: "zoom-place" });
  const zoom = el(
    "div",
    { className: "zoom", hidden: true },
    where,
    button("Reset zoom", onReset, "small"),
  );
  return {
    element: el("footer", { className: "flame-footer" }, colours, patterns, zoom),
    /** @param {FlameTree} tree @param {number} zoomed */
    show(tree, zoomed) {
      const origins = tree.origins(zoomed).slice(0, MOST_ORIGINS);
      fill(
        colours,
        ...origins.map((frame) => el("li", {}, swatch(palette(frame)), originName(frame))),
      );
      const tint = palette(origins[0] ?? tree.frame(ROOT));
      const traits = /** @type {const} */ (["inlined", "unnamed"]);
      const present = traits.filter((trait) => tree.frames.some((frame) => frame[trait]));
      fill(patterns, ...present.map((trait) => el("li", {}, swatch(tint, trait), trait)));

      const { total } = tree.nodes;
      zoom.hidden = zoomed === ROOT;
      where.title = tree.name(zoomed);
      fill(
        where,
        el("strong", {}, shortenName(tree.name(zoomed), ZOOM_NAME_LENGTH)),
        ` is ${formatShare(total[zoomed], total[ROOT])} of all`,
      );
    },
  };
}
