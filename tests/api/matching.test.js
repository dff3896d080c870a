// Selecting profiles by label, time and text.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { startServer } from "../support/server.js";

const DAY = 86400;
const now = Math.floor(Date.now() / 1000);
let server;
before(async () => {
  server = await startServer(null);
  await server.upload("f 1\n", { _name: "a", _time: 1700000000, service: "api", env: "prod" });
  await server.upload("f 2\n", { _name: "b", _time: now - 10 * DAY, service: "api-v2", env: "test" });
  await server.upload("f 4\n", { _name: "c", _time: now - 3 * DAY, service: "web", odd: `100% "x=y'_` });
  await server.upload("f 8\n", { _name: "d", _time: now - 3 * DAY, service: "api" });
});
after(() => server.stop());

const namesOf = ({ profiles }) => profiles.map(({ name }) => name).join("");
const WEIGHTS = { a: 1, b: 2, c: 4, d: 8 };

for (const [selection, names] of [
  [{ match: "service=api" }, "da"],
  [{ match: "service!=api" }, "cb"],
  [{ match: "service=~api.*" }, "dba"],
  [{ match: "service=~api|we" }, "da"],
  [{ match: "service=~\\Qapi" }, "da"],
  [{ match: "service!~api.*" }, "c"],
  [{ match: ["service=api", "env=prod"] }, "a"],
  [{ match: "env=" }, "dc"],
  [{ match: "env!=prod" }, "dcb"],
  [{ match: "env=~prod|" }, "dca"],
  [{ match: `odd=100% "x=y'_` }, "c"],
  [{ match: "service=none" }, ""],
  [{ from: "now-7d" }, "dc"],
  [{ from: "now-2w", to: "now-96h" }, "b"],
  [{ from: 1700000000, to: "2023-11-15T00:13:20+02:00" }, "a"],
  [{ to: 1699999999 }, ""],
  [{ match: "service=api", from: "now-7d", to: "now" }, "d"],
])
  test(`${JSON.stringify(selection)} selects "${names}" on every route`, async () => {
    assert.equal(namesOf(await server.api("profiles", selection)), names);
    const weight = [...names].reduce((sum, name) => sum + WEIGHTS[name], 0);
    for (const route of ["top", "flame", "timeline"]) assert.equal((await server.api(route, selection)).weight, weight);
    assert.equal((await server.api("function", { name: "f", ...selection })).self, weight);
    assert.equal(await server.api("export", selection), weight ? `f ${weight}\n` : "");
    assert.equal((await server.api("trend", { name: "f", ...selection })).points.length, names.length);
    assert.equal((await server.api("search", { q: "f", ...selection })).rows[0]?.profiles ?? 0, names.length);
  });

test("ids and labels must both hold", async () => {
  const profile = (await server.api("profiles", { from: "now-7d" })).profiles.map(({ id }) => id);
  assert.equal(namesOf(await server.api("profiles", { profile, match: "service=api" })), "d");
});

test("pages keep the selection, also between profiles of the same second", async () => {
  for (const [selection, expected] of [[{}, "d c b a"], [{ match: "service=~api.*" }, "d b a"], [{ q: "env=" }, "b a"]]) {
    const pages = [await server.api("profiles", { ...selection, limit: 1 })];
    while (pages.at(-1).next) pages.push(await server.api("profiles", { ...selection, limit: 1, cursor: pages.at(-1).next }));
    assert.equal(pages.map(namesOf).join(" "), expected);
  }
});

test("labels lists the selection's values, sorted and each once", async () => {
  const { labels } = await server.api("labels", { match: "service!=web" });
  assert.deepEqual(labels, { env: ["prod", "test"], service: ["api", "api-v2"] });
  assert.deepEqual(await server.api("labels", { match: "service=none" }), { labels: {}, events: [] });
});

test("q finds literal text, in any case, in the name, command, labels and note", async (t) => {
  const own = await startServer(t);
  await own.upload("f 1\n", { _name: "Nightly" });
  await own.upload(recordingOf({ f: 1 }, { command: ["perf", "record", "./shop"] }), { _name: "C" });
  await own.upload("f 1\n", { _name: "L", load: "90%" });
  const { id } = await own.upload("f 1\n", { _name: "N" });
  await own.request("PATCH", `/api/v1/profiles/${id}`, { body: '{"note": "after the outage"}' });
  for (const [q, names] of [["nIGHT", "Nightly"], ["./shop", "C"], ["%", "L"], ["outage", "N"], ["_", ""], ["", "NLCNightly"]])
    assert.equal(namesOf(await own.api("profiles", { q })), names, q);
});
