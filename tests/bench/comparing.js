// Counts false alarms and found regressions on real recordings of regression.c.
//
//   make && node tests/bench/comparing.js
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { outputOf, ROOT, temporaryFolder } from "../support/process.js";
import { startServer } from "../support/server.js";

const RUNS = 20;
const SPLITS = 200;
const EXTRA_PERCENTS = [0, 10, 30];
const folder = temporaryFolder();
const programOf = (percent) => join(folder, `app${percent}`);

async function record(server, percent) {
  const file = join(folder, "perf.data");
  const options = ["-q", "--no-buildid-cache", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "4999", "-o", file];
  await outputOf("perf", ["record", ...options, programOf(percent)], { env: { PATH: process.env.PATH, HOME: folder } });
  return (await server.upload(readFileSync(file))).id;
}

/** The builds take turns, so that a slow spell of the machine hits them all alike. */
async function recordAll(server) {
  const ids = new Map(EXTRA_PERCENTS.map((percent) => [percent, []]));
  const source = join(ROOT, "tests/bench/regression.c");
  for (const percent of EXTRA_PERCENTS)
    await outputOf("cc", ["-O2", `-DEXTRA_PERCENT=${percent}`, "-o", programOf(percent), source]);
  for (let run = 0; run < RUNS; run++)
    for (const percent of EXTRA_PERCENTS) ids.get(percent).push(await record(server, percent));
  return ids;
}

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647);
const shuffled = (items) => items.map((item) => [random(), item]).sort(([a], [b]) => a - b).map(([, item]) => item);

/** In how many random splits `encode` increased, and in how many a row that is unchanged did anything. */
async function countVerdicts(server, ids, { percent, baseRuns, runs, measure }) {
  const counts = { found: 0, falseAlarms: 0 };
  for (let split = 0; split < SPLITS; split++) {
    const turns = shuffled([...Array(RUNS).keys()]);
    const { rows, total } = await server.api("diff", {
      "base.profile": turns.slice(0, baseRuns).map((turn) => ids.get(0)[turn]),
      profile: turns.slice(-runs).map((turn) => ids.get(percent)[turn]),
      measure,
    });
    const unchanged = percent ? rows.filter(({ name }) => name !== "encode") : [...rows, total];
    counts.found += rows.some(({ name, verdict }) => percent && name === "encode" && verdict === "increase");
    counts.falseAlarms += unchanged.some(({ verdict }) => verdict !== "noise");
  }
  return counts;
}

const server = await startServer(null);
try {
  const ids = await recordAll(server);
  const { total } = await server.api("diff", { "base.profile": ids.get(0), profile: ids.get(0) });
  const [least, mean, most] = [Math.min(...total.values), total.after, Math.max(...total.values)].map((ns) => Math.round(ns / 1e6));
  console.log(`The unchanged build takes ${mean} ms a run (${least} to ${most}). Of ${SPLITS} splits:\n`);
  console.log("| `encode` | Runs | Measure | Found | Another verdict |\n|---|---|---|--:|--:|");
  for (const percent of EXTRA_PERCENTS)
    for (const [baseRuns, runs] of [[2, 2], [10, 3], [5, 5], [10, 10]])
      for (const measure of ["absolute", "share"]) {
        const { found, falseAlarms } = await countVerdicts(server, ids, { percent, baseRuns, runs, measure });
        console.log(`| +${percent}% | ${runs} against ${baseRuns} | ${measure} | ${found} | ${falseAlarms} |`);
      }
} finally {
  await server.stop();
}
