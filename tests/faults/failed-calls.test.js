// Each write, rename, sync and other change fails in turn, once or from then on. A reply is a true success or a
// clear error, the server recovers or stops with a message, and the folder has all that was acknowledged.
import assert from "node:assert/strict";
import { test } from "node:test";

import { STACKYARD, until } from "../support/process.js";
import { checkCopy, startBackups } from "./backing-up.js";
import { describeCount, describeFault, faultsIn } from "./faults.js";
import { checkFolder, record, setUp, tearDown, withFolder } from "./running.js";
import { randomFor } from "./sampling.js";
import { SCENARIOS } from "./scenarios.js";
import { opened, serve } from "./serving.js";
import { HALF, NOTHING, someChanges } from "./survivors.js";
import { checkEach, sweep } from "./sweeps.js";

const CAUSES = { EIO: /Input\/output error|disk I\/O error/, ENOSPC: /No space left on device|disk is (too )?full|no room/ };

function assertClear(message, { error }) {
  assert.match(message, CAUSES[error]);
}

/** Sends more after the fault, until that is acknowledged or the server has stopped. */
async function goOn(run, { trace, ledger }, fault) {
  const isTaken = async () => {
    const before = ledger.refusals.length;
    await ledger.uploadText(run.server);
    await ledger.push(run.server);
    return ledger.refusals.length === before;
  };
  const hadFailed = trace.hasFailed;
  if ((await isTaken()) || fault.lasts || (!hadFailed && (await isTaken()))) return;
  await until("a server that has not recovered to stop", () => run.outcome);
}

/** Runs a server with the fault, and gives the moment before it was asked to stop. */
async function serveWithFault(scenario, setting, fault) {
  const { root, trace, ledger } = setting;
  const run = await serve(root, trace.environment(fault), STACKYARD);
  try {
    if (run.server) {
      await scenario.act?.(run.server, ledger);
      const isDone = async () => scenario.isDone(run.server);
      if (scenario.isDone) await until("the background work", async () => trace.hasFailed || (await isDone().catch(() => false)));
      await goOn(run, setting, fault);
      // A server that has stopped answers nothing, but none answers wrongly.
      await ledger.check(run.server).catch((error) => assert.ifError(/^ECONN|^EPIPE/.test(error.code) ? null : error));
    }
    return trace.now;
  } finally {
    await run.signal("SIGTERM");
    assertEndedWell(await run.ended, setting, fault);
  }
}

function assertEndedWell({ status, stderr }, { ledger }, fault) {
  assert.doesNotMatch(stderr, /Sanitizer|runtime error:|-CRITICAL/);
  assert.ok(status === 0 || status === 1, stderr);
  if (status) assertClear(stderr.trim().split("\n").at(-1), fault);
  for (const reply of ledger.refusals) {
    if (!reply) assert.equal(status, 1, `a connection broke: ${stderr}`);
    else assert.ok(reply.status >= 500, reply.text);
    if (reply) assertClear(reply.json.error.message, fault);
  }
}

/** A file in incoming/ is given up if its sync fails, and SQLite's own syncs of the data folder are not relied on. */
function assertStoppedAfterSync({ trace, ledger }) {
  const sync = trace.calls.find(({ kind, path, failed }) => kind === "sync" && failed && /\/(originals|files|series|stackyard\.db(-wal)?)$/.test(path));
  const later = ledger.changes.filter(({ sent, acknowledged }) => sent >= sync?.moment && acknowledged);
  assert.deepEqual(later, [], "changes were acknowledged after a failed sync");
}

async function checkPowerLoss({ disk, trace, ledger }, moment, survivors) {
  const tree = disk.after(trace.calls.filter((call) => call.moment <= moment), survivors);
  await withFolder(tree, (root) => checkFolder(root, ledger, moment)).catch((cause) => {
    throw new Error(`after a power loss with ${survivors.name} on the disk, ${cause.message}`, { cause });
  });
}

async function checkFault(scenario, setting, fault) {
  const { root, disk, trace, ledger } = setting;
  const beforeStop = await serveWithFault(scenario, setting, fault);
  disk.assertReplayed(trace.calls);
  await checkPowerLoss(setting, beforeStop, someChanges(randomFor(JSON.stringify(fault))));
  const failedSync = trace.calls.find(({ kind, failed }) => kind === "sync" && failed);
  for (const { acknowledged } of ledger.changes) if (acknowledged > failedSync?.moment) await checkPowerLoss(setting, acknowledged, NOTHING);
  assertStoppedAfterSync(setting);

  // The next server reads from the kernel's cache what a failed sync has kept from the disk.
  const restart = trace.now;
  const server = await opened(root, trace.environment());
  try {
    await ledger.checkStarted(server);
    assert.ok((await ledger.uploadText(server)).id, "the next server takes no upload");
  } finally {
    await server.kill();
  }
  if (!failedSync) return;
  const checkpoint = trace.calls.find(({ kind, path, moment }) => moment > restart && kind === "sync" && path.endsWith(".db"));
  if (checkpoint) await checkPowerLoss(setting, checkpoint.moment - 1, HALF);
  await checkPowerLoss(setting, trace.now, NOTHING);
}

async function checkFaults(scenario, faults) {
  let setting;
  await checkEach(faults, (fault) => describeFault(fault, setting.trace), async (fault) => {
    setting = await setUp(scenario);
    await checkFault(scenario, setting, fault);
    tearDown(setting);
  });
  return describeCount(faults);
}

for (const [name, scenario] of Object.entries(SCENARIOS))
  sweep(`failed calls during ${name}`, async () => checkFaults(scenario, faultsIn(name, (await record(scenario)).trace.calls)));

// These are the syncs that a server could go on from, and lose what it acknowledges next.
test("each failed sync of an upload is followed by no false acknowledgement", async () => {
  const scenario = SCENARIOS["an upload"];
  const { trace, ledger } = await record(scenario);
  const { sent, acknowledged } = ledger.profiles.at(-1);
  const syncs = trace.calls.filter(({ kind }) => kind === "sync");
  const faults = syncs.flatMap(({ moment }, index) => (moment > sent && moment < acknowledged ? { kind: "sync", number: index + 1, error: "EIO" } : []));
  assert.ok(faults.length >= 3);
  await checkFaults(scenario, faults);
});

test("a log that cannot be created is reported with the cause", async () => {
  await checkFaults(SCENARIOS["an upload"], [{ kind: "create", number: 1, error: "ENOSPC", lasts: true }]);
});

sweep("failed calls while a backup is written", async (t) => {
  const backUp = await startBackups(t);
  const faults = faultsIn("backup", (await backUp()).trace.calls);
  let run;
  await checkEach(faults, (fault) => describeFault(fault, run.trace), async (fault) => {
    run = await backUp(fault);
    const { status, stderr } = run.outcome;
    assert.ok(status === 0 || status === 1, stderr);
    if (status) assertClear(stderr, fault);
    await withFolder(run.disk.after(run.trace.calls, NOTHING), (root) => checkCopy(root, run.ledger, !status));
    await checkCopy(run.root, run.ledger, !status);
    tearDown(run);
  });
  return describeCount(faults);
});
