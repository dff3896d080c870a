import assert from "node:assert/strict";
import { test } from "node:test";

import { startServer } from "../support/server.js";

const totals = (rows) => rows.map(({ name, total }) => `${name} ${total}`);

test("a function, and each of its neighbours, counts a stack once however it recurses", async (t) => {
  const server = await startServer(t);
  await server.upload("main;f;f;f;g 1\nmain;f;g;f;g 2\nother;f 4\nf 8\nmain;g 16\n");
  const { self, total, callers, callees, lines } = await server.api("function", { name: "f" });
  assert.deepEqual([self, total, lines], [12, 15, []]);
  assert.deepEqual(totals(callers), ["other 4", "main 3", "g 2", "f 1"]);
  assert.deepEqual(totals(callees), ["g 3", "f 1"]);
  const folded = await server.api("function", { name: "f", recursion: "fold", hide: "^g$" });
  assert.deepEqual([folded.self, totals(folded.callers), folded.callees], [15, ["other 4", "main 3"], []]);
});

test("the name is literal and whole, and an absent function weighs nothing", async (t) => {
  const server = await startServer(t);
  await server.upload("main;a<b>::operator+ 3\n");
  assert.equal((await server.api("function", { name: "a<b>::operator+" })).self, 3);
  const { self, total, callers, weight } = await server.api("function", { name: "a.*" });
  assert.deepEqual([self, total, callers, weight], [0, 0, [], 3]);
});
