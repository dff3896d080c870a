// How `stackyard record` reads the options that it passes on to perf.
import assert from "node:assert/strict";
import { test } from "node:test";

import { client, NO_SERVER } from "../support/client.js";

test("--timestamp is an option of its own, not a short --timestamp-filename", async () => {
  const record = (option) => client(NO_SERVER, ["record", option, "-o", "kept.data", "--", "no-such-program"]);
  assert.match((await record("--timestamp")).stderr, /cannot run no-such-program/);
  assert.match((await record("--timestamp-file")).stderr, /perf would add a time/);
});
