// Records independent trials of regression.c, unchanged and with each planted change.
//
// A folder of trials holds about.json and TRIAL/VARIANT-TURN.folded, whose weights are sample counts.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";

import { outputOf, ROOT, run, STACKYARD, start, temporaryFolder } from "../support/process.js";

export const TURNS = 5;
const HERTZ = 20_000;

/** Each variant's build and arguments. A name and its turn must fit in a thread name, which is 15 bytes. */
export const VARIANTS = {
  base: { build: "plain", args: "" },
  unchanged: { build: "plain", args: "" },
  large: { build: "plain", args: "encode 10" },
  small: { build: "plain", args: "escape 30" },
  caller: { build: "plain", args: "index 10" },
  everything: { build: "plain", args: "everything 8" },
  renamed: { build: "renamed", args: "" },
};

const RUN_NAMES = [...Array(TURNS).keys()].map((turn) => Object.keys(VARIANTS).map((variant) => `${variant}-${turn}`));
const variantOf = (runName) => VARIANTS[runName.split("-")[0]];
const shuffled = (items) => items.map((item) => [Math.random(), item]).sort(([a], [b]) => a - b).map(([, item]) => item);

/** Builds the program, and a link to it for each run, which gives the run a thread name of its own. */
async function build(scratch) {
  // The stack protector gives leaf functions a frame, without which their callers would be skipped.
  const flags = ["-O1", "-fno-inline", "-fno-omit-frame-pointer", "-fstack-protector-all"];
  const compile = async (name, ...more) => {
    await outputOf("cc", [...flags, ...more, "-o", name, join(ROOT, "tests/bench/regression.c")], { cwd: scratch });
    await outputOf("objcopy", ["-O", "binary", "--only-section=.text", name, "code"], { cwd: scratch });
    return readFileSync(join(scratch, "code"));
  };
  const [plain, renamed] = [await compile("plain"), await compile("renamed", "-Dencode=pack")];
  assert.ok(plain.equals(renamed), "the rename changed the machine code");
  for (const name of RUN_NAMES.flat()) symlinkSync(variantOf(name).build, join(scratch, name));
}

/**
 * Each turn runs every variant in a new order, so that a slow spell of the machine favours none. Each
 * run is a process of its own, but one perf records the trial, because perf takes as long to start as a run.
 */
async function recordTrial(scratch, file) {
  const script = RUN_NAMES.flatMap(shuffled).map((name) => `./${name} ${variantOf(name).args}`).join("\n");
  const options = ["-q", "-g", "-m", "4M", "--no-buildid-cache", "--no-bpf-event", "-e", "cpu-clock", "-F", `${HERTZ}`];
  const env = { PATH: process.env.PATH, HOME: scratch };
  await outputOf("perf", ["record", ...options, "-o", file, "sh", "-ec", script], { cwd: scratch, env });
}

/** Writes each run's stacks, without the thread name, to a file in `folder`. */
async function splitTrial(file, folder) {
  const { status, stdout, stderr } = await run(STACKYARD, ["convert", "--samples", file]);
  assert.equal(status, 0, stderr);
  process.stderr.write(stderr);
  mkdirSync(folder);
  const lines = stdout.split("\n");
  for (const name of RUN_NAMES.flat()) {
    const stacks = lines.filter((line) => line.startsWith(`${name};`)).map((line) => `${line.slice(name.length + 1)}\n`);
    assert.ok(stacks.length, `${name} has no samples`);
    writeFileSync(join(folder, `${name}.folded`), stacks.join(""));
  }
}

/** Records `trials` trials into `folder`. With `busy`, two competitors a core run meanwhile. */
export async function recordTrials(folder, { trials, busy }) {
  mkdirSync(folder, { recursive: true });
  const scratch = temporaryFolder();
  await build(scratch);
  const competitors = Array.from({ length: busy ? 2 * cpus().length : 0 }, () =>
    start(process.execPath, [join(ROOT, "tests/bench/competitor.js")]),
  );
  const files = Array.from({ length: trials }, (_, trial) => join(scratch, `${trial}.data`));
  const began = performance.now();
  for (const file of files) await recordTrial(scratch, file);
  for (const { child, output, done } of competitors) {
    assert.equal(child.exitCode, null, `a competitor ended early\n${output.stderr}`);
    child.kill();
    await done;
  }
  console.error(`Recorded in ${Math.round((performance.now() - began) / 1000)} s. Other work cannot disturb the rest.`);
  for (const [trial, file] of files.entries()) {
    await splitTrial(file, join(folder, `${trial}`));
    rmSync(file);
  }
  const machine = `${busy ? "busy" : "quiet"} ${cpus().length}-core ${cpus()[0].model}`;
  writeFileSync(join(folder, "about.json"), JSON.stringify({ trials, machine, hertz: HERTZ }));
}
