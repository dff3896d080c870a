// One function under several recorded names: `trend`, `search`, `function` and the filters.
import assert from "node:assert/strict";
import { test } from "node:test";

import { sql } from "../support/folder.js";
import { startServer } from "../support/server.js";

const BUILDS = [
  "main;parse.isra.0 10\nmain;lex 1\n",
  "main;parse.constprop.0 20\nmain;lex 2\n",
  "main;parse 25\nmain;parse;parse.cold 5\nmain;lex 28\n",
];

async function uploadBuilds(server) {
  const profiles = [];
  for (const [index, stacks] of BUILDS.entries()) profiles.push(await server.upload(stacks, { _time: 100 + index }));
  return profiles;
}

const trend = async (server, name) => (await server.api("trend", { name })).points.map(({ self, total }) => `${self}/${total}`);
const search = async (server, q, more) => (await server.api("search", { q, ...more })).rows;

test("a trend takes a family for all its names, counts a stack once, and takes a recorded name for itself", async (t) => {
  const server = await startServer(t);
  const profiles = await uploadBuilds(server);
  assert.deepEqual(await trend(server, "parse"), ["10/10", "20/20", "30/30"]);
  assert.deepEqual(await trend(server, "parse.isra.0"), ["10/10", "0/0", "0/0"]);
  assert.deepEqual(await trend(server, "parse.cold"), ["0/0", "0/0", "5/5"]);
  assert.equal((await server.api("trend", { name: "parse.cold" })).family, "parse");
  assert.deepEqual(profiles.map(({ hottest }) => hottest), ["parse.isra.0", "parse.constprop.0", "lex"]);
  assert.equal(await sql(server.data, "SELECT sum(length(packed)) / 3 FROM function_totals"), "12"); // each number here takes a byte
});

test("each function is found where a profile's totals take several rows", async (t) => {
  const server = await startServer(t);
  const weights = Array.from({ length: 150 }, (_, i) => 2 ** 40 + i);
  const lines = weights.map((weight, i) => `main;f${i}_ ${weight}\n`);
  for (const some of [lines, lines.filter((_, i) => i % 2), lines]) await server.upload(some.join(""));
  assert.ok(Number(await sql(server.data, "SELECT count(*) FROM function_totals")) > 3);
  for (const [i, weight] of weights.entries()) {
    const both = `${weight}/${weight}`;
    assert.deepEqual(await trend(server, `f${i}_`), [both, i % 2 ? both : "0/0", both]);
    assert.deepEqual(await search(server, `f${i}_`), [{ name: `f${i}_`, profiles: 2 + (i % 2) }]);
  }
  assert.equal((await search(server, "_", { limit: 200 })).filter(({ profiles }) => profiles === 3).length, 75);
});

test("a search gives one row for a family, by its own name or by a recorded one", async (t) => {
  const server = await startServer(t);
  const [first, second] = await uploadBuilds(server);
  const parse = { name: "parse", profiles: 3, recorded_count: 3 };
  assert.deepEqual(await search(server, "pars"), [{ ...parse, recorded_names: ["parse.isra.0", "parse.constprop.0", "parse.cold"] }]);
  assert.deepEqual(await search(server, "cold"), [{ ...parse, recorded_names: ["parse.cold", "parse.isra.0", "parse.constprop.0"] }]);
  assert.deepEqual(await search(server, "lex"), [{ name: "lex", profiles: 3 }]);
  assert.deepEqual(await search(server, "isra", { profile: second.id }), []);
  assert.deepEqual(await search(server, "parse", { profile: first.id }), [{ name: "parse", profiles: 1, recorded_names: ["parse.isra.0"], recorded_count: 1 }]);

  await server.upload(Array.from({ length: 200 }, (_, size) => `main;Array<int, ${size}>::fill 1\n`).join(""));
  const { matches, rows: [fill] } = await server.api("search", { q: "Array::f" });
  assert.deepEqual([matches, fill.name, fill.profiles, fill.recorded_count, fill.recorded_names.length], [1, "Array::fill", 1, 200, 10]);
});

test("`function`, the filters and a flame graph's search take a family", async (t) => {
  const server = await startServer(t);
  await uploadBuilds(server);
  const figures = async (name) => {
    const { self, total, recorded_names } = await server.api("function", { name });
    return [self, total, recorded_names];
  };
  assert.deepEqual(await figures("parse"), [60, 60, ["parse", "parse.constprop.0", "parse.isra.0", "parse.cold"]]);
  assert.deepEqual(await figures("parse.isra.0"), [10, 10, ["parse.isra.0"]]);

  const weight = async (query) => (await server.api("top", query)).weight;
  assert.equal(await weight({ focus: "^parse$" }), 60);
  assert.equal(await weight({ focus: "^parse\\.cold$" }), 5);
  assert.equal(await weight({ ignore: "^parse$" }), 31);
  assert.deepEqual(await server.stacks({ hide: "^parse$" }), { main: 60, "main;lex": 31 });

  const { id } = await server.upload("main;Array<int>::fill 3\nmain 1\n");
  const { matches, nodes } = await server.api("flame", { profile: id, search: "array::fill" });
  assert.deepEqual([matches, nodes.matched[0]], [1, 3]);
});

test("totals of other family rules are left out, and the next start computes them from the stacks", async (t) => {
  const before = await startServer(t);
  const [, , damaged] = await uploadBuilds(before);
  await before.upload("main;parse.part.1 40\n", { _time: 200 });
  await before.stop();
  await sql(before.data, `DELETE FROM totals_versions WHERE profile = 1;
    UPDATE totals_versions SET version = version + 1 WHERE profile IN (2, 3);
    UPDATE function_totals SET packed = (SELECT packed FROM function_totals WHERE profile = 3) WHERE profile <= 2;
    UPDATE functions SET family = (SELECT key FROM functions WHERE name = 'main') WHERE name = 'lex';
    UPDATE stacks SET packed = substr(packed, 1, 1) WHERE profile = 3`);

  const server = await startServer(t, { data: before.data });
  assert.deepEqual(await trend(server, "parse"), ["10/10", "20/20", "40/40"]);
  assert.deepEqual(await search(server, "lex"), [{ name: "lex", profiles: 2 }]);
  assert.equal((await server.api("trend", { name: "parse" })).skipped, 1);
  assert.match(server.log, new RegExp(`leave out /p/${damaged.id}`));
});
