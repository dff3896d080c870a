/**
 * Keeps a screen up to date for as long as it can be seen. Gives a function that starts a round at
 * once, and abandons the one before, whose reply would be stale.
 * @param {(signal: AbortSignal) => Promise<number>} round Gives the milliseconds until the next.
 * @param {AbortSignal} signal
 * @param {number} [firstPause] Until the first round; without it, that waits for a call.
 */
export function createPoll(round, signal, firstPause) {
  let latest = new AbortController();
  let timer = 0;

  async function run() {
    clearTimeout(timer);
    latest.abort();
    latest = new AbortController();
    const mine = AbortSignal.any([signal, latest.signal]);
    const pause = await round(mine);
    if (!mine.aborted) runAfter(pause);
  }

  /** @param {number} pause */
  function runAfter(pause) {
    timer = setTimeout(() => document.hidden || run(), pause);
  }

  document.addEventListener("visibilitychange", () => document.hidden || run(), { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  if (firstPause && !signal.aborted) runAfter(firstPause);
  return run;
}
