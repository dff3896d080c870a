// The contestants that the decoder's benchmarks share, and their table.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";

import { outputOf, STACKYARD } from "../support/process.js";
import { startServer } from "../support/server.js";
import { measureCommand, race, runs } from "./measure.js";
import { env, folder } from "./recordings.js";

const samply = await outputOf("samply", ["--version"]).catch(() => "");

export const command = (...words) => () => measureCommand(words, env);
export const convert = (...args) => command(STACKYARD, "convert", ...args);
// curl's own memory says nothing about the server's.
export const curl = (...words) => async () => ({ seconds: (await command("curl", "-sSf", ...words)()).seconds });
export const perfReport = (path) => command("perf", "report", "-i", path, "--stdio", "--no-children", "--no-inline", "-g", "folded");
export const megabytesOf = (path) => `${(statSync(path).size / 1e6).toFixed(0)} MB`;

export async function printMachine() {
  const versions = [await outputOf(STACKYARD, ["--version"]), await outputOf("perf", ["--version"]), samply];
  console.log(`${cpus()[0].model}, ${cpus().length} CPUs; medians of ${runs} runs.`);
  console.log(`${versions.filter(Boolean).map((line) => line.trim()).join(", ")}.`);
}

export function printHeading(title, facts) {
  console.log(`\n**${title}**: ${facts.join(", ")}\n`);
  console.log("| Task | Median (s) | Range (s) | Speed | Peak memory (MB) |\n|---|--:|--:|--:|--:|");
}

/** Speeds are against the fastest of the first `baselines` results. */
export function printRows(results, baselines = 1) {
  const baseline = Math.min(...results.slice(0, baselines).map(({ seconds }) => seconds));
  for (const { name, seconds, fastest, slowest, megabytes } of results) {
    const range = `${fastest.toFixed(3)}–${slowest.toFixed(3)}`;
    const speed = baselines ? `${(baseline / seconds).toFixed(1)}×` : "";
    console.log(`| ${name} | ${seconds.toFixed(3)} | ${range} | ${speed} | ${megabytes ? megabytes.toFixed(0) : ""} |`);
  }
}

export async function raceDecoders(path, scratch) {
  const peers = { "`perf report`": perfReport(path) };
  if (samply)
    peers["`samply import`"] = command("samply", "import", path, "--save-only", "--unstable-presymbolicate", "-o", join(scratch, "samply.json"));
  const ours = { "`convert --no-inline`": convert("--no-inline", path), "`convert`": convert(path) };
  printRows(await race({ ...peers, ...ours }, runs), Object.keys(peers).length);
}

/** Beside the recordings, because syncing costs nothing where /tmp is in memory. */
export async function withScratch(use) {
  const scratch = mkdtempSync(join(folder, "scratch-"));
  try {
    return await use(scratch);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

export function withServer(use) {
  return withScratch(async (data) => {
    const server = await startServer(null, { data });
    try {
      return await use(server);
    } finally {
      await server.stop();
    }
  });
}
