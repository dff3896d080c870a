// Records the benchmark's workloads, once for each scale and version of their programs.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";

import { USER_CLOCK } from "../support/live.js";
import { outputOf, ROOT } from "../support/process.js";
import { scale } from "./measure.js";

export const folder = resolve(process.argv[2]);
/** Stack dumps hold the environment, and perf's settings and cache live in HOME. */
export const env = { PATH: process.env.PATH, HOME: folder };

const SOURCES = ["workload.cc", "part.cc"].map((name) => join(ROOT, "tests/bench", name));
const RATE_LIMIT = Number(readFileSync("/proc/sys/kernel/perf_event_max_sample_rate", "utf8"));
const compile = (...args) => outputOf("g++", ["-O2", "-g", "-pthread", "-Wl,--build-id", ...args]);

/** Each builds what it needs at `program`, and gives the command to record. */
const COMMANDS = {
  async trees({ samples, depth, stacks }, program, hertz) {
    await compile(stacks === "fp" ? "-fno-omit-frame-pointer" : "-fomit-frame-pointer", "-o", program, SOURCES[0]);
    return [program, String((samples * scale) / hertz), String(depth)];
  },
  async parts({ parts }, program) {
    await compile("-c", "-o", `${program}.o`, SOURCES[1]);
    await compile("-o", program, ...Array(Math.ceil(parts * scale)).fill(`${program}.o`));
    return [program];
  },
  clang({ turns }, program) {
    return ["sh", "-c", `for i in $(seq ${Math.ceil(turns * scale)}); do clang++ -O2 -g -c -o "$0" "$1"; done`, program, SOURCES[1]];
  },
  // Each turn starts the driver, the compiler and the assembler.
  build({ processes }, program) {
    const turns = Math.ceil((processes * scale) / 3);
    return ["sh", "-c", `for i in $(seq ${turns}); do gcc -O2 -c -x c -o "$0" /dev/null; done`, program];
  },
};

// A DWARF sample holds as much stack as it is told to, so 60,000 are about 500 MB.
export const WORKLOADS = {
  framePointers: { command: "trees", depth: 2, samples: 1e6, rate: 20000, stacks: "fp" },
  manyStacks: { command: "trees", depth: 7, samples: 1e6, rate: 20000, stacks: "fp" },
  dwarf: { command: "trees", depth: 2, samples: 60000, rate: 2000, stacks: "dwarf,8192" },
  clang: { command: "clang", turns: 3, rate: 2000, stacks: "dwarf,16384" },
  shortDwarf: { command: "trees", depth: 2, samples: 6000, rate: 2000, stacks: "dwarf,8192" },
  oneSecond: { command: "trees", depth: 2, samples: 1000 / scale, rate: 1000, stacks: "fp" },
  compressed: { command: "trees", depth: 2, samples: 230000, rate: 3000, stacks: "dwarf,65528", options: ["-z"] },
  build: { command: "build", processes: 4000, rate: 1000, stacks: "dwarf,8192" },
  largeProgram: { command: "parts", parts: 200, rate: 4000, stacks: "dwarf,8192" },
};

async function record(workload, path) {
  const hertz = Math.min(workload.rate, RATE_LIMIT);
  const command = await COMMANDS[workload.command](workload, `${path}.program`, hertz);
  // Small buffers lose DWARF samples, and only root may lock large ones.
  const buffers = process.getuid() === 0 ? ["-m", "16M"] : [];
  const options = [...USER_CLOCK, "-F", String(hertz), "--call-graph", workload.stacks, ...buffers];
  await outputOf("perf", ["record", ...options, ...(workload.options ?? []), "-o", `${path}.part`, "--", ...command], { env });
  renameSync(`${path}.part`, path);
}

/** Gives the path of a recording of one of WORKLOADS. Its program is that path with ".program". */
export async function recordingOf(workload) {
  mkdirSync(folder, { recursive: true });
  const recipe = JSON.stringify([workload, scale, ...SOURCES.map((source) => readFileSync(source, "utf8"))]);
  const path = join(folder, `${createHash("sha256").update(recipe).digest("hex").slice(0, 12)}.data`);
  if (!existsSync(path)) {
    console.error(`Recording ${path}`);
    await record(workload, path);
  }
  return path;
}
