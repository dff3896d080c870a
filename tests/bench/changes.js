// How long a scan for changes takes. Usage: [SCALE=1] [RUNS=5] node changes.js FOLDER
import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { imaginaryProgram, uploadNights } from "../support/nights.js";
import { startServer } from "../support/server.js";
import { race, runs, scale } from "./measure.js";

const FUNCTIONS = 2000;
const TARGET_SECONDS = 2;
const nights = Math.max(100, Math.round(1000 * scale));
const data = join(resolve(process.argv[2]), `changes-${nights}`);
const filledMark = `${data}.filled`;

/** Each takes half as long again from its own night on. */
const SLOWED = ["f0", "f3", "f8", "f20", "f50", "f100", "f200", "f400", "f800", "stage1"];
const firstNight = (name) => Math.round((nights * (SLOWED.indexOf(name) + 1)) / (SLOWED.length + 1));

async function fill() {
  rmSync(data, { recursive: true, force: true });
  console.error(`Uploading ${nights} profiles; they are kept for the next run.`);
  const server = await startServer(null, { data });
  const run = imaginaryProgram(1, { functions: FUNCTIONS, samples: 1e6 });
  const factorOf = (name, night) => (SLOWED.includes(name) && night >= firstNight(name) ? 1.5 : 1);
  const textOf = (night) => run({ factor: (stage, name) => factorOf(stage, night) * factorOf(name, night) });
  await uploadNights(server, nights, textOf, (commit) => ({ commit, _original: "drop" })).finally(() => server.stop());
  writeFileSync(filledMark, "");
}

async function measure(server) {
  async function scan() {
    const began = performance.now();
    const { changes } = await server.api("changes");
    const seconds = (performance.now() - began) / 1000;
    const found = changes.map(({ name, labels }) => [name, labels.commit.candidates.includes(String(firstNight(name)))]);
    assert.deepEqual(found.sort(), SLOWED.map((name) => [name, true]).sort());
    return { seconds };
  }
  const [{ seconds, fastest, slowest }] = await race({ scan }, runs);
  const count = (number) => number.toLocaleString("en");
  console.log(`\n**Changes**: ${count(nights)} runs of ${count(FUNCTIONS)} functions, with ${SLOWED.length} steps\n`);
  console.log("| Task | Median (s) | Range (s) | Target (s) |\n|---|--:|--:|--:|");
  console.log(`| \`changes\` | ${seconds.toFixed(3)} | ${fastest.toFixed(3)}–${slowest.toFixed(3)} | ${TARGET_SECONDS} |`);
}

if (!existsSync(filledMark)) await fill();
const server = await startServer(null, { data });
await measure(server).finally(() => server.stop());
