// How queries fare in a large archive. Usage: [SCALE=1] [RUNS=5] node archive.js FOLDER
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { startServer } from "../support/server.js";
import { race, runs, scale } from "./measure.js";

const FUNCTIONS = 2000;
const SERVICES = 10;
const profiles = Math.max(1, Math.round(1000 * scale)) * SERVICES;
const data = join(resolve(process.argv[2]), `archive-${profiles}`);
const filledMark = `${data}.filled`;

const nameOf = (service, index) => `service${service}::part${index % 40}::Handler::step_${index}`;

/** A service's functions form a tree with three callees each, and every one of them has samples. */
function stacksOf(service) {
  const stacks = [nameOf(service, 0)];
  for (let i = 1; i < FUNCTIONS; i++)
    stacks.push(`${stacks[Math.floor((i - 1) / 3)]};${nameOf(service, i)}`);
  return stacks;
}

async function fill() {
  rmSync(data, { recursive: true, force: true });
  console.error(`Uploading ${profiles} profiles; they are kept for the next run.`);
  const server = await startServer(null, { data });
  const stacks = Array.from({ length: SERVICES }, (_, service) => stacksOf(service));
  let next = 0;
  async function keepUploading() {
    for (let run = next++; run < profiles; run = next++) {
      const service = run % SERVICES;
      const lines = stacks[service].map((stack, i) => `${stack} ${1 + ((i * 7919 + run) % 997)}\n`);
      await server.upload(lines.join(""), { service, run, _original: "drop" });
    }
  }
  await Promise.all(Array.from({ length: 4 }, keepUploading)).finally(() => server.stop());
  writeFileSync(filledMark, "");
}

async function measure(server) {
  const timed = (route, parameters) => async () => {
    const began = performance.now();
    await server.api(route, parameters);
    return { seconds: (performance.now() - began) / 1000 };
  };
  const match = "service=3";
  const results = await race(
    {
      "A page of the list": timed("profiles"),
      "A page of the list, by label": timed("profiles", { match }),
      "A page of the list, by text that nothing has": timed("profiles", { q: "absent" }),
      "`trend` of one function": timed("trend", { match, name: nameOf(3, 1234) }),
      "`search` for a rare text": timed("search", { match, q: "step_123" }),
      "`search` for text in every function": timed("search", { match, q: "Handler" }),
      "`top`, merged": timed("top", { match }),
      "`flame`, merged": timed("flame", { match }),
    },
    runs,
  );
  const count = (number) => number.toLocaleString("en");
  const selected = (await server.api("trend", { match, name: "main" })).profiles;
  console.log(
    `\n**Archive**: ${count(profiles)} profiles of ${count(FUNCTIONS)} functions; queries select ${count(selected)}\n`,
  );
  console.log("| Task | Median (s) | Range (s) |\n|---|--:|--:|");
  for (const { name, seconds, fastest, slowest } of results)
    console.log(`| ${name} | ${seconds.toFixed(3)} | ${fastest.toFixed(3)}–${slowest.toFixed(3)} |`);
}

if (!existsSync(filledMark)) await fill();
const server = await startServer(null, { data });
await measure(server).finally(() => server.stop());
