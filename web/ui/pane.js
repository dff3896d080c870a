// A part of a page that shows a reply. It keeps the last one in place until the next has come.

import { el, fill } from "./dom.js";
import { loadFailure, loading } from "./notices.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} subject As in "Loading the functions…".
 * @param {AbortSignal} signal
 * @param {string} [className]
 */
export function createPane(subject, signal, className = "") {
  const element = el("div", { className: `pane ${className}` }, loading(`Loading ${subject}…`));
  let request = new AbortController();
  /** @type {{key: string, reply: Promise<any>} | undefined} */
  let latest;
  let turn = 0;

  /**
   * Asks only if `key` has changed, and draws in any case. If `draw` gives back the element that is
   * there already, it stays in place, with its focus and scrolling.
   * @template Reply
   * @param {unknown} key Everything that the request depends on.
   * @param {(signal: AbortSignal) => Promise<Reply>} ask
   * @param {(reply: Reply) => Child} draw
   */
  async function show(key, ask, draw) {
    const mine = ++turn;
    if (latest?.key !== JSON.stringify(key)) {
      request.abort();
      request = new AbortController();
      latest = { key: JSON.stringify(key), reply: ask(AbortSignal.any([signal, request.signal])) };
      element.ariaBusy = "true";
    }
    const outcome = await latest.reply.then(
      (reply) => ({ reply }),
      (/** @type {unknown} */ error) => ({ error }),
    );
    if (mine !== turn || signal.aborted) return;
    element.ariaBusy = "false";
    if ("error" in outcome) {
      latest = undefined;
      return fill(
        element,
        loadFailure(subject, outcome.error, () => show(key, ask, draw)),
      );
    }
    const content = draw(outcome.reply);
    if (content !== element.firstChild) fill(element, content);
  }

  return { element, show };
}
