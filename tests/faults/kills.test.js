// SIGKILL at random moments, amid uploads, pushes, deletions and queries. STACKYARD_TEST_KILLS says how often.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { BULKY } from "../support/folder.js";
import { STACKYARD, temporaryFolder, until } from "../support/process.js";
import { DAY, range, T0 } from "../support/series.js";
import { buildApp, NAMED } from "../support/symbols.js";
import { Ledger } from "./ledger.js";
import { randomFor } from "./sampling.js";
import { opened } from "./serving.js";

const KILLS = Number(process.env.STACKYARD_TEST_KILLS ?? 2);

/** Each check reads the whole archive, so that must not grow for ever. */
const KILLS_PER_FOLDER = 20;

/** Its program is on this host, so an upload may store a symbol file and a deletion remove it. */
const app = await buildApp();

/** Each is repeated by a sender of its own. */
function loads(server, ledger, random) {
  const removeOne = async () => {
    const stored = ledger.profiles.filter(({ id, removal }) => id && !removal);
    if (stored.length) await ledger.remove(server, stored[Math.floor(random() * stored.length)]);
  };
  const query = async (route, parameters) => {
    const reply = await server.get(route, parameters).catch(() => null);
    if (reply?.status !== 200 && reply?.status !== 404) ledger.refusals.push(reply);
  };
  return [
    () => ledger.upload(server, BULKY, { "app;main;work": 4000 }),
    () => ledger.upload(server, app.recording, NAMED).then(removeOne),
    () => ledger.uploadText(server).then(removeOne),
    () => ledger.push(server),
    () => ledger.push(server),
    () => query("top", range(T0, T0 + DAY)).then(() => query("flame", { profile: ledger.profiles.findLast(({ id }) => id)?.id ?? "none" })),
  ];
}

async function killUnderLoad(server, ledger, random) {
  const wanted = ledger.demandsAt(Infinity) + 1 + Math.floor(30 * random());
  ledger.refusals = [];
  const senders = loads(server, ledger, random).map(async (load) => {
    while (!ledger.refusals.length) await load();
  });
  await until("acknowledgements", () => ledger.refusals.length || ledger.demandsAt(Infinity) >= wanted);
  await sleep(20 * random());
  const { signal, stderr } = await server.kill();
  await Promise.all(senders);
  assert.equal(signal, "SIGKILL", stderr);
  assert.doesNotMatch(stderr, /Sanitizer|runtime error:|-CRITICAL/);
  assert.deepEqual(ledger.refusals.filter(Boolean).map(({ text }) => text), []);
}

for (let first = 1; first <= KILLS; first += KILLS_PER_FOLDER) {
  const last = Math.min(first + KILLS_PER_FOLDER - 1, KILLS);
  test(`kills ${first} to ${last} under mixed load lose nothing that was acknowledged`, async (t) => {
    const [root, ledger, random] = [temporaryFolder(), new Ledger(), randomFor(`kill ${first}`)];
    let server = await opened(root, {}, STACKYARD);
    t.after(() => server.kill());
    for (let kill = first; kill <= last; kill++) {
      await killUnderLoad(server, ledger, random);
      server = await opened(root, {}, STACKYARD);
      await ledger.checkStarted(server);
    }
    await server.stop();
    rmSync(root, { recursive: true });
    t.diagnostic(`${ledger.demandsAt(Infinity)} of ${ledger.changes.length} changes were acknowledged`);
  });
}
