/**
 * Keeps a screen up to date for as long as it can be seen. Gives a function that starts a round at
 * once, and abandons the one before, whose reply would be stale.
 * @param {(signal: AbortSignal) => Promise<number>} round Gives the milliseconds until the next.
 * @param {AbortSignal} signal
 */
export function createPoll(round, signal) {
  let latest = new AbortController();
  let timer = 0;

  async function run() {
    clearTimeout(timer);
    latest.abort();
    latest = new AbortController();
    const mine = AbortSignal.any([signal, latest.signal]);
    const pause = await round(mine);
    if (!mine.aborted) timer = setTimeout(() => document.hidden || run(), pause);
  }

  document.addEventListener("visibilitychange", () => document.hidden || run(), { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  return run;
}
