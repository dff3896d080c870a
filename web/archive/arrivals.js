// Uploads in flight, from any client.

import { formatBytes, formatCount } from "../lib/units.js";
import { el } from "../ui/dom.js";

/** @import { UploadInFlight } from "../lib/types.js" */

/** @param {UploadInFlight} upload */
export function arrival({ name, bytes, samples }) {
  return el(
    "li",
    {},
    el("progress", { ariaLabel: "Arriving" }),
    el("strong", { className: "clip" }, name),
    el(
      "span",
      { className: "muted" },
      `${formatBytes(bytes)}, ${formatCount(samples, "sample")} so far`,
    ),
  );
}
