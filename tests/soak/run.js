// A server under steady mixed load, for long: nothing may fail, be lost or grow. Usage: [MINUTES=60] node run.js
import assert from "node:assert/strict";

import { startTeamServer } from "../support/server.js";
import { buildApp } from "../support/symbols.js";
import { forkServerOf } from "../support/uploads.js";
import { startRecording } from "./agent.js";
import { Pace } from "./pace.js";
import { Pods, SERIES_OPTIONS } from "./pods.js";
import { Resources } from "./resources.js";
import { runSeriesQueries } from "./series-queries.js";
import { watchUpkeep } from "./upkeep.js";
import { retentionOptions, Uploads } from "./uploads.js";

const MINUTES = Number(process.env.MINUTES ?? 60);
assert.ok(MINUTES >= 1 && MINUTES <= 20 * 60, "MINUTES must be from 1 to 1200");
/** In a shorter run, caches are still filling and some jobs are not yet due. */
const JUDGED_MINUTES = 30;
const RETAINED_SECONDS = MINUTES < JUDGED_MINUTES ? 60 : 300;

const cleanUps = [];
const t = { after: (cleanUp) => cleanUps.unshift(cleanUp) };

try {
  const app = await buildApp();
  const server = await startTeamServer(t, { args: [...retentionOptions(RETAINED_SECONDS), ...SERIES_OPTIONS] });
  const pushToken = await server.tokenFor("push");
  server.token = await server.tokenFor("write");

  const pace = new Pace(60 * MINUTES);
  const uploads = new Uploads(server, pace, app, RETAINED_SECONDS);
  const pods = new Pods(server, pace, pushToken);
  const agent = await startRecording(t, server, pace, pushToken);
  runSeriesQueries(server, pace);
  const checkUpkeep = watchUpkeep(server, pace);
  const resources = new Resources(pace, { server: server.pid, "fork server": forkServerOf(server), agent: agent.pid });
  await pace.done();

  for (const load of [uploads, agent, pods]) await pace.attempt(() => load.check());
  if (MINUTES >= JUDGED_MINUTES) {
    await pace.attempt(checkUpkeep);
    await pace.attempt(() => assert.deepEqual(resources.growing, [], "these are still growing"));
  } else console.log(`\nGrowth and background jobs are judged only in a run of ${JUDGED_MINUTES} minutes or more.`);

  const counts = Object.entries(pace.counts).sort().map(([what, count]) => `| ${what} | ${count.toLocaleString("en")} |`);
  console.log(["", resources.table, "", "| What | Count |", "|---|--:|", ...counts, `| failures | ${pace.failures.length} |`].join("\n"));
  process.exitCode = pace.failures.length ? 1 : 0;
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
