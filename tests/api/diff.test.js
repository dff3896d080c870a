// The comparison of runs, as JSON.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { assertRefused, startServer } from "../support/server.js";

const WOBBLE = [0, 100, -100, 50, -50];
let server;

/** A run for each wobble, with `{function: samples}`. */
async function uploadBuild(build, functions, { wobble = WOBBLE, ...labels } = {}) {
  for (const [run, offset] of wobble.entries()) {
    const lines = Object.entries(functions).map(([name, samples]) => `main;${name} ${samples + offset}\n`);
    await server.upload(lines.join(""), { build, run, ...labels });
  }
}

before(async () => {
  server = await startServer(null);
  await uploadBuild("old", { "encode.isra.0": 10000, "parse<int>": 30000, log: 10000 }, { requests: 10, host: "a" });
  await uploadBuild("new", { encode: 8000, "encode.cold": 4000, "parse<long>": 30000, log: 9000 }, { host: "a" });
  await uploadBuild("twice", { encode: 20000, parse: 60000, log: 20000 }, { requests: 20, host: "b" });
});
after(() => server.stop());

const against = (build, more) => ({ "base.match": "build=old", match: `build=${build}`, ...more });
const verdicts = ({ rows }) => rows.map(({ name, verdict }) => `${name} ${verdict}`);

test("functions match across builds, and changes come first", async () => {
  const reply = await server.api("diff", against("new"));
  assert.deepEqual(verdicts(reply), ["encode increase", "log decrease", "parse noise"]);
  assert.deepEqual([reply.base_runs, reply.runs, reply.functions, reply.notes], [5, 5, 3, []]);
  const [encode] = reply.rows;
  assert.deepEqual([encode.before, encode.after, reply.total.before, reply.total.after], [10000, 12000, 50000, 51000]);
  assert.ok(encode.low > 1500 && encode.low < 2000 && encode.high > 2000 && encode.high < 2500);
  const last = await server.api(`profiles/${reply.candidate_profiles[0]}`);
  assert.equal(encode.values[0], 12000 + 2 * WOBBLE[last.labels.run]);
  const limited = await server.api("diff", against("new", { limit: 1 }));
  assert.deepEqual([limited.rows, limited.functions], [[encode], 3]);
});

test("twice the work is no change as a share, or for each request", async () => {
  const absolute = await server.api("diff", against("twice"));
  assert.deepEqual([...absolute.rows, absolute.common, absolute.total].map(({ verdict }) => verdict), ["noise", "noise", "noise", "increase", "increase"]);
  assert.match(absolute.notes.join(), /Everything grew alike .*measure=share/);
  assert.match(absolute.notes.join(), /differ in their host/);
  for (const [measure, parse, total] of [["share", 0.6, 1], ["per:requests", 3000, 5000]]) {
    const reply = await server.api("diff", against("twice", { measure }));
    assert.deepEqual([...reply.rows, reply.total].map(({ verdict }) => verdict), Array(4).fill("noise"));
    assert.ok(Math.abs(reply.rows.find(({ name }) => name === "parse").after / parse - 1) < 1e-3);
    assert.equal(reply.total.after, total);
  }
});

test("one run gets advice, and no verdict", async () => {
  const one = await server.api("diff", against("new", { match: ["build=new", "run=0"] }));
  for (const { verdict, low, high } of [...one.rows, one.total]) assert.deepEqual([verdict, low, high], ["unknown", null, null]);
  assert.match(one.notes.join(), /at least two runs/);
});

test("a comparison that cannot be made says why", async () => {
  for (const [parameters, status, cause] of [
    [{ match: "build=new" }, 400, /base\.match/],
    [against("new", { measure: "median" }), 400, /measure/],
    [against("new", { measure: "per:" }), 400, /measure/],
    [against("new", { threshold: "-1" }), 400, /threshold/],
    [against("new", { threshold: "inf" }), 400, /threshold/],
    [against("new", { measure: "rate" }), 422, /profile \w+ does not say how long it recorded/],
    [against("new", { format: "html" }), 400, /format/],
    [against("new", { "base.colour": "red" }), 400, /base\.colour/],
    [against("new", { measure: "per:requests" }), 422, /no label "requests"/],
    [against("new", { measure: "per:host" }), 422, /positive number/],
    [against("absent"), 422, /candidate/],
    [against("new", { "base.match": "build=absent" }), 422, /baseline/],
  ])
    assertRefused(await server.get("diff", parameters), status, cause);
});

test("rows give their summed weights, and a name that history knows", async () => {
  const { rows, total } = await server.api("diff", against("new", { measure: "share" }));
  const [encode, parse] = ["encode", "parse"].map((wanted) => rows.find(({ name }) => name === wanted));
  assert.deepEqual([encode.base_weight, encode.weight, total.base_weight, total.weight], [50000, 60000, 250000, 255000]);
  assert.deepEqual([encode.recorded_name, parse.recorded_name], [undefined, "parse<long>"]);
});

test("an event recorded in two ways is noted", async () => {
  for (const event of ["cpu-clock:u", "cpu-clock"]) await server.upload(recordingOf({ [event]: { main: 9 } }), { way: event });
  const notesAgainst = async (way) => (await server.api("diff", { "base.match": "way=cpu-clock", match: `way=${way}` })).notes.join();
  assert.match(await notesAgainst("cpu-clock:u"), /different modifiers/);
  assert.doesNotMatch(await notesAgainst("cpu-clock"), /different modifiers/);
});
