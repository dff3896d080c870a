import assert from "node:assert/strict";
import { test } from "node:test";

import { assertRefused, startServer } from "../support/server.js";

test("an expression that explodes is refused by name, and the server goes on", async (t) => {
  const server = await startServer(t);
  const text = `${"a".repeat(60)}!${"é".repeat(30)}`;
  await server.upload(`${text} 1\n`, { label: text });
  for (const query of [{ focus: "(a+)+$" }, { ignore: "(a+)+$" }, { hide: "(a+)+$" }, { match: "label=~(a+)+" }])
    for (const format of ["folded", "perf-script"])
      assertRefused(await server.get("export", { ...query, format }), 422, new RegExp(`^${Object.keys(query)[0]}: .*too costly`));
  assert.equal((await server.api("top", { focus: "a+!" })).weight, 1);
});

test("on the longest names, usual expressions pass and one that is dear at every letter does not", async (t) => {
  const server = await startServer(t);
  await server.upload(`${"std::vector<int, alloc>".repeat(170)} 1\n`);
  for (const ignore of [".*std::.*push", "std::.*push", ".*push.*|.*pop.*", "\\w+::push"])
    assert.equal((await server.api("top", { ignore })).weight, 1, ignore);
  assertRefused(await server.get("top", { focus: ".{0,900}.{0,900}\\d" }), 422, /^focus: .*too costly/);
});

test("a query that would take many minutes ends at --query-time", async (t) => {
  const server = await startServer(t, { args: ["--query-time", "1s"] });
  await server.upload(Array.from({ length: 20000 }, (_, i) => `${"a".repeat(200)}${i} 1\n`).join(""));
  const reply = await server.get("top", { focus: ".+.+[#%]" });
  assertRefused(reply, 422, /--query-time/);
  assert.equal(reply.json.error.code, "too-costly");
});
