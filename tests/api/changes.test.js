// `changes`, the route and the command.
import assert from "node:assert/strict";
import { test } from "node:test";

import { client } from "../support/client.js";
import { DAY, factorFor, imaginaryProgram, uploadNights } from "../support/nights.js";
import { assertRefused, startServer } from "../support/server.js";

const brief = ({ changes }) => changes.map(({ kind, name, verdict }) => `${kind} ${name} ${verdict}`);
const assertNear = (value, expected, within) => assert.ok(Math.abs(value - expected) <= within, `${value} is not about ${expected}`);
const commitOf = (night) => ({ commit: `c${night}`, run: night, os: "linux" });

/** Uploads 30 runs, or `count`, whose options `plan` gives for each night, and scans them. */
async function scanned(t, plan, { count = 30, labels = commitOf, query, args } = {}) {
  const server = await startServer(t, { args });
  const run = imaginaryProgram(1);
  const runs = await uploadNights(server, count, (night) => run(plan(night)), labels);
  return { server, runs, reply: await server.api("changes", query) };
}

const slowerFrom = (first, name, factor) => (night) => ({ factor: factorFor(name, night >= first ? factor : 1) });

test("a step is given with its size, its commit and a comparison that shows it", async (t) => {
  const { server, runs, reply } = await scanned(t, slowerFrom(20, "f1", 1.5));
  assert.deepEqual(brief(reply), ["function f1 increase"]);
  assert.deepEqual([reply.profiles, reply.count, reply.notes], [30, 1, []]);
  const [change] = reply.changes;
  assert.deepEqual([change.profile, change.time, change.previous.profile], [runs[20].id, runs[20].time, runs[19].id]);
  assert.deepEqual([change.range.runs, change.span.first.profile, change.span.last.profile], [1, runs[0].id, runs[29].id]);
  assert.deepEqual(change.labels, { commit: { before: "c19", after: "c20", candidates: ["c20"], count: 1 } });
  const { points } = await server.api("trend", { name: "f1" });
  const mean = (some, key) => some.reduce((sum, point) => sum + point[key], 0) / some.length;
  assert.deepEqual([change.runs_before, change.runs_after], [20, 10]);
  assertNear(change.before, mean(points.slice(0, 20), "self"), 1e-6);
  assertNear(change.after, mean(points.slice(20), "self"), 1e-6);
  assertNear(change.change / change.before, 0.5, 0.05);
  assertNear(change.percent, (100 * change.change) / mean(points.slice(0, 20), "weight"), 1e-6);

  assert.equal(change.url, `${server.url}/compare?${change.compare}`);
  const diff = await server.api(`diff?${change.compare}`);
  assert.deepEqual([diff.rows[0].name, diff.rows[0].verdict], ["f1", "increase"]);
  assert.deepEqual(diff.candidate_profiles.toReversed(), runs.slice(20).map(({ id }) => id));
});

test("spikes, renames, inlining and clones are no changes", async (t) => {
  const { reply } = await scanned(t, (night) => ({
    factor: factorFor("f1", night >= 5 && night < 9 ? 2 : 1),
    names: { ...(night >= 12 && { f2: "renamed", stage3: "phase3" }), ...(night >= 18 && { f14: "" }), ...(night >= 24 && { f0: "f0.isra.0" }) },
  }));
  assert.deepEqual(brief(reply), []);
});

test("a function that was renamed and slowed is given without the work that moved", async (t) => {
  const { reply } = await scanned(t, (night) => (night < 15 ? {} : { factor: factorFor("f1", 1.5), names: { f1: "renamed" } }));
  assert.deepEqual(brief(reply), ["function renamed increase"]);
  assert.equal(reply.changes[0].moved_with, "f1");
  assertNear(reply.changes[0].change / reply.changes[0].after, 1 / 3, 0.06);
});

test("functions that stepped together are grouped under their caller", async (t) => {
  const { runs, reply } = await scanned(t, slowerFrom(15, "stage2", 1.6));
  assert.deepEqual(brief(reply), ["caller stage2 increase"]);
  assert.equal(reply.changes[0].profile, runs[15].id);
  assert.ok(reply.changes[0].functions.some(({ name, verdict }) => name === "f7" && verdict === "increase"));
});

test("a function under a caller is measured since its own last step", async (t) => {
  const factorOn = (night) => (stage, name) => (name === "f2" && night < 12 ? 1.25 : 1) * (stage === "stage2" && night >= 24 ? 1.5 : 1);
  const { reply } = await scanned(t, (night) => ({ factor: factorOn(night) }), { count: 36 });
  assert.deepEqual(brief(reply).sort(), ["caller stage2 increase", "function f2 decrease"]);
  const { verdict, change, before } = reply.changes.find(({ kind }) => kind === "caller").functions.find(({ name }) => name === "f2");
  assert.equal(verdict, "increase");
  assertNear(change / before, 0.1, 0.05); // a fifth of f2 is under that caller
});

