// Which skipped tests fail the run. A test's reason for skipping says what kind of skip it is.
import { spawnSync } from "node:child_process";
import { join } from "node:path";

import { temporaryFolder } from "./process.js";

/** @param {string[]} options @param {string} folder */
export const probeArguments = (options, folder) =>
  ["record", ...options, "-g", "--no-bpf-event", "-o", join(folder, "probe"), "true"];

/**
 * Why a test may not be skipped for this reason here, or false if it may.
 * @param {string} reason
 */
export function whySkipFails(reason, isCi = process.env.CI === "true") {
  const [, options] = /^perf may not record (.*?): /.exec(reason) ?? [];
  if (options) {
    const env = { PATH: process.env.PATH, HOME: temporaryFolder() };
    return spawnSync("perf", probeArguments(options.split(" "), env.HOME), { env }).status === 0 && "perf may record here";
  }
  return isCi && reason.startsWith("needs ") && "`make test` should have installed it";
}
