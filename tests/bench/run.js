// The benchmark that docs/performance.md describes. Usage: [SCALE=1] [RUNS=5] node run.js FOLDER
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";

import { outputOf, STACKYARD } from "../support/process.js";
import { startServer } from "../support/server.js";
import { measureCommand, race, runs, scale } from "./measure.js";
import { bareEnvironment, recordings } from "./recordings.js";

const folder = resolve(process.argv[2]);
const env = bareEnvironment(folder);
const samply = await outputOf("samply", ["--version"]).catch(() => "");

const command = (...words) => () => measureCommand(words, env);
// curl's own memory says nothing about the server's.
const curl = (...words) => async () => ({ seconds: (await command("curl", "-sSf", ...words)()).seconds });

function raceDecoders(path, scratch) {
  const runners = {
    "`perf report`": command("perf", "report", "-i", path, "--stdio", "--no-children", "--no-inline", "-g", "folded"),
    "`stackyard convert --no-inline`": command(STACKYARD, "convert", "--no-inline", path),
    "`stackyard convert`": command(STACKYARD, "convert", path),
  };
  if (samply)
    runners["`samply import`"] = command("samply", "import", "--save-only", "-o", join(scratch, "samply.json"), path);
  return race(runners, runs);
}

function raceUpload(server, path, scratch) {
  const copy = join(scratch, "copy");
  async function convertAndCopy() {
    rmSync(copy, { force: true });
    const converted = await command(STACKYARD, "convert", path)();
    const copied = await command("dd", `if=${path}`, `of=${copy}`, "bs=1M", "conv=fsync")();
    return { seconds: converted.seconds + copied.seconds };
  }
  const upload = curl("-T", path, `${server.url}/`);
  return race({ "`convert`, then a durable copy": convertAndCopy, "Upload, until the 201": upload }, runs);
}

function raceQueries(server, profile) {
  const query = (route) => curl(`${server.url}/api/v1/${route}?profile=${profile}`);
  return race({ "`flame` query": query("flame"), "`top` query": query("top") }, runs);
}

/** While twice as many uploads as there are cores keep arriving. */
async function raceBusyQuery(server, profile, path) {
  let busy = true;
  const keepUploading = async () => {
    while (busy) await outputOf("curl", ["-sSf", "-T", path, `${server.url}/?_original=drop`]);
  };
  const uploaders = Array.from({ length: 2 * cpus().length }, keepUploading);
  const results = await race({ "`top` query, during uploads": curl(`${server.url}/api/v1/top?profile=${profile}`) }, 4 * runs);
  busy = false;
  await Promise.all(uploaders);
  return results;
}

/** With `compared`, the first result is the baseline of the others. */
function printRows(results, compared) {
  for (const { name, seconds, fastest, slowest, megabytes } of results) {
    const range = `${fastest.toFixed(3)}–${slowest.toFixed(3)}`;
    const speed = compared ? `${(results[0].seconds / seconds).toFixed(1)}×` : "";
    console.log(`| ${name} | ${seconds.toFixed(3)} | ${range} | ${speed} | ${megabytes ? megabytes.toFixed(0) : ""} |`);
  }
}

async function measure({ name, path }) {
  // Beside the recordings, because syncing costs nothing where /tmp is in memory.
  const scratch = mkdtempSync(join(folder, "scratch-"));
  const server = await startServer(null, { data: join(scratch, "data") });
  try {
    const decoders = await raceDecoders(path, scratch);
    const uploads = await raceUpload(server, path, scratch);
    const [{ id, events, warnings }] = (await server.api("profiles")).profiles;
    const queries = [...(await raceQueries(server, id)), ...(await raceBusyQuery(server, id, path))];
    const stacks = (await server.get("export", { profile: id })).bytes.reduce((lines, byte) => lines + (byte === 10), 0);
    const facts = [
      `${events[0].samples.toLocaleString("en")} samples`,
      `${stacks.toLocaleString("en")} distinct stacks`,
      `${(statSync(path).size / 1e6).toFixed(0)} MB`,
      ...warnings.map(({ code }) => `warning \`${code}\``),
    ];
    console.log(`\n**${name}**: ${facts.join(", ")}\n`);
    console.log("| Task | Median (s) | Range (s) | Speed | Peak memory (MB) |\n|---|--:|--:|--:|--:|");
    printRows(decoders, true);
    printRows(uploads, true);
    printRows(queries, false);
  } finally {
    await server.stop().finally(() => rmSync(scratch, { recursive: true }));
  }
}

const recorded = await recordings(folder, scale);
const versions = [await outputOf(STACKYARD, ["--version"]), await outputOf("perf", ["--version"]), samply];
console.log(`${cpus()[0].model}, ${cpus().length} CPUs; medians of ${runs} runs.`);
console.log(`${versions.filter(Boolean).map((line) => line.trim()).join(", ")}.`);
for (const recording of recorded) await measure(recording);
