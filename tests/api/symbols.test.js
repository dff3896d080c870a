import assert from "node:assert/strict";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { outputOf, temporaryFolder } from "../support/process.js";
import { compileProgram, recordingOfProgram } from "../support/program.js";
import { startServer } from "../support/server.js";
import { NAMED, UNNAMED } from "../support/symbols.js";

async function recorded(mapping) {
  const program = await compileProgram(["work"]);
  return { ...program, body: recordingOfProgram(program, { "main;work": 3 }, mapping?.(program)) };
}

async function decode(t, body, args = []) {
  const server = await startServer(t, { args });
  const { id, warnings } = await server.upload(body);
  const [module] = (await server.api(`profiles/${id}`)).modules;
  return { stacks: await server.stacks(), origin: module.symbols, warnings };
}

async function splitDebugFile(path, debugFile) {
  mkdirSync(dirname(debugFile), { recursive: true });
  await outputOf("objcopy", ["--only-keep-debug", path, debugFile]);
  await outputOf("objcopy", ["--strip-all", `--add-gnu-debuglink=${debugFile}`, path]);
}

test("the recorded path names addresses when its build-id matches", async (t) => {
  const { body } = await recorded();
  assert.deepEqual(await decode(t, body), { stacks: NAMED, origin: "host", warnings: [] });
});

test("--host-symbols no ignores this host's files", async (t) => {
  const { body } = await recorded();
  assert.deepEqual((await decode(t, body, ["--host-symbols", "no"])).stacks, UNNAMED);
});

test("a rebuilt program gives no names, and a warning that says what to do", async (t) => {
  const { body, path, buildId } = await recorded();
  await compileProgram(["impostor"], path);
  const { stacks, warnings } = await decode(t, body, ["--symbol-path", dirname(path)]);
  assert.deepEqual(stacks, UNNAMED);
  assert.equal(warnings[0].code, "missing-symbols");
  assert.ok(warnings[0].message.includes(buildId.slice(0, 8)), warnings[0].message);
  assert.ok(warnings[0].fix.startsWith(`curl -T ${path} http`), warnings[0].fix);
});

test("with no build-id, another file at the recorded path gives no names", async (t) => {
  const { body } = await recorded(({ inode }) => ({ buildId: undefined, inode: inode + 1 }));
  assert.deepEqual((await decode(t, body)).stacks, UNNAMED);
});

test("a stripped program is named by its debug link", async (t) => {
  const { body, path } = await recorded();
  const debugFile = join(dirname(path), ".debug", "names.dbg");
  await splitDebugFile(path, debugFile);
  assert.deepEqual((await decode(t, body)).stacks, NAMED);
  rmSync(debugFile);
  assert.deepEqual((await decode(t, body)).stacks, UNNAMED);
});

for (const [layout, place] of Object.entries({
  "its name": () => "app",
  "its recorded path": ({ path }) => path,
  "a debuginfod cache": ({ buildId }) => `${buildId}/executable`,
}))
  test(`--symbol-path finds a program by ${layout}`, async (t) => {
    const program = await recorded();
    const folder = temporaryFolder();
    const moved = join(folder, place(program));
    mkdirSync(dirname(moved), { recursive: true });
    renameSync(program.path, moved);
    const found = await decode(t, program.body, ["--symbol-path", temporaryFolder(), "--symbol-path", folder]);
    assert.deepEqual(found, { stacks: NAMED, origin: "symbol-path", warnings: [] });
  });

test("a debug file in a .build-id tree is enough without the program", async (t) => {
  const { body, path, buildId } = await recorded();
  const folder = temporaryFolder();
  await splitDebugFile(path, join(folder, ".build-id", buildId.slice(0, 2), `${buildId.slice(2)}.debug`));
  rmSync(path);
  assert.deepEqual((await decode(t, body, ["--symbol-path", folder])).stacks, NAMED);
});

test("a recorded path that is a FIFO is never opened", async (t) => {
  const { body, path } = await recorded();
  rmSync(path);
  await outputOf("mkfifo", [path]);
  assert.deepEqual((await decode(t, body)).stacks, UNNAMED);
});
