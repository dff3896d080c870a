// Runs a scenario under the shim, and opens the folders that it may leave.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";

import { until } from "../support/process.js";
import { Disk } from "./disk.js";
import { Ledger } from "./ledger.js";
import { opened } from "./serving.js";
import { EVERYTHING } from "./survivors.js";
import { newRoot, Trace, withoutSyncs } from "./trace.js";

const prepared = new Map();

async function prepare(scenario) {
  const [root, ledger] = [newRoot(), new Ledger()];
  await scenario.prepare?.(root, ledger);
  assert.deepEqual(ledger.refusals, []);
  return { tree: new Disk(root).after([], EVERYTHING), ledger };
}

/** A new disk as the scenario begins: `{root, disk, trace, ledger}`. */
export async function setUp(scenario) {
  if (!prepared.has(scenario)) prepared.set(scenario, await prepare(scenario));
  const { tree, ledger } = prepared.get(scenario);
  const root = newRoot();
  tree.writeTo(root);
  const trace = new Trace(root);
  return { root, disk: new Disk(root), trace, ledger: ledger.copyFor(trace) };
}

export function tearDown({ root, trace }) {
  for (const path of [root, trace.path]) rmSync(path, { recursive: true });
}

export const describeCall = ({ kind, path, target }) => `${kind} ${path} ${target}`;

/** Runs the scenario without a fault, from the server's start to its stop. */
export async function record(scenario) {
  const run = await setUp(scenario);
  const server = await opened(run.root, run.trace.environment());
  await scenario.act?.(server, run.ledger);
  if (scenario.isDone) await until("the background work", () => scenario.isDone(server));
  await server.stop();
  assert.deepEqual(run.ledger.refusals, []);
  run.disk.assertReplayed(run.trace.calls);
  for (const call of scenario.shows) assert.ok(run.trace.calls.map(describeCall).some((text) => call.test(text)), `no call is ${call}`);
  return run;
}

/** Gives `use` a real folder with the contents of `tree`. */
export async function withFolder(tree, use) {
  const root = newRoot();
  tree.writeTo(root);
  await use(root);
  rmSync(root, { recursive: true });
}

/** The server must open `root`, and have what `ledger` demands at `moment`. */
export async function checkFolder(root, ledger, moment) {
  const server = await opened(root, withoutSyncs(root));
  await ledger.checkStarted(server, moment).finally(() => server.kill());
}
