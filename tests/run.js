// Runs test files side by side, the slowest first, and fails on a skip that this machine does not explain.
//
//   node tests/run.js FILE.test.js...
//
// With STACKYARD_TEST_STORES=shared it starts one PostgreSQL and one S3 server for all the files.
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { run } from "node:test";
import { spec } from "node:test/reporters";

import { commonStores, IS_SHARED, needsStores } from "./support/shared-stores.js";
import { whySkipFails } from "./support/skips.js";

/** Tests spend much of their time waiting, so there are more at once than there are cores. */
const concurrency = Number(process.env.TEST_JOBS ?? 2 * availableParallelism());

/** These take long for their size. Of the others, a larger file is taken to be slower. */
const SLOW = /\/(firefox|runtimes|dwarf-index|symbol-conflicts|compression|query-cost|stalls|go|record-off-cpu|\w+-outage)\.test\.js$/;

/** @param {string} path */
const cost = (path) => (SLOW.test(path) ? 1e6 : 0) + statSync(path).size * (path.includes("/browser/") ? 3 : 1);

/**
 * Passes the runner's events on, and adds a line to the summary for each skip that fails the run.
 * @param {AsyncIterable<{type: string, data: any}>} events
 */
async function* withVerdict(events) {
  const complaints = [];
  for await (const event of events) {
    const { name, skip, todo } = event.data ?? {};
    if (event.type === "test:fail" && !todo) process.exitCode = 1;
    const why = event.type === "test:pass" && skip && whySkipFails(String(skip));
    if (why) complaints.push(`FAILED, because ${why}: "${name}" was skipped (${skip})`);
    yield event;
  }
  for (const message of complaints) {
    process.exitCode = 1;
    yield { type: "test:diagnostic", data: { nesting: 0, message } };
  }
}

const files = process.argv.slice(2).sort((a, b) => cost(b) - cost(a));
if (IS_SHARED && needsStores.skip) {
  const why = whySkipFails(needsStores.skip);
  console.log(`${why ? `FAILED, because ${why}: the` : "The"} tests on shared stores were skipped (${needsStores.skip})`);
  process.exit(why ? 1 : 0);
}
if (IS_SHARED) {
  const { postgres, s3 } = await commonStores();
  Object.assign(process.env, { STACKYARD_TEST_POSTGRES: postgres.url, STACKYARD_TEST_S3: s3.url, STACKYARD_TEST_FILER: s3.filer });
}
run({ files, concurrency }).compose(withVerdict).compose(new spec()).pipe(process.stdout);
