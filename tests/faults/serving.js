// A server on a disk's data folder, which may fail to start or stop by itself.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Agent } from "node:http";
import { join } from "node:path";

import { PLAIN_STACKYARD, start } from "../support/process.js";
import { Server } from "../support/server.js";

/** Neither level exists on a new disk. */
export const DATA = "srv/data";

/** Gives the `server`, unless it ends before it listens. `ended` settles when it has, and `outcome` is set then. */
export async function serve(root, moreEnv, program = PLAIN_STACKYARD) {
  const data = join(root, DATA);
  const serving = start(program, ["serve", "--listen", "127.0.0.1:0", "--data", data, "--team", "--host-symbols", "yes"], { moreEnv });
  const run = { signal: (name) => serving.child.kill(name) && run.ended };
  run.ended = serving.done.then((outcome) => {
    run.outcome = outcome;
    return outcome;
  });
  const listening = new Promise((resolve) => serving.child.stdout.on("data", () => serving.output.stdout.includes("\n") && resolve()));
  await Promise.race([listening, run.ended]);
  const url = /^stackyard listening on (\S+)\n/.exec(serving.output.stdout)?.[1];
  if (!url) return run;
  run.server = new Server(serving, url, data);
  run.server.token = readFileSync(join(data, "admin-token"), "utf8").trim();
  return run;
}

/** The same for one that must start. */
export async function opened(root, moreEnv, program) {
  const { server, outcome } = await serve(root, moreEnv, program);
  assert.ok(server, `the folder does not open: ${outcome?.stderr}`);
  server.agent = new Agent({ keepAlive: true });
  return server;
}