test("longer runs change the total alone, and no share or measure per request", async (t) => {
  const requests = (night) => (night < 15 ? 1 : 3);
  const plan = (night) => ({ factor: () => requests(night) });
  const { server, reply } = await scanned(t, plan, { labels: (night) => ({ requests: requests(night) }) });
  assert.deepEqual(brief(reply), ["total total increase"]);
  assertNear(reply.changes[0].percent, 200, 20);
  assert.deepEqual(Object.keys(reply.changes[0].labels), ["requests"]);
  for (const measure of ["share", "per:requests"]) assert.deepEqual(brief(await server.api("changes", { measure })), [], measure);
  assertRefused(await server.get("changes", { measure: "rate" }), 422, /^measure: /);
});

test("a step is measured on its own machine when a faster one came before it", async (t) => {
  const plan = (night) => ({ factor: (stage, name) => (night < 10 ? 2 : 1) * (night >= 20 && name === "f1" ? 1.5 : 1) });
  const { reply } = await scanned(t, plan);
  assert.deepEqual(brief(reply), ["total total decrease", "function f1 increase"]);
  assertNear(reply.changes[1].after / reply.changes[1].before, 1.5, 0.12);
});

test("a step that came with a faster machine is still found", async (t) => {
  const { reply } = await scanned(t, (night) => ({ factor: (stage, name) => (night < 15 ? 1 : name === "f1" ? 0.7 : 0.5) }));
  assert.deepEqual(brief(reply), ["total total decrease", "function f1 increase"]);
});

test("a faint step names every commit that may have brought it", async (t) => {
  const { reply } = await scanned(t, slowerFrom(50, "f0", 1.04), { count: 100 });
  const [{ range, labels: { commit } }] = reply.changes;
  assert.ok(range.runs > 1);
  assert.deepEqual([commit.count, commit.candidates.includes("c50")], [range.runs, true]);
});

test("with several runs of a commit the step lies at its first, and a run's number tells nothing", async (t) => {
  const labels = (night) => ({ build: `b${Math.floor(night / 10)}`, repeat: night % 10 });
  const { runs, reply } = await scanned(t, slowerFrom(20, "f0", 1.08), { count: 40, labels });
  assert.deepEqual(reply.changes[0].labels, { build: { before: "b1", after: "b2", candidates: ["b2"], count: 1 } });
  assert.equal(reply.changes[0].profile, runs[20].id);
});

test("a run's number is given when nothing else tells the runs apart", async (t) => {
  const { reply } = await scanned(t, slowerFrom(6, "f0", 2), { count: 12, labels: (night) => ({ job: night }) });
  assert.deepEqual(reply.changes[0].labels.job.candidates, ["6"]);
});

test("a step is seen with its third run", async (t) => {
  const { server, runs, reply } = await scanned(t, slowerFrom(27, "f0", 1.5));
  assert.deepEqual(brief(reply), ["function f0 increase"]);
  for (const last of [27, 28]) assert.deepEqual(brief(await server.api("changes", { to: runs[last].time })), []);
});

test("steady drift is named, but is no step", async (t) => {
  const { reply } = await scanned(t, (night) => ({ factor: factorFor("f0", 1 + night / 40) }));
  assert.deepEqual([brief(reply), reply.drifted], [[], { count: 1, names: ["f0"] }]);
});

