// A container that loads and shows a reply. The old content stays until the new reply arrives.

import { el, fill } from "./dom.js";
import { loadFailure, loading } from "./notices.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} what As in "Loading the functions…".
 * @param {AbortSignal} signal
 * @param {string} [className]
 */
export function createPane(what, signal, className = "") {
  const element = el("div", { className: `pane ${className}` }, loading(`Loading ${what}…`));
  let request = new AbortController();
  /** @type {{key: string, reply: Promise<any>} | undefined} */
  let latest;
  let generation = 0;

  /**
   * Calls `load` only if `key` has changed, and always calls `draw`. If `draw` returns the element
   * that is already shown, it keeps its focus and scroll position.
   * @template Reply
   * @param {unknown} key Everything that the request depends on.
   * @param {(signal: AbortSignal) => Promise<Reply>} load
   * @param {(reply: Reply) => Child} draw
   */
  async function show(key, load, draw) {
    const myGeneration = ++generation;
    if (latest?.key !== JSON.stringify(key)) {
      request.abort();
      request = new AbortController();
      latest = { key: JSON.stringify(key), reply: load(AbortSignal.any([signal, request.signal])) };
      element.ariaBusy = "true";
    }
    const outcome = await latest.reply.then(
      (reply) => ({ reply }),
      (/** @type {unknown} */ error) => ({ error }),
    );
    if (myGeneration !== generation || signal.aborted) return;
    element.ariaBusy = "false";
    if ("error" in outcome) {
      latest = undefined;
      return fill(
        element,
        loadFailure(what, outcome.error, () => show(key, load, draw)),
      );
    }
    const content = draw(outcome.reply);
    if (content !== element.firstChild) fill(element, content);
  }

  return { element, show };
}
