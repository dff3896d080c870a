// Lazy loading. Each module adds a few milliseconds to a first visit, so those that the first paint
// does not need are imported after it.

import { nextPaint } from "./dom.js";
import { toast } from "./notices.js";

/**
 * @template Part
 * @typedef {object} Deferred
 * @property {Part} [part] Set once it has loaded.
 * @property {() => Promise<unknown>} fetch Starts loading it before its first use.
 * @property {<Result>(action: (part: Part) => Result) => Result | undefined} use Runs the action
 *   at once if the part has loaded. Otherwise loads it and queues the action, so no input is lost.
 */

const FAILURE = "A part of this page did not load. Check that stackyard is running, then reload.";

/** @template Part @param {() => Promise<Part>} load Imports it. @returns {Deferred<Part>} */
export function defer(load) {
  /** @type {Promise<unknown> | undefined} */
  let loading;
  /** @type {Deferred<Part>} */
  const deferred = {
    fetch: () =>
      (loading ??= nextPaint()
        .then(load)
        .then(
          (part) => (deferred.part = part),
          () => {},
        )),
    use(action) {
      if (deferred.part) return action(deferred.part);
      deferred.fetch().then(() => (deferred.part ? action(deferred.part) : toast(FAILURE)));
      return undefined;
    },
  };
  return deferred;
}