test("the gate fails on what still stands, and --since lets an old step pass", async (t) => {
  const factors = (night) => ({ f0: night >= 8 && night < 16 ? 2 : 1, f1: night >= 22 ? 1.5 : 1 });
  const { server, runs, reply } = await scanned(t, (night) => ({ factor: (stage, name) => factors(night)[name] ?? 1 }));
  assert.deepEqual(brief(reply), ["function f0 increase", "function f0 decrease", "function f1 increase"]);
  assert.deepEqual(reply.changes.map(({ undone }) => undone?.profile), [runs[16].id, undefined, undefined]);
  const limited = await server.api("changes", { threshold: 2, limit: 1 });
  assert.deepEqual([limited.count, limited.gate.over, limited.changes[1].name], [3, [1], "f1"]);

  const changes = (...args) => client(server.url, ["changes", "--match", "os=linux", ...args]);
  const printed = await changes();
  assert.deepEqual([printed.status, printed.stdout], [0, await server.api("changes", { format: "markdown" })]);
  assert.match(printed.stdout, /^### 3 lasting changes in 30 runs\n\n1\. `f0` .*\+\d+\.\d%.*\n.*\n {4}- `commit`: `c8`, after `c7`\n {4}- Undone/);
  const failed = await changes("--fail-over", "2");
  assert.equal(failed.status, 3);
  assert.match(failed.stderr, /^[^\n]*f1 grew by \d\.\d\d% of the total, which is over 2%\n$/);
  assert.equal((await changes("--fail-over", "12")).status, 0);
  // The step's third run is 5.5 days old.
  assert.equal((await changes("--fail-over", "2", "--since", "6d")).status, 3);
  assert.equal((await changes("--fail-over", "2", "--since", "5d")).status, 0);
  assert.equal((await changes("--fail-over", "2", "--to", String(Math.round(Date.now() / 1000) - 10 * DAY))).status, 0);
});

test("too few runs, or none, never pass a gate", async (t) => {
  const { server, reply } = await scanned(t, () => ({}), { count: 5, query: { threshold: 1 } });
  assert.deepEqual([reply.changes, reply.gate.verdict], [[], "unknown"]);
  assert.match(reply.notes[0], /at least 6 runs, and has 5/);
  const none = await server.api("changes", { match: "os=none" });
  assert.deepEqual([none.event, none.profiles, none.changes], [null, 0, []]);
  for (const [args, status, message] of [
    [["--match", "os=linux", "--fail-over", "1"], 1, /at least 6 runs, and has 5/],
    [["--match", "os=none"], 1, /no run matches/],
    [[], 2, /--match/],
    [["--match", "os=linux", "--fail-over", "much"], 2, /not a percentage/],
    [["--match", "os=linux", "--since", "7d"], 2, /needs --fail-over/],
  ]) {
    const result = await client(server.url, ["changes", ...args]);
    assert.equal(result.status, status, result.stderr);
    assert.match(result.stderr, message);
  }
  for (const [key, value] of Object.entries({ format: "xml", threshold: "-1", since: "now", event: "nope", focus: "f" }))
    assertRefused(await server.get("changes", { [key]: value }), 400, new RegExp(key));
});

test("identical runs with one exact step give that step, and names stay text in Markdown", async (t) => {
  const server = await startServer(t);
  const run = (night) => `main;a 500\nmain;b 300\nmain;<b>\`x\` ${night < 6 ? 200 : 400}\n`;
  await uploadNights(server, 12, run, (night) => ({ commit: `[${night}](x)` }));
  const reply = await server.api("changes");
  assert.deepEqual(reply.changes.map(({ name, before, after }) => [name, before, after]), [["<b>`x`", 200, 400]]);
  assertNear(reply.changes[0].percent, 20, 0.1);
  const outsideCode = (await server.api("changes", { format: "markdown" })).replace(/(`+).*?[^`]\1(?!`)/g, "");
  assert.doesNotMatch(outsideCode, /<b>|\]\(x\)/);
});

test("past --max-profiles the newest runs are scanned, with a note", async (t) => {
  const { runs, reply } = await scanned(t, slowerFrom(24, "f0", 1.5), { args: ["--max-profiles", "12"] });
  assert.deepEqual([reply.profiles, reply.changes[0].profile], [12, runs[24].id]);
  assert.match(reply.notes[0], /Older runs left out.*: 18\./);
});

test("of too many functions the heaviest are scanned, however late they come", async (t) => {
  const server = await startServer(t);
  const run = imaginaryProgram(1);
  const unique = (night) => Array.from({ length: 9000 }, (_, i) => `main;jit;n${night}_${i} 1\n`).join("");
  await uploadNights(server, 16, (night) => run() + unique(night) + (night >= 12 ? "main;late 5000\n" : ""));
  const reply = await server.api("changes");
  assert.deepEqual([reply.functions, brief(reply)], [100_000, ["function late increase"]]);
  assert.match(reply.notes[0], /^Light functions left out.*: 44\d\d\d\.$/);
});

test("a regression that lasted at two short levels is no spike", async (t) => {
  for (const [first, second] of [[3, 2], [2, 3]]) {
    const factorOn = (night) => (night < 12 || night >= 20 ? 1 : night < 16 ? first : second);
    const { reply, runs } = await scanned(t, (night) => ({ factor: factorFor("f1", factorOn(night)) }));
    assert.deepEqual(brief(reply).sort(), ["function f1 decrease", "function f1 increase"]);
    const began = (verdict) => reply.changes.find((change) => change.verdict === verdict).profile;
    assert.deepEqual([began("increase"), began("decrease")], [runs[12].id, runs[20].id]);
  }
});
