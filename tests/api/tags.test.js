// Tags: filtering, grouping, listing and exporting by pprof's sample labels.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { client, NO_SERVER } from "../support/client.js";
import { parseCsv, parsePprof } from "../support/exports.js";
import { pprofOf } from "../support/pprof-writer.js";
import { temporaryFolder } from "../support/process.js";
import { assertRefused, parseFolded, startServer } from "../support/server.js";

/** Each weight is a bit, so a sum tells which samples passed. */
const SHOP = pprofOf([
  ["main;pay", 1, { route: "/pay", tenant: "acme" }],
  ["main;pay", 2, { route: "/pay", tenant: "globex" }],
  ["main;home", 4, { route: "/home", "span id": "a=b" }],
  ["main;gc", 8],
  ["main;batch", 16, { tenant: ["globex", "acme", "globex"] }],
  ["main;gc", 32, { route: "" }],
]);

async function serveShop(t) {
  const server = await startServer(t);
  await server.upload(SHOP);
  return server;
}

const rowsOf = async (server, parameters) =>
  (await server.api("top", parameters)).rows.map(({ name, self, total }) => [name, self, total]);

test("tag takes the operators of match, and a missing tag is empty", async (t) => {
  const server = await serveShop(t);
  for (const [tag, weight] of [
    ["route=/pay", 3], ["route!=/pay", 60], ["route=~/.*e", 4], ["route=~pay", 0], ["route!~/.*", 56],
    ["route=", 56], ["route!=", 7], ["route=~|/home", 60], ["route = /pay ", 3], ["span id=a=b", 4],
    ["tenant=acme", 17], ["tenant!=acme", 46], ["tenant!~g.*", 45], ["tenant=", 44], ["unknown=x", 0],
    [["tenant=acme", "tenant=globex"], 16], [["route=/pay", "tenant!=acme"], 2], [["tenant=~a.*", "tenant!~g.*"], 1],
  ])
    assert.equal((await server.api("top", { tag })).weight, weight, String(tag));
});

test("every query and export takes the filter", async (t) => {
  const server = await serveShop(t);
  const tag = "tenant=acme";
  for (const route of ["flame", "timeline", "tags"]) assert.equal((await server.api(route, { tag })).weight, 17, route);
  assert.equal((await server.api("function", { tag, name: "pay" })).total, 1);
  assert.deepEqual(await server.stacks({ tag, value: "weight" }), { "main;pay": 1, "main;batch": 16 });
  for (const format of ["speedscope", "perf-script", "svg", "text", "csv"]) {
    const { text } = await server.get("export", { tag, format });
    assert.ok(text.includes("batch") && !text.includes("home"), format);
  }
});

test("a bad filter or grouping is refused with its cause", async (t) => {
  const server = await serveShop(t);
  for (const tag of ["route", "=x", " =x", "route!"]) assertRefused(await server.get("top", { tag }), 400, /tag: .* is not KEY=VALUE/);
  assertRefused(await server.get("top", { tag: "route=~(" }), 400, /^tag: /);
  assertRefused(await server.get("top", { tag: Array(33).fill("a=b") }), 400, /tag: give it at most 32 times/);
  assertRefused(await server.get("top", { by: "tag:" }), 400, /tag:KEY, label:KEY/);
  assertRefused(await server.get("trend", { tag: "a=b" }), 400, /tag/);
  await server.upload(pprofOf([["main", 1, { id: `${"a".repeat(60)}!b` }]]));
  assert.match((await server.get("top", { tag: "id=~(a+)+b" })).text, /tag: the regular expression is too costly/);
});

test("rows by tag add up, and each total is what its filter keeps", async (t) => {
  const server = await serveShop(t);
  assert.deepEqual(await rowsOf(server, { by: "tag:route" }), [["", 56, 56], ["/home", 4, 4], ["/pay", 3, 3]]);
  assert.deepEqual(await rowsOf(server, { by: "tag:tenant" }), [["", 44, 44], ["acme", 17, 17], ["globex", 2, 18]]);
  assert.deepEqual(await rowsOf(server, { by: "tag:tenant", tag: "route=/pay" }), [["globex", 2, 2], ["acme", 1, 1]]);
  assert.match((await server.get("top", { by: "tag:route", format: "text" })).text, / \[none\]\n/);
  const csv = parseCsv((await server.get("top", { by: "tag:route", format: "csv" })).text);
  assert.deepEqual(csv.slice(1, 3), [["", "3", "56", "56"], ["/home", "1", "4", "4"]]);
});

test("tags and labels group several profiles by their text", async (t) => {
  const server = await startServer(t);
  await server.upload(SHOP, { version: "1" });
  await server.upload(pprofOf([["other", 100, { zone: "b", route: "/home" }]]), { version: "1" });
  await server.upload(pprofOf([["other", 200, { route: "/pay" }]]), { version: "2" });
  await server.upload(pprofOf({ other: 400 }));
  assert.deepEqual(await rowsOf(server, { by: "tag:route" }), [["", 456, 456], ["/pay", 203, 203], ["/home", 104, 104]]);
  assert.deepEqual(await rowsOf(server, { by: "label:version" }), [["", 400, 400], ["2", 200, 200], ["1", 163, 163]]);
  assert.deepEqual(await rowsOf(server, { by: "label:version", tag: "route=/home" }), [["1", 104, 104]]);
});

