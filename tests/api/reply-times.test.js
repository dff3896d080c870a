import assert from "node:assert/strict";
import { test } from "node:test";

import { startServer } from "../support/server.js";

test("a time in a reply has a four-digit year, or is null", async (t) => {
  const server = await startServer(t);
  const shown = {
    0: "1970-01-01T00:00:00Z",
    "1969-12-31T23:59:59Z": "1969-12-31T23:59:59Z",
    "0999-03-01T00:00:00Z": "0999-03-01T00:00:00Z",
    "9999-12-31T23:59:59Z": "9999-12-31T23:59:59Z",
    "9999-12-31T23:59:59-12:00": null,
  };
  for (const [_time, expected] of Object.entries(shown)) {
    assert.equal((await server.upload("main;work 1\n", { _time })).time, expected, _time);
  }
});
