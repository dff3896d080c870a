// A sweep is a test of many cases. If STACKYARD_TEST_PASSED names a file, each that passes is noted there, and is not run again.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { test } from "node:test";

const PASSED = process.env.STACKYARD_TEST_PASSED;
const MOST_FAILURES = 10;

/** `run(t)` gives a count of its cases, as text. */
export function sweep(name, run) {
  test(name, async (t) => {
    const lines = PASSED && existsSync(PASSED) ? readFileSync(PASSED, "utf8").split("\n") : [];
    const earlier = lines.find((line) => line.startsWith(`${name}\t`))?.split("\t")[1];
    if (earlier) return t.diagnostic(`${earlier}, in an earlier run`);
    const count = await run(t);
    t.diagnostic(count);
    if (PASSED) appendFileSync(PASSED, `${name}\t${count}\n`);
  });
}

/** Goes on after a failure, so that one run shows several. `describe` is called afterwards, and names a case that failed. */
export async function checkEach(cases, describe, check) {
  const failures = [];
  for (const each of cases) {
    await check(each).catch((cause) => failures.push(new Error(`${describe(each)}: ${cause.message}`, { cause })));
    if (failures.length === MOST_FAILURES) break;
  }
  if (failures.length) throw new Error(failures.map(({ message }) => message).join("\n\n"), { cause: failures[0].cause });
}
