// Repeats operations at a steady rate, and counts their outcomes.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

let seed = 1;
/** A whole number below `limit`, from a seeded sequence. */
export const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
export const anyOf = (list) => list[below(list.length)];
export const now = () => Math.floor(Date.now() / 1000);

export function expectStatus(status, reply) {
  assert.equal(reply.status, status, `got ${reply.status} for ${status}: ${reply.text.slice(0, 300)}`);
  return reply;
}

/** A failure does not end the run, so that one run shows all of them. */
export class Pace {
  counts = {};
  failures = [];
  #loops = [];

  constructor(seconds) {
    this.began = performance.now();
    this.end = this.began + 1000 * seconds;
  }

  count(what, amount = 1) {
    this.counts[what] = (this.counts[what] ?? 0) + amount;
  }

  /** Calls `operate` every so many `seconds` until the end. A turn that is missed is left out. */
  every(seconds, operate) {
    const step = 1000 * seconds;
    const loop = async () => {
      for (let due = performance.now() + below(step); due < this.end; due = Math.max(due + step, performance.now())) {
        await sleep(due - performance.now());
        await this.attempt(operate);
      }
    };
    this.#loops.push(loop());
  }

  async attempt(operate) {
    try {
      await operate();
    } catch (error) {
      if (this.failures.push(error) <= 20) console.error(error);
    }
  }

  done() {
    return Promise.all(this.#loops);
  }
}
