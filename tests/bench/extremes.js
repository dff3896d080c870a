// Inputs that could show a cliff. Usage: [SCALE=1] [RUNS=5] node extremes.js FOLDER [CASE...]
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

import { outputOf, run, until } from "../support/process.js";
import { command, convert, curl, megabytesOf, printHeading, printRows, raceDecoders, withScratch, withServer } from "./contest.js";
import { race, runs } from "./measure.js";
import { env, recordingOf, WORKLOADS } from "./recordings.js";

async function tenTimesTheSamples() {
  const [short, long] = [await recordingOf(WORKLOADS.shortDwarf), await recordingOf(WORKLOADS.dwarf)];
  printHeading("Ten times the DWARF samples", [megabytesOf(short), megabytesOf(long)]);
  printRows(await race({ "`convert`, a tenth": convert(short), "`convert`, all": convert(long) }, runs), 0);
}

/** The zstd stream inside a recording of this machine's byte order. */
function compressedStream(path) {
  const COMPRESSED = 81, COMPRESSED2 = 83;
  const file = readFileSync(path);
  const parts = [];
  const start = Number(file.readBigUInt64LE(40));
  for (let at = start, end = start + Number(file.readBigUInt64LE(48)); at < end; at += file.readUInt16LE(at + 6)) {
    const type = file.readUInt32LE(at);
    if (type === COMPRESSED) parts.push(file.subarray(at + 8, at + file.readUInt16LE(at + 6)));
    if (type === COMPRESSED2) parts.push(file.subarray(at + 16, at + 16 + file.readUInt32LE(at + 8)));
  }
  return Buffer.concat(parts);
}

async function compressed(scratch) {
  const path = await recordingOf(WORKLOADS.compressed);
  const stream = join(scratch, "stream.zst");
  writeFileSync(stream, compressedStream(path));
  // perf never ends its frame, so zstd fails once it has unpacked everything.
  const { stdout: bytes } = await run("sh", ["-c", 'zstd -dc "$0" | wc -c', stream]);
  printHeading("`perf record -z`", [megabytesOf(path), `${(Number(bytes) / 1e9).toFixed(1)} GB unpacked`]);
  printRows(await race({ "`zstd -t`": command("sh", "-c", 'zstd -t "$0" || true', stream), "`convert`": convert(path) }, runs));
}

async function build(scratch) {
  const path = await recordingOf(WORKLOADS.build);
  const processes = (await outputOf("perf", ["report", "-i", path, "--stats"], { env })).match(/FORK events: +(\d+)/)[1];
  printHeading("A build", [`${Number(processes).toLocaleString("en")} processes`, megabytesOf(path)]);
  await raceDecoders(path, scratch);
}

/** Each turn has a new server, which has to keep the program and read its DWARF. */
async function raceFirstAndLater(path) {
  let later;
  const first = () =>
    withServer(async (server) => {
      const upload = curl("-T", path, `${server.url}/`);
      const measured = await upload();
      await until("the program's index", () => server.log.includes(`DWARF of a ${megabytesOf(`${path}.program`)}`));
      later = await upload();
      return measured;
    });
  printRows(await race({ "First upload": first, "Second upload": () => later }, runs));
}

async function largeProgram(scratch) {
  const path = await recordingOf(WORKLOADS.largeProgram);
  printHeading("A large program", [`${megabytesOf(`${path}.program`)} of program`, `${megabytesOf(path)} of recording`]);
  await raceDecoders(path, scratch);
  await outputOf("objcopy", ["--compress-debug-sections", `${path}.program`, join(scratch, `${basename(path)}.program`)]);
  printRows(await race({ "`convert`, with its DWARF compressed": convert(path, "--symbol-path", scratch) }, runs), 0);
  await raceFirstAndLater(path);
}

async function scriptText(scratch) {
  const path = await recordingOf(WORKLOADS.framePointers);
  for (const [title, ...options] of [["`perf script` text"], ["`perf script` text without stacks", "-G"]]) {
    const text = join(scratch, "script.txt");
    const args = ["script", "-i", path, "--no-inline", ...options];
    await outputOf("perf", args, { env, stdio: ["ignore", openSync(text, "w"), "pipe"] });
    printHeading(title, [megabytesOf(text)]);
    printRows(await race({ "`perf script`": command("perf", ...args), "`convert`": convert(text) }, runs));
  }
}

const CASES = { tenTimesTheSamples, compressed, build, largeProgram, scriptText };
for (const name of process.argv[3] ? process.argv.slice(3) : Object.keys(CASES)) await withScratch(CASES[name]);
