/**
 * Polls while the page is visible. Returns a function that polls at once, aborting any poll in
 * progress.
 * @param {(signal: AbortSignal) => Promise<number>} poll Resolves to the delay until the next poll.
 * @param {AbortSignal} signal
 * @param {number} [initialDelay] Without it, the first poll waits for a call.
 */
export function createPoll(poll, signal, initialDelay) {
  let latest = new AbortController();
  let timer = 0;

  async function run() {
    clearTimeout(timer);
    latest.abort();
    latest = new AbortController();
    const pollSignal = AbortSignal.any([signal, latest.signal]);
    const delay = await poll(pollSignal);
    if (!pollSignal.aborted) runAfter(delay);
  }

  /** @param {number} delay */
  function runAfter(delay) {
    timer = setTimeout(() => document.hidden || run(), delay);
  }

  document.addEventListener("visibilitychange", () => document.hidden || run(), { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  if (initialDelay && !signal.aborted) runAfter(initialDelay);
  return run;
}
