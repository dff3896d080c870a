// How queries fare in a large archive. Usage: [SCALE=1] [RUNS=5] node archive.js FOLDER
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { startServer } from "../support/server.js";
import { fleetProfiles, SAMPLES } from "./fleet.js";
import { cpuSecondsOf, median, race, runs, scale } from "./measure.js";

const FUNCTIONS = 2000;
const SERVICES = 10;
const profiles = Math.max(1, Math.round(1000 * scale)) * SERVICES;
const fleetSize = Math.max(1, Math.round(2000 * scale));
const folder = resolve(process.argv[2]);

const count = (number) => number.toLocaleString("en");
const nameOf = (service, index) => `service${service}::part${index % 40}::Handler::step_${index}`;

/** A service's functions form a tree with three callees each, and every one of them has samples. */
function stacksOf(service) {
  const stacks = [nameOf(service, 0)];
  for (let i = 1; i < FUNCTIONS; i++)
    stacks.push(`${stacks[Math.floor((i - 1) / 3)]};${nameOf(service, i)}`);
  return stacks;
}

/** Serves an archive of `size` profiles, each sent by `upload(server, index)` unless an earlier run left them. */
async function withArchive(name, size, upload, use) {
  const data = join(folder, `${name}-${size}`);
  const filledMark = `${data}.filled`;
  if (!existsSync(filledMark)) {
    rmSync(data, { recursive: true, force: true });
    console.error(`Uploading ${size} profiles; they are kept for the next run.`);
    const filling = await startServer(null, { data });
    let next = 0;
    const keepUploading = async () => {
      while (next < size) await upload(filling, next++);
    };
    await Promise.all(Array.from({ length: 4 }, keepUploading)).finally(() => filling.stop());
    writeFileSync(filledMark, "");
  }
  const server = await startServer(null, { data });
  await use(server).finally(() => server.stop());
}

/** `queries` is `{name: [route, parameters]}`. */
async function printTimes(server, queries) {
  const cpuTimes = {};
  const timed = (name, query) => async () => {
    const [began, cpuBefore] = [performance.now(), cpuSecondsOf(server.pid)];
    await server.api(...query);
    const seconds = (performance.now() - began) / 1000;
    (cpuTimes[name] ??= []).push(cpuSecondsOf(server.pid) - cpuBefore);
    return { seconds };
  };
  const results = await race(Object.fromEntries(Object.entries(queries).map(([name, query]) => [name, timed(name, query)])), runs);
  console.log("| Task | Median (s) | Range (s) | The server's CPU time (s) |\n|---|--:|--:|--:|");
  for (const { name, seconds, fastest, slowest } of results)
    console.log(`| ${name} | ${seconds.toFixed(3)} | ${fastest.toFixed(3)}–${slowest.toFixed(3)} | ${median(cpuTimes[name].slice(1)).toFixed(2)} |`);
}

const stacks = Array.from({ length: SERVICES }, (_, service) => stacksOf(service));
function uploadRun(server, run) {
  const service = run % SERVICES;
  const lines = stacks[service].map((stack, i) => `${stack} ${1 + ((i * 7919 + run) % 997)}\n`);
  return server.upload(lines.join(""), { service, run, _original: "drop" });
}

await withArchive("archive", profiles, uploadRun, async (server) => {
  const match = "service=3";
  const selected = (await server.api("trend", { match, name: "main" })).profiles;
  console.log(`\n**Archive**: ${count(profiles)} profiles of ${count(FUNCTIONS)} functions; queries select ${count(selected)}\n`);
  await printTimes(server, {
    "A page of the list": ["profiles"],
    "A page of the list, by label": ["profiles", { match }],
    "A page of the list, by text that nothing has": ["profiles", { q: "absent" }],
    "`trend` of one function": ["trend", { match, name: nameOf(3, 1234) }],
    "`search` for a rare text": ["search", { match, q: "step_123" }],
    "`search` for text in every function": ["search", { match, q: "Handler" }],
    "`top`, merged": ["top", { match }],
    "`flame`, merged": ["flame", { match }],
  });
});

const paths = fleetProfiles(join(folder, "fleet"), fleetSize);
const uploadFromFleet = (server, index) => server.upload(readFileSync(paths[index]), { service: "shop", _original: "drop" });

await withArchive("fleet-archive", fleetSize, uploadFromFleet, async (server) => {
  const match = "service=shop";
  console.log(`\n**A fleet's uploads**: ${count(fleetSize)} profiles of ${count(SAMPLES)} samples, whose stacks differ\n`);
  await printTimes(server, {
    "`top`, merged": ["top", { match }],
    "`flame`, merged": ["flame", { match }],
    "`top` by line": ["top", { match, by: "line" }],
    "`flame`, inverted and with a focus": ["flame", { match, invert: 1, focus: "decode" }],
    "`export` as pprof": ["export", { match, format: "pprof" }],
  });
});