test("the tags route lists keys and values, heaviest first", async (t) => {
  const server = await serveShop(t);
  await server.upload(pprofOf([["other", 64, { route: "/pay" }]]));
  const value = (value, samples, weight) => ({ value, samples, weight });
  assert.deepEqual((await server.api("tags")).tags, [
    { key: "route", samples: 4, weight: 71, value_count: 2, values: [value("/pay", 3, 67), value("/home", 1, 4)] },
    { key: "tenant", samples: 3, weight: 19, value_count: 2, values: [value("globex", 2, 18), value("acme", 2, 17)] },
    { key: "span id", samples: 1, weight: 4, value_count: 1, values: [value("a=b", 1, 4)] },
  ]);
  const { key_count, tags } = await server.api("tags", { limit: 1 });
  assert.deepEqual([key_count, tags.length, tags[0].value_count, tags[0].values.length], [3, 1, 2, 1]);
  assert.deepEqual((await server.api("tags", { focus: "gc" })).tags, []);
});

test("numeric labels make no tags, however many values they have", async (t) => {
  const server = await startServer(t);
  await server.upload(pprofOf(Array.from({ length: 50 }, (_, i) => ["main", 2, { bytes: 16 * (i + 1), route: "/" }])));
  const { samples } = parsePprof((await server.get("export", { format: "pprof" })).bytes);
  assert.deepEqual(samples.map(({ values, labels }) => [values.at(-1), labels]), [[100, { route: "/" }]]);
});

test("a pprof export keeps the tags of merged profiles, beside thread names", async (t) => {
  const server = await serveShop(t);
  await server.upload(pprofOf([["main;pay", 64, { tenant: "acme", route: "/pay" }], ["main;pay", 128, { comm: "pool", route: "/pay" }]]));
  const { samples } = parsePprof((await server.get("export", { format: "pprof", focus: "pay" })).bytes);
  assert.deepEqual(Object.fromEntries(samples.map(({ values, labels }) => [values.at(-1), labels])), {
    2: { route: "/pay", tenant: "globex" }, 65: { route: "/pay", tenant: "acme" }, 128: { comm: "pool", route: "/pay" },
  });
  const [tags, stacks] = [(await server.api("tags")).tags, await server.stacks()];
  const { id: profile } = await server.upload((await server.get("export", { format: "pprof" })).bytes);
  assert.deepEqual([(await server.api("tags", { profile })).tags, await server.stacks({ profile })], [tags, stacks]);
});

test("a comparison filters both sides unless the baseline has its own, and its link keeps that", async (t) => {
  const server = await startServer(t);
  for (const [build, pay] of [["old", 1000], ["new", 2000]])
    for (const wobble of [0, 1, 2])
      await server.upload(pprofOf([["work", pay + wobble, { route: "/pay" }], ["work", 500 + wobble, { route: "/home" }]], { event: "samples", unit: "count" }), { build });
  const sides = { "base.match": "build=old", match: "build=new" };
  const means = ({ total }) => [total.before, total.after];
  assert.deepEqual(means(await server.api("diff", { ...sides, tag: "route=/pay" })), [1001, 2001]);
  const diff = await server.api("diff", { ...sides, tag: "route=/pay", "base.tag": "route=/home" });
  assert.deepEqual(means(diff), [501, 2001]);
  assert.deepEqual(means(await server.api("diff", linkParameters(diff.url))), [501, 2001]);
  assert.equal((await server.api("flame", { ...sides, "base.tag": "route=/home" })).base.weight, 1503);

  const gate = (...more) => client(server.url, ["diff", "--base", "build=old", "--candidate", "build=new", "--fail-over", "5", ...more]);
  assert.equal((await gate("--tag", "route=/pay")).status, 3);
  assert.equal((await gate("--tag", "route=/home")).status, 0);
  assert.equal((await gate("--tag", "route=/home", "--base-tag", "route=/pay")).status, 0);
  assert.equal((await gate("--tag", "route=/pay", "--base-tag", "route=~/.*")).status, 3);
  const mistyped = await gate("--tag", "route=/pya");
  assert.deepEqual([mistyped.status, /a side has no samples with those tags/.test(mistyped.stderr)], [1, true]);
  const recording = await client(NO_SERVER, ["diff", "--base-command", "true", "--candidate-command", "true", "--tag", "a=b"]);
  assert.deepEqual([recording.status, /--tag is for stored runs/.test(recording.stderr)], [2, true]);
});

function linkParameters(url) {
  const { searchParams } = new URL(url);
  return Object.fromEntries([...searchParams.keys()].map((key) => [key, searchParams.getAll(key)]));
}

test("convert filters by tag", async () => {
  const path = join(temporaryFolder(), "shop.pb");
  writeFileSync(path, SHOP);
  const { stdout } = await client(NO_SERVER, ["convert", path, "--tag", "route=~/.*", "--tag", "tenant!=acme"]);
  assert.deepEqual(parseFolded(stdout), { "main;pay": 2, "main;home": 4 });
  const bad = await client(NO_SERVER, ["convert", path, "--tag", "route"]);
  assert.deepEqual([bad.status, /--tag: "route" is not KEY=VALUE/.test(bad.stderr)], [2, true]);
});
