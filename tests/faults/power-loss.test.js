// The power fails at every sync and every reply: the folder opens, and has all that was acknowledged.
import assert from "node:assert/strict";
import { test } from "node:test";

import { checkCopy, startBackups } from "./backing-up.js";
import { checkFolder, describeCall, record, withFolder } from "./running.js";
import { randomFor, sample } from "./sampling.js";
import { SCENARIOS } from "./scenarios.js";
import { CONTENTS, EVERYTHING, GARBAGE, NAMES, NOTHING, someChanges } from "./survivors.js";
import { checkEach, sweep } from "./sweeps.js";

const SUBSETS = 4;
const SAMPLE = 6;

/** The power fails during each sync, after each reply, and at the end. Each loss has the calls that were over by then. */
function lossesIn(calls) {
  const losses = calls.flatMap((call, index) => {
    if (call.kind === "sync") return { when: `during call ${index}, ${describeCall(call)}`, calls: calls.slice(0, index) };
    return call.kind === "reply" ? { when: `after the reply ${index}`, calls: calls.slice(0, index + 1), isReply: true } : [];
  });
  return [...losses, { when: "at the end", calls, isReply: true }].map((loss) => ({ ...loss, moment: loss.calls.at(-1)?.moment ?? 0 }));
}

/** A sample always has the states that show a missing sync: those with nothing unsynced, just after a reply. */
function casesOf(name, calls) {
  const random = randomFor(name);
  const cases = lossesIn(calls).flatMap((loss) => {
    const subsets = Array.from({ length: SUBSETS }, (_, number) => someChanges(randomFor(`${name} ${loss.when} ${number}`)));
    return [NOTHING, EVERYTHING, NAMES, CONTENTS, GARBAGE, ...subsets].map((survivors) => ({ ...loss, survivors }));
  });
  const isCertain = ({ isReply, survivors }) => isReply && survivors === NOTHING;
  return [...cases.filter(isCertain), ...sample(cases.filter((each) => !isCertain(each)), SAMPLE, random)];
}

/** Gives `check` a real folder for each state that differs from the others, or of which more is demanded. */
async function checkStates(disk, cases, demandsAt, check) {
  const seen = new Set();
  await checkEach(cases, ({ when, survivors }) => `${when}, with ${survivors.name} on the disk`, async ({ calls, moment, survivors }) => {
    const tree = disk.after(calls, survivors);
    const identity = `${demandsAt(moment)} ${tree.describe()}`;
    if (seen.has(identity)) return;
    seen.add(identity);
    await withFolder(tree, (root) => check(root, moment));
  });
  return `${seen.size} states`;
}

const checkServed = ({ disk, ledger }, cases) =>
  checkStates(disk, cases, (moment) => ledger.demandsAt(moment), (root, moment) => checkFolder(root, ledger, moment));

function checkCopied({ disk, ledger, trace }, cases) {
  const isOver = (moment) => moment === trace.now;
  return checkStates(disk, cases, isOver, (root, moment) => checkCopy(root, ledger, isOver(moment)));
}

for (const [name, scenario] of Object.entries(SCENARIOS))
  sweep(`power loss during ${name}`, async () => {
    const run = await record(scenario);
    return checkServed(run, casesOf(name, run.trace.calls));
  });

test("a torn log is not taken for that of another database", async () => {
  const run = await record(SCENARIOS["an upload"]);
  const losses = lossesIn(run.trace.calls).filter(({ when }) => when.includes("db-wal"));
  await checkServed(run, losses.map((loss) => ({ ...loss, survivors: GARBAGE })));
});

sweep("power loss while a backup is written", async (t) => {
  const run = await (await startBackups(t))();
  assert.equal(run.outcome.status, 0, run.outcome.stderr);
  return checkCopied(run, casesOf("backup", run.trace.calls));
});

/** The cases of a run in which the syncs of `ignored` paths did nothing. */
function casesWithout(ignored, { trace }) {
  const calls = trace.calls.map((call) => (call.kind === "sync" && ignored.test(describeCall(call)) ? { ...call, kind: "ignored" } : call));
  return lossesIn(calls).filter(({ isReply }) => isReply).map((loss) => ({ ...loss, survivors: NOTHING }));
}

for (const [name, ignored, complaint] of [
  ["symbols and deletions", /db-wal/, /with nothing unsynced on the disk: /],
  ["an upload", /\/originals/, /original/],
  ["symbols and deletions", /\/files/, /symbol file .* is lost/],
  ["pushes", /\/incoming\//, /cut short/],
  ["tokens", /srv\/data $/, /an older database would revive/],
  ["a compression", /\/incoming\//, /original/],
])
  test(`ignoring the syncs of ${ignored} in ${name} is noticed`, async () => {
    const run = await record(SCENARIOS[name]);
    await assert.rejects(checkServed(run, casesWithout(ignored, run)), complaint);
  });

test("ignoring the sync of a backup's files is noticed", async (t) => {
  const run = await (await startBackups(t))();
  await assert.rejects(checkCopied(run, casesWithout(/everything/, run)), /is lost/);
});
