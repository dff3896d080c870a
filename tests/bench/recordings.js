// Records the benchmark's workloads, once for each scale and version of the program.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";

import { USER_CLOCK } from "../support/live.js";
import { outputOf, ROOT } from "../support/process.js";

const SOURCE = join(ROOT, "tests/bench/workload.cc");
const RATE_LIMIT = "/proc/sys/kernel/perf_event_max_sample_rate";
const WORKLOADS = [
  { name: "Frame pointers", samples: 1e6, rate: 20000, flag: "-fno-omit-frame-pointer", stacks: "fp" },
  // Each sample holds 8 KiB of stack, so this is about 500 MB.
  { name: "DWARF", samples: 60000, rate: 2000, flag: "-fomit-frame-pointer", stacks: "dwarf,8192" },
];

/** Stack dumps hold the environment, and perf's settings and cache live in HOME. */
export const bareEnvironment = (folder) => ({ PATH: process.env.PATH, HOME: folder });

async function record({ samples, flag, stacks, rate }, scale, folder, path) {
  const program = `${path}.program`;
  await outputOf("g++", ["-O2", "-g", "-pthread", "-Wl,--build-id", flag, "-o", program, SOURCE]);
  const hertz = Math.min(rate, Number(readFileSync(RATE_LIMIT, "utf8")));
  // Small buffers lose DWARF samples, and only root may lock large ones.
  const buffers = process.getuid() === 0 ? ["-m", "16M"] : [];
  const options = [...USER_CLOCK, "-F", String(hertz), "--call-graph", stacks, ...buffers];
  const command = [program, String((samples * scale) / hertz)];
  await outputOf("perf", ["record", ...options, "-o", `${path}.part`, "--", ...command], {
    env: bareEnvironment(folder),
  });
  renameSync(`${path}.part`, path);
}

/** Returns `[{name, path}]`. */
export async function recordings(folder, scale) {
  mkdirSync(folder, { recursive: true });
  const found = [];
  for (const workload of WORKLOADS) {
    const recipe = JSON.stringify([workload, scale, readFileSync(SOURCE, "utf8")]);
    const path = join(folder, `${createHash("sha256").update(recipe).digest("hex").slice(0, 12)}.data`);
    if (!existsSync(path)) {
      console.error(`${workload.name}: recording ${path}`);
      await record(workload, scale, folder, path);
    }
    found.push({ name: workload.name, path });
  }
  return found;
}
