// What a small upload costs in CPU time, with the background work that follows it.
// Usage: [SCALE=1] node small-uploads.js FOLDER [folded] [pprof] [perf]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { printMachine, withServer } from "./contest.js";
import { fleetProfiles, randomNumbers } from "./fleet.js";
import { cpuSecondsOf, cpuTimesOf, scale } from "./measure.js";
import { folder, recordingOf, WORKLOADS } from "./recordings.js";

const WARM_UP = 20;
const uploads = Math.ceil(500 * scale);

/** 200 functions form a tree with three callees each, and every one of them has samples. */
function foldedFiles(count) {
  const stacks = ["main"];
  for (let i = 1; i < 200; i++) stacks.push(`${stacks[Math.floor((i - 1) / 3)]};Handler::step_${i}`);
  const random = randomNumbers(7);
  return Array.from({ length: count }, () => Buffer.from(stacks.map((stack) => `${stack} ${Math.ceil(random() * 9)}\n`).join("")));
}

/** Each gives `count` bodies. */
const CASES = {
  folded: foldedFiles,
  pprof: (count) => fleetProfiles(join(folder, "fleet"), count).map((path) => readFileSync(path)),
  perf: async (count) => Array(count).fill(readFileSync(await recordingOf(WORKLOADS.oneSecond))),
};

/** An original is compressed about three seconds after its upload, and an idle server takes under a tick a second. */
async function untilIdle(server) {
  await sleep(3000);
  for (let before = -1, now; (now = cpuSecondsOf(server.pid)) - before > 0.015; before = now) await sleep(1000);
}

/** The first uploads leave the server with their symbol files and indexes, and are not counted. */
async function measure(server, bodies) {
  for (const body of bodies.slice(0, WARM_UP)) await server.upload(body, { service: "shop" });
  await untilIdle(server);
  const times = () => [cpuSecondsOf(server.pid), cpuTimesOf(server.pid).own];
  const before = times();
  for (const body of bodies.slice(WARM_UP)) await server.upload(body, { service: "shop" });
  const [acknowledged] = times();
  await untilIdle(server);
  const [all, own] = times();
  return [all - before[0], own - before[1], all - acknowledged].map((seconds) => ((1000 * seconds) / uploads).toFixed(2));
}

await printMachine();
console.log(`\n**Small uploads**: ${uploads} of each, one at a time\n`);
console.log("| Format | Bytes | CPU time of each (ms) | Of that, in the server | Of that, after the last reply |\n|---|--:|--:|--:|--:|");
for (const name of process.argv.length > 3 ? process.argv.slice(3) : Object.keys(CASES)) {
  const bodies = await CASES[name](WARM_UP + uploads);
  const times = await withServer((server) => measure(server, bodies));
  console.log(`| ${[name, bodies[0].length, ...times].join(" | ")} |`);
}
