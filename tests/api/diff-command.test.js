// `stackyard diff`: its exit status for stored runs, and two commands under a stand-in for perf.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { client, clientEnvironment, NO_SERVER, refuse, startRelay } from "../support/client.js";
import { recordingOf } from "../support/perf-writer.js";
import { outputOf, STACKYARD, start, temporaryFolder, until } from "../support/process.js";
import { startServer, startTeamServer } from "../support/server.js";
import { standInPerf } from "../support/stand-in-perf.js";
import { saved } from "../support/uploads.js";

const STEADY = [1, 1.001, 0.999, 1.0005, 0.9995];
const UNSTEADY = [1, 1.3, 0.7, 1.15, 0.85];
const OLD = { "main;encode": 100_000, "main;parse": 300_000, "main;log": 60_000, "main;draw": 40_000 };
const NEW = { ...OLD, "main;encode": 120_000 };

const folded = (stacks, speed = 1) =>
  Object.entries(stacks).map(([stack, count]) => `${stack} ${Math.round(count * speed)}\n`).join("");

test("the status tells a regression from too few runs, from a failure and from wrong usage", async (t) => {
  const server = await startServer(t);
  const { "main;encode": encode, ...others } = OLD;
  for (const [build, stacks, speeds, requests = 10] of [
    ["old", OLD, STEADY],
    ["new", NEW, STEADY],
    ["renamed", { ...others, "main;write": encode }, STEADY],
    ["twice", OLD, STEADY.map((speed) => 2 * speed), 20],
    ["unsteady", OLD, UNSTEADY],
  ])
    for (const [run, speed] of speeds.entries()) await server.upload(folded(stacks, speed), { build, run, requests });

  const against = (build, ...more) => ["--base", "build=old", "--candidate", `build=${build}`, ...more];
  const tooFew = /too few to rule out a rise of over 2% in the total; that needs about \d+ runs a side, and there were 5\n$/;
  for (const [args, expected, message] of [
    [against("new", "--fail-over", "3.9"), 3, /encode grew by 4\.00% of the baseline's total, which is over 3\.9%/],
    [against("new", "--fail-over", "6%", "--fail-undecided"), 0, /^$/],
    [against("new"), 0, /^$/],
    [against("renamed", "--fail-over", "2", "--fail-undecided"), 0, /^$/],
    [against("twice", "--fail-over", "2"), 3, /^stackyard: the total grew by 100\.00%[^\n]*\n$/],
    [against("twice", "--measure", "per:requests", "--fail-over", "2"), 0, /^$/],
    [against("unsteady", "--fail-over", "2"), 0, tooFew],
    [against("unsteady", "--fail-over", "2", "--fail-undecided"), 4, tooFew],
    [against("new", "--candidate", "run=0"), 0, /^$/],
    [against("new", "--candidate", "run=0", "--fail-over", "1"), 1, /at least two runs/],
    [against("new", "--base", "run=9"), 1, /baseline/],
    [against("new", "--event", "absent"), 1, /absent/],
    [against("new", "--server", NO_SERVER), 1, /127\.0\.0\.1:1/],
    [against("new", "--fail-over", "much"), 2, /--fail-over/],
    [against("new", "--fail-over", "inf"), 2, /--fail-over/],
    [against("new", "--fail-undecided"), 2, /needs --fail-over/],
    [against("new", "--runs", "5"), 2, /--runs needs --base-command/],
    [against("new", "--no-upload"), 2, /--no-upload needs --base-command/],
    [against("new", "run=0"), 2, /its own --base/],
    [["--base", "build=old"], 2, /both sides/],
  ]) {
    const { status, stderr } = await client(server.url, ["diff", ...args]);
    assert.equal(status, expected, `${args.join(" ")}\n${stderr}`);
    assert.match(stderr, message, args.join(" "));
  }
});

test("--measure rate compares recordings of different lengths", async (t) => {
  const server = await startServer(t);
  for (const extra of [0, 1, 2]) {
    await server.upload(recordingOf({ "main;work": 500 + extra }), { length: "short" });
    await server.upload(recordingOf({ "main;work": 1500 + extra }), { length: "long" });
  }
  const args = ["diff", "--base", "length=short", "--candidate", "length=long", "--fail-over", "5"];
  assert.equal((await client(server.url, args)).status, 3);
  assert.equal((await client(server.url, [...args, "--measure", "rate"])).status, 0);
});

/** Two commands whose runs give these recordings in rotation, and note their turns in `order()`. */
function commands(base, candidate) {
  const perf = standInPerf();
  const folder = temporaryFolder();
  const command = (letter, recordings) => {
    for (const [index, recording] of recordings.entries()) writeFileSync(join(folder, letter + index), recording);
    return `cd ${folder}; printf ${letter} >>order; echo chatter; echo chatter >&2; sleep "\${PAUSE:-0}"
      cp ${letter}$(($(tr -dc ${letter} <order | wc -c) % ${recordings.length})) "$PROFILE"`;
  };
  const args = ["diff", "--base-command", command("A", base), "--candidate-command", command("B", candidate)];
  writeFileSync(join(folder, "order"), "");
  return {
    ...perf,
    order: () => readFileSync(join(folder, "order"), "utf8"),
    run: (url, ...more) => client(url, [...args, ...more], { env: perf.env }),
  };
}

const runsOf = (stacks, speeds = STEADY) => speeds.map((speed) => folded(stacks, speed));
const withShell = (env, base, candidate, ...more) =>
  client(NO_SERVER, ["diff", "--no-upload", "--base-command", base, "--candidate-command", candidate, ...more], { env });

test("two commands take turns, and the verdict needs no server", async () => {
  const both = commands(runsOf(OLD), runsOf(NEW));
  const { status, stdout, stderr } = await both.run(NO_SERVER, "--no-upload", "--fail-over", "2", "--frequency", "1234");
  assert.equal(status, 3, stderr);
  assert.equal(both.order(), ["AB", "ABBA", "BAAB", "BAAB", "ABBA"].join(""), "a warm-up, and then the fewest runs");
  assert.deepEqual(new Set(both.frequencies()), new Set([1234]));
  assert.match(stdout, /^\| `encode` .*\*\*more/m);
  assert.doesNotMatch(stdout, /http|upload/);
  assert.doesNotMatch(stdout + stderr, /chatter/);
  assert.deepEqual(readdirSync(both.env.TMPDIR), []);
});

test("the warm-up is left out of the comparison", async () => {
  const slowAtFirst = [folded(OLD), folded(OLD, 50), folded(OLD), folded(OLD), folded(OLD)];
  const options = [NO_SERVER, "--no-upload", "--runs", "3", "--frequency", "999"];
  const [cold, warm] = [await commands([folded(OLD)], slowAtFirst).run(...options), await commands([folded(OLD)], [folded(OLD)]).run(...options)];
  assert.match(warm.stdout, /\*\*Total\*\*/);
  assert.equal(cold.stdout, warm.stdout);
});

test("the number of runs follows the noise, and not the difference", async () => {
  const runsMade = async (base, candidate) => {
    const both = commands(base, candidate);
    const { stderr } = await both.run(NO_SERVER, "--no-upload", "--frequency", "999", "--fail-over", "2");
    return { runs: both.order().length / 2 - 1, stderr };
  };
  const uneven = [1, 1.015, 0.985, 1.01, 0.99];
  const same = await runsMade(runsOf(OLD, uneven), runsOf(OLD, uneven));
  assert.ok(same.runs > 8 && same.runs < 50, same.stderr);
  const slower = await runsMade(runsOf(OLD, uneven), runsOf(NEW, uneven));
  assert.ok(slower.runs >= same.runs, "a plain regression does not end the recording early");

  const busy = [1, 1.05, 0.95, 1.03, 0.97];
  const hopeless = await runsMade(runsOf(OLD, busy), runsOf(OLD, busy));
  assert.ok(hopeless.runs < 50, "no time goes on a total that cannot be settled");
  assert.match(hopeless.stderr, /too few to rule out a rise of over 2% in the total/);
});

test("--max-time ends the recording once each side has two runs", async () => {
  const both = commands(runsOf(OLD), runsOf(NEW));
  both.env.PAUSE = "0.2";
  const { status, stderr } = await both.run(NO_SERVER, "--no-upload", "--frequency", "999", "--max-time", "1s");
  assert.deepEqual([status, both.order()], [0, "ABABBA"], stderr);
  assert.match(stderr, /--max-time allowed 2 runs a side/);
});

test("the frequency follows the warm-up's samples, and is the same for both sides", async () => {
  const frequencies = async (samples, ...more) => {
    const recordings = samples.map((count) => recordingOf({ "main;work": count }));
    const both = commands(recordings, recordings);
    const { status, stderr } = await both.run(NO_SERVER, "--no-upload", "--runs", "2", ...more);
    assert.equal(status, 0, stderr);
    return both.frequencies();
  };
  // Three seconds of CPU time need 1,600 samples for 5%, and 4,444 for 3%.
  assert.deepEqual(await frequencies([3000], "--fail-over", "3"), [999, 999, 1499, 1499, 1499, 1499]);
  // The first run is ten times as long as the others, as if it had compiled the program.
  assert.deepEqual(await frequencies([180, 3000, 180, 180, 180], "--fail-over", "5"), [999, 999, 599, 599, 5399, 5399, 5399, 5399]);
});

test("a pair that lost samples is recorded again at a lower frequency, or else reported", async () => {
  const whole = recordingOf({ "main;work": 3000 });
  const losing = (lost) => {
    const record = BigUint64Array.of(2n | (56n << 48n), 1n, BigInt(lost), 100n | (100n << 32n), 5_000_000_000n, 0n, 1n); // PERF_RECORD_LOST
    return Buffer.concat([recordingOf({ "main;work": 3000 - lost }, { pipe: true }), Buffer.from(record.buffer)]);
  };
  const lossy = losing(12);
  const options = [NO_SERVER, "--no-upload", "--runs", "2", "--fail-over", "3"];
  const both = commands([whole, whole, lossy, whole, whole], [whole]);
  const { stdout, stderr } = await both.run(...options);
  assert.deepEqual(both.frequencies(), [999, 999, 1499, 1499, 799, 799, 799, 799], stderr);
  assert.equal(stdout, (await commands([whole], [whole]).run(...options)).stdout);

  const slight = commands([whole, whole, losing(6)], [whole]);
  await slight.run(...options);
  assert.deepEqual(slight.frequencies(), [999, 999, 1499, 1499, 1499, 1499], "under a tenth of the threshold");

  const fixed = await commands([whole, whole, lossy], [whole]).run(...options, "--frequency", "1499");
  assert.match(fixed.stdout, /Some runs lost samples/);
});

test("the runs are stored under labels of their own, and the link shows the same comparison", async (t) => {
  const server = await startServer(t);
  const labels = ["--label", "job=7", "--base-label", "commit=4f2a", "--candidate-label", "commit=9c1e"];
  const compare = () => commands(runsOf(OLD), runsOf(NEW)).run(server.url, "--runs", "3", "--frequency", "999", "--fail-over", "2", ...labels);
  await compare();
  const { status, stdout, stderr } = await compare();
  assert.equal(status, 3, stderr);
  const [comparison] = /comparison=\w+/.exec(stderr);
  const { profiles } = await server.api("profiles", { match: comparison });
  const described = profiles.map(({ labels: { job, side, commit } }) => `${job} ${side} ${commit}`).sort();
  assert.deepEqual(described, [...Array(3).fill("7 base 4f2a"), ...Array(3).fill("7 candidate 9c1e")]);
  assert.equal((await server.api("profiles")).profiles.length, 12);

  const { searchParams } = new URL(/\((http:.*)\)\n$/.exec(stdout)[1]);
  const [base, candidate] = ["base.profile", "profile"].map((key) => searchParams.getAll(key));
  assert.deepEqual([...base, ...candidate].sort(), profiles.map(({ id }) => id).sort());
  const stored = await server.api("diff", { "base.profile": base, profile: candidate, threshold: 2, format: "markdown" });
  assert.equal(searchParams.get("threshold"), "2");
  const table = (markdown) => markdown.split("\n").filter((line) => line.startsWith("|"));
  assert.deepEqual(table(stdout), table(stored));
  assert.match(stdout, /^\| `encode` .*\*\*more/m);
});

test("a server that would not take the runs is found before any is made", async (t) => {
  const server = await startTeamServer(t);
  for (const [url, token, cause] of [
    [NO_SERVER, "", /no server answers/],
    [server.url, "", /STACKYARD_TOKEN/],
    [server.url, "wrong", /STACKYARD_TOKEN/],
    [server.url, await server.tokenFor("read"), /role upload/],
  ]) {
    const both = commands(runsOf(OLD), runsOf(NEW));
    both.env.STACKYARD_TOKEN = token;
    const { status, stdout, stderr } = await both.run(url);
    assert.deepEqual([status, stdout, both.order()], [1, "", ""]);
    assert.match(stderr, cause);
    assert.match(stderr, /--no-upload/);
  }
});

test("a failed upload loses neither the verdict nor a recording", async (t) => {
  const server = await startServer(t);
  for (const [stacks, expected] of [[NEW, 3], [OLD, 0]]) {
    let left = 3;
    const relay = await startRelay(t, server, ({ method }, response) => {
      if (method !== "PUT" || left--) return false;
      refuse(response, 507, "the disk is full");
      return true;
    });
    const both = commands(runsOf(OLD), runsOf(stacks));
    const { status, stdout, stderr } = await both.run(relay.url, "--runs", "4", "--frequency", "999", "--fail-over", "2");
    assert.equal(status, expected, stderr);
    assert.match(stdout, /\*\*Total\*\*.*no link, because the upload failed/s);
    assert.match(stderr, /the disk is full/);
    await outputOf("sh", ["-ec", stderr.split("to send them, run\n")[1]], { env: clientEnvironment(NO_SERVER) });
    const [comparison] = /comparison=\w+/.exec(stderr);
    const diff = await server.api("diff", { "base.match": [comparison, "side=base"], match: [comparison, "side=candidate"] });
    assert.deepEqual([diff.base_runs, diff.runs], [4, 4]);
  }
});

test("the runs are uploaded though nobody reads the Markdown", async (t) => {
  const server = await startServer(t);
  const { env } = standInPerf();
  const command = `cp ${saved(folded(OLD))} "$PROFILE"`;
  const args = ["diff", "--runs", "2", "--base-command", command, "--candidate-command", command];
  const { child, done } = start(STACKYARD, args, { env: clientEnvironment(server.url, env) });
  child.stdout.destroy();
  const { status, stderr } = await done;
  assert.equal(status, 1, stderr);
  assert.equal((await server.api("profiles")).profiles.length, 4);
  assert.deepEqual(readdirSync(env.TMPDIR), []);
});

test("a command that fails is an error, with the end of its output", async () => {
  const good = `cp ${saved(folded(OLD))} "$PROFILE"`;
  const once = join(temporaryFolder(), "ran");
  for (const [candidate, cause] of [
    ["seq 100000; echo broken >&2; exit 3", /\n100000\nbroken\nstackyard: the candidate command exited with status 3; nothing was compared\n$/],
    ["./absent", /not found\n.*status 127/],
    ["kill -SEGV $$", /candidate command was ended by a signal \(Segmentation fault\)/],
    [`${good}; mkdir ${once}`, /candidate command exited with status 1/],
    [`cp ${saved(recordingOf({ main: 0 }))} "$PROFILE"`, /candidate command gave no samples/],
  ]) {
    const { env } = standInPerf();
    const { status, stdout, stderr } = await withShell(env, good, candidate, "--fail-over", "2", "--frequency", "999");
    assert.deepEqual([status, stdout], [1, ""], stderr);
    assert.match(stderr, cause);
    assert.ok(stderr.length < 5000);
    assert.deepEqual(readdirSync(env.TMPDIR), []);
  }
});

test("the commands get neither input nor the token", async () => {
  const command = `[ -z "$(cat)$STACKYARD_TOKEN$STACKYARD_URL" ] && cp ${saved(folded(OLD))} "$PROFILE"`;
  const args = ["diff", "--no-upload", "--runs", "2", "--base-command", command, "--candidate-command", command];
  const { status, stderr } = await client(NO_SERVER, args, { env: { ...standInPerf().env, STACKYARD_TOKEN: "secret" }, input: "typed\n" });
  assert.equal(status, 0, stderr);
});

for (const signal of ["SIGINT", "SIGTERM"])
  test(`${signal} ends the command and its children, and leaves no file`, async () => {
    const { env } = standInPerf();
    const note = join(temporaryFolder(), "pid");
    const endless = `sleep 1000 & echo $! >${dirname(note)}/new; mv ${dirname(note)}/new ${note}; wait`;
    const args = ["diff", "--base-command", `cp ${saved(folded(OLD))} "$PROFILE"`, "--candidate-command", endless, "--no-upload"];
    const { child, done } = start(STACKYARD, args, { env: clientEnvironment(NO_SERVER, env) });
    await until("the command to start", () => existsSync(note));
    child.kill(signal);
    const result = await done;
    assert.deepEqual([result.signal, result.stdout], [signal, ""]);
    assert.match(result.stderr, /interrupted; nothing was compared/);
    assert.deepEqual(readdirSync(env.TMPDIR), []);
    const state = `grep -s State: /proc/${readFileSync(note, "utf8").trim()}/status | grep -v zombie || true`;
    await until("the child to end", async () => !(await outputOf("sh", ["-c", state])));
  });

test("wrong usage of two commands is refused before any run", async () => {
  for (const [more, cause] of [
    [["--base", "commit=4f2a"], /use --base-label/],
    [["--candidate-label", "commit"], /KEY=VALUE/],
    [["--label", "side=left"], /sets that label itself/],
    [["--label", "a=1", "--base-label", "a=2"], /already have that key/],
    [["--runs", "1"], /at least two/],
    [["--runs", "4", "--max-time", "1min"], /either/],
    [["--max-time", "soon"], /--max-time/],
    [["--frequency", "0"], /--frequency/],
    [["--measure", "best"], /--measure/],
    [["--measure", "per:requests", "--base-label", "requests=5"], /needs --candidate-label requests=NUMBER/],
    [["input.txt"], /in quotes/],
  ]) {
    const both = commands(runsOf(OLD), runsOf(NEW));
    const { status, stderr } = await both.run(NO_SERVER, ...more);
    assert.deepEqual([status, both.order()], [2, ""], stderr);
    assert.match(stderr, cause);
  }
  assert.match((await client(NO_SERVER, ["diff", "--base-command", "true"])).stderr, /give --candidate-command/);
});
