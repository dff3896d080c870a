// Tags from a real Go program, against what `go tool pprof` says of the same files.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { outputOf, ROOT, temporaryFolder } from "../support/process.js";
import { startServer } from "../support/server.js";

const noGo = spawnSync("go", ["version"]).status !== 0 && "needs go";

test("Go's labels weigh what pprof says, before and after an export", { skip: noGo }, async (t) => {
  const cwd = temporaryFolder();
  const go = (...args) => outputOf("go", args, { cwd, env: { ...process.env, CGO_ENABLED: "0", PPROF_TMPDIR: cwd } });
  const pprof = (file, ...args) => go("tool", "pprof", "-symbolize=none", "-sample_index=samples", ...args, file);
  await go("run", join(ROOT, "tests/api/fixtures/labelled.go"));
  const server = await startServer(t);
  const { id: profile } = await server.upload(readFileSync(join(cwd, "cpu.pb.gz")));
  writeFileSync(join(cwd, "export.pb.gz"), (await server.get("export", { profile, format: "pprof" })).bytes);

  const { tags } = await server.api("tags", { profile });
  const ours = Object.fromEntries(tags.flatMap(({ values }) => values.map(({ value, samples }) => [value, samples])));
  assert.deepEqual(Object.keys(ours).sort(), ["/home", "/pay", "acme", "globex"]);
  for (const file of ["cpu.pb.gz", "export.pb.gz"]) {
    const lines = (await pprof(file, "-tags")).matchAll(/^ +([\d.]+) *\( *[\d.]+%\): (.*)$/gm);
    assert.deepEqual(Object.fromEntries([...lines].map(([, count, value]) => [value, Number(count)])), ours, file);
    for (const [tag, ...flags] of [
      ["route=/pay", "-tagfocus=route=^/pay$"],
      [["tenant=~ac.*", "route!=/pay"], "-tagfocus=tenant=^ac", "-tagignore=route=^/pay$"],
    ]) {
      const [, count] = /accounting for (\d+),/.exec(await pprof(file, "-top", "-nodefraction=0", ...flags));
      assert.equal((await server.api("top", { profile, tag })).samples, Number(count), `${file} ${flags}`);
    }
  }

  assert.match(await go("tool", "pprof", "-symbolize=none", "-tags", "heap.pb.gz"), /bytes: Total/);
  const heap = await server.upload(readFileSync(join(cwd, "heap.pb.gz")));
  const { weight, key_count } = await server.api("tags", { profile: heap.id, event: "inuse_space" });
  assert.deepEqual([weight >= 64 * 20100, key_count], [true, 0]);
});
