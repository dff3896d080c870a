// Runs of a made-up program, with a little noise that is the same each time.
import { pprofOf } from "./pprof-writer.js";

/** Milliseconds in each stack, which add up to ten seconds. */
export const PROGRAM = {
  "main;parse": 3000,
  "main;encode;copy": 1000,
  "main;encode;pack": 600,
  "main;send;copy": 1200,
  "main;send;write": 1500,
  "main;sort": 1400,
  "main;hash": 1100,
  "main;log": 200,
};

/** It sums to zero, so five runs have exactly the mean that was asked for. */
const NOISE = [0, 0.004, -0.004, 0.002, -0.002];

export async function uploadBuild(server, build, stacks, { runs = NOISE.length, seconds = 10, labels } = {}) {
  for (let run = 0; run < runs; run++) {
    const noisy = Object.entries(stacks).map(([stack, ms], i) => [stack, 1e6 * ms * (1 + NOISE[(run + i) % NOISE.length])]);
    await server.upload(pprofOf(Object.fromEntries(noisy), { seconds }), { build, run, ...labels });
  }
}
