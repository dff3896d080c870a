// Decoding, uploading and querying, beside the peers. Usage: [SCALE=1] [RUNS=5] node run.js FOLDER
import { rmSync, statSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";

import { outputOf } from "../support/process.js";
import { command, convert, curl, megabytesOf, perfReport, printHeading, printMachine, printRows, raceDecoders, withScratch, withServer } from "./contest.js";
import { race, runs } from "./measure.js";
import { recordingOf, WORKLOADS } from "./recordings.js";

const TITLES = { framePointers: "Frame pointers", dwarf: "DWARF", manyStacks: "Frame pointers, deep recursion", clang: "clang, by DWARF" };

const upload = async (server, path, query = "") => JSON.parse(await outputOf("curl", ["-sSf", "-T", path, `${server.url}/${query}`]));

/** Uploads, and deletes the result so that no compression of originals runs beside the next turn. */
async function raceUpload(server, path, scratch) {
  const [copy, reply] = ["copy", "reply"].map((name) => join(scratch, name));
  async function convertAndCopy() {
    rmSync(copy, { force: true });
    const converted = await convert(path)();
    const copied = await command("dd", `if=${path}`, `of=${copy}`, "bs=1M", "conv=fsync")();
    return { seconds: converted.seconds + copied.seconds };
  }
  async function uploadAndForget() {
    const measured = await curl("-T", path, "-o", reply, `${server.url}/`)();
    const [{ id }] = (await server.api("profiles")).profiles;
    await server.request("DELETE", `/api/v1/profiles/${id}`);
    return measured;
  }
  printRows(await race({ "`convert`, then a durable copy": convertAndCopy, "Upload, until the 201": uploadAndForget }, runs));
}

async function raceQueries(server, { id, duration }, path) {
  const query = (route, more = "") => curl(`${server.url}/api/v1/${route}?profile=${id}${more}`);
  const queries = {
    "`perf report`, again": perfReport(path),
    "`flame` query": query("flame"),
    "`top` query": query("top"),
    "`top` of a time range": query("top", `&start=${0.1 * duration}&end=${0.75 * duration}`),
  };
  printRows(await race(queries, runs));

  let busy = true;
  const keepUploading = async () => {
    while (busy) await upload(server, path, "?_original=drop");
  };
  const uploaders = Array.from({ length: 2 * cpus().length }, keepUploading);
  printRows(await race({ "`top` query, during uploads": query("top") }, 4 * runs), 0);
  busy = false;
  await Promise.all(uploaders);
}

/** What one profile adds to a new database, once the server has stopped and so emptied its log. */
function storedSize(path) {
  return withServer(async (server) => {
    await upload(server, path, "?_original=drop");
    await server.stop();
    return statSync(join(server.data, "stackyard.db")).size;
  });
}

async function measure(title, path, server, scratch) {
  const profile = await server.api(`profiles/${(await upload(server, path, "?_original=drop")).id}`);
  const folded = await server.get("export", { profile: profile.id });
  printHeading(title, [
    `${profile.events[0].samples.toLocaleString("en")} samples`,
    `${folded.bytes.reduce((lines, byte) => lines + (byte === 10), 0).toLocaleString("en")} distinct stacks`,
    megabytesOf(path),
    `${((await storedSize(path)) / 1e6).toFixed(1)} MB stored without the original`,
    ...profile.warnings.map(({ code }) => `warning \`${code}\``),
  ]);
  await raceDecoders(path, scratch);
  await raceUpload(server, path, scratch);
  await raceQueries(server, profile, path);
}

await printMachine();
for (const [workload, title] of Object.entries(TITLES)) {
  const path = await recordingOf(WORKLOADS[workload]);
  await withServer((server) => withScratch((scratch) => measure(title, path, server, scratch)));
}
