// Parts that the first picture of a page can do without. Each module costs a first visit some
// milliseconds, so these are fetched only once that picture is on screen.

import { nextPaint } from "./dom.js";
import { toast } from "./notices.js";

/**
 * @template Part
 * @typedef {object} Deferred
 * @property {Part} [part] Once it has come.
 * @property {() => Promise<unknown>} fetch Starts on it ahead of its first use.
 * @property {<Result>(action: (part: Part) => Result) => Result | undefined} use Acts at once if the
 *   part has come. Otherwise it fetches it, and actions wait their turn, so that no input is lost.
 */

const FAILURE = "A part of this page did not load. Check that stackyard is running, then reload.";

/** @template Part @param {() => Promise<Part>} make Imports it. @returns {Deferred<Part>} */
export function defer(make) {
  /** @type {Promise<unknown> | undefined} */
  let coming;
  /** @type {Deferred<Part>} */
  const deferred = {
    fetch: () =>
      (coming ??= nextPaint()
        .then(make)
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
