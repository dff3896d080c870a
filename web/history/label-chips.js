// A run's labels as chips, in the order in which History ranks them.

import { labelChips } from "../ui/controls.js";
import { labelOf, shortValue } from "./labels.js";

/** @import { Point } from "./points.js" */

/**
 * @param {Point} point @param {string[]} keys
 * @param {(key: string, value: string) => string} [linkOf]
 */
export function varyingChips(point, keys, linkOf) {
  return keys.flatMap((key) => {
    const value = labelOf(point, key);
    if (!value) return [];
    const [chip] = labelChips({ [key]: value }, linkOf);
    chip.lastChild?.replaceWith(shortValue(value));
    chip.tabIndex = -1;
    return [chip];
  });
}
