import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { outputOf, ROOT, run, STACKYARD, temporaryFolder } from "../support/process.js";
import { parseFolded, startServer } from "../support/server.js";
import { FOLDED, LONG_PIPE, saved, STACKS } from "../support/uploads.js";

const convert = async (args, options) => parseFolded(await outputOf(STACKYARD, ["convert", ...args], options));

test("--help and --version succeed", async () => {
  assert.match(await outputOf(STACKYARD, ["--help"]), /serve[^]*convert/);
  assert.match(await outputOf(STACKYARD, ["serve", "--help"]), /--listen/);
  assert.match(await outputOf(STACKYARD, ["convert", "--help"]), /--no-inline/);
  assert.match(await outputOf(STACKYARD, ["--version"]), /^stackyard \d+\.\d+\.\d+\n$/);
});

test("--version names the changelog's newest release", async () => {
  const [, release] = /^## (\S+)/m.exec(readFileSync(join(ROOT, "CHANGELOG.md"), "utf8"));
  assert.equal(await outputOf(STACKYARD, ["--version"]), `stackyard ${release}\n`);
});

test("wrong usage exits 2 and names the mistake", async () => {
  const serve = ["serve", "--data", temporaryFolder(), "--listen", "127.0.0.1:0"];
  for (const [args, cause] of [
    [[], /Usage/],
    [["paint"], /no command "paint"/],
    [["convert"], /one file/],
    [["convert", "a", "--colour"], /--colour/],
    [["convert", "a", "--to", "jpeg"], /jpeg.*folded/],
    [["convert", "a", "--symbol-path", "/absent"], /not a folder/],
    [[...serve, "extra"], /extra/],
    [[...serve, "--listen", "7373"], /--listen/],
    [[...serve, "--public-url", "https://example.test/under/a/path"], /--public-url/],
    [[...serve, "--anonymous", "write"], /--anonymous/],
    [[...serve, "--anonymous", "read"], /--anonymous.*--team/],
    [["token", "add", "ci"], /--role/],
    [["token", "revoke", "sy_0123"], /never the token itself/],
    [[...serve, "--max-upload", "big"], /--max-upload/],
    [[...serve, "--workers", "0"], /--workers/],
    [[...serve, "--worker-time", "5"], /--worker-time/],
    [[...serve, "--host-symbols", "maybe"], /--host-symbols/],
  ]) {
    const { status, stdout, stderr } = await run(STACKYARD, args);
    assert.deepEqual([status, stdout], [2, ""], args.join(" "));
    assert.match(stderr, cause);
  }
});

test("serve exits 1 when its port is taken", async (t) => {
  const { host } = new URL((await startServer(t)).url);
  const { status, stderr } = await run(STACKYARD, ["serve", "--data", temporaryFolder(), "--listen", host]);
  assert.equal(status, 1);
  assert.match(stderr, /in use/);
});

test("convert reads a file or standard input, in either mode", async () => {
  for (const pipe of [false, true]) {
    const input = recordingOf(STACKS, { pipe });
    assert.deepEqual(await convert([saved(input), "--samples"]), FOLDED);
    assert.deepEqual(await convert(["-", "--samples"], { input }), FOLDED);
  }
});

test("convert writes the chosen event's weights to the chosen file", async () => {
  const input = saved(recordingOf({ cycles: { a: 5 }, "page-faults": { b: 2 } }, { period: 3 }));
  const output = join(temporaryFolder(), "out.folded");
  assert.deepEqual(await convert([input, "--event", "page-faults", "-o", output]), {});
  assert.equal(readFileSync(output, "utf8"), "app;b 6\n");
});

test("convert warns on standard error and still succeeds", async () => {
  const { status, stdout, stderr } = await run(STACKYARD, ["convert", saved(LONG_PIPE.subarray(0, -10))]);
  assert.deepEqual([status, stdout], [0, "app;main;work 1999000\n"]);
  assert.match(stderr, /warning: .*\[truncated\]\n +fix: /);
});

test("a failed convert exits 1 and leaves an existing output alone", async () => {
  const output = saved("precious");
  for (const [args, cause] of [
    [["/absent/perf.data"], /No such file/],
    [[saved("")], /empty/],
    [[saved(LONG_PIPE), "--event", "nope"], /nope/],
  ]) {
    const { status, stderr } = await run(STACKYARD, ["convert", ...args, "-o", output]);
    assert.equal(status, 1);
    assert.match(stderr, cause);
    assert.equal(readFileSync(output, "utf8"), "precious");
  }
});
