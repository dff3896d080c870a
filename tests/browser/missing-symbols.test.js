import assert from "node:assert/strict";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { test } from "node:test";

import { PerfWriter } from "../support/perf-writer.js";
import { compileProgram, recordingOfProgram } from "../support/program.js";
import { runFix } from "../support/symbols.js";
import { copied, dropFile, openDashboard, sees, seesAfterPoll } from "./browser.js";

/** Uploads a recording of a program that the server cannot find at `path`. */
async function uploadNameless(server, path, leaf, samples) {
  const program = await compileProgram([leaf]);
  const recording = recordingOfProgram(program, { [`main;${leaf}`]: samples }, { path });
  const binary = readFileSync(program.path);
  rmSync(program.path);
  return { ...program, binary, id: (await server.upload(recording)).id };
}

const drop = (page, bytes) => dropFile(page.locator("main"), "app", bytes);
const modules = (page) => page.locator("tbody strong").allTextContents();

test("the worst comes first, with its command and profile, and goes when dropped", async (t) => {
  const { server, page } = await openDashboard(t, { fakeClock: true });
  const markup = "<img src=x onerror=alert(1)>";
  const worst = await uploadNameless(server, "/opt/demo/server", "serve", 9);
  const other = await uploadNameless(server, `/opt/demo/${markup}`, "work", 2);
  await page.goto("/symbols");
  await sees(page, "tbody", worst.buildId);
  assert.deepEqual(await modules(page), ["server", markup]);
  assert.equal(await page.locator("main img").count(), 0);
  assert.equal(await page.getAttribute("tbody a", "href"), `/p/${worst.id}?tab=modules`);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  assert.equal(await copied(page, "Command"), `curl -T /opt/demo/server ${server.url}/`);

  await drop(page, worst.binary);
  await seesAfterPoll(page, ".refresh-state", "Profiles refreshed");
  assert.equal((await server.api(`profiles/${worst.id}`)).hottest, "serve");
  assert.deepEqual(await modules(page), [markup]);
  await drop(page, other.binary);
  await seesAfterPoll(page, ".notice", "No symbols are missing");
});

test("a copied command works, and its file leaves the list", async (t) => {
  const { server, page } = await openDashboard(t, { fakeClock: true });
  const program = await compileProgram(["work"]);
  renameSync(program.path, `${program.path}.away`);
  await server.upload(recordingOfProgram(program, { "main;work": 3 }));
  await page.goto("/symbols");
  await page.getByRole("button", { name: "Copy curl" }).click();
  renameSync(`${program.path}.away`, program.path);
  await runFix(await copied(page, "Command"));
  await seesAfterPoll(page, ".notice", "No symbols are missing");
});

test("past a hundred files, the rest are shown on request", async (t) => {
  const { server, page } = await openDashboard(t);
  const writer = new PerfWriter().comm(100, "app");
  for (let i = 1; i <= 105; i++) {
    const address = i * 0x10000;
    writer.mmap({ pid: 100, path: `/opt/demo/lib${i}.so`, buildId: String(i).padStart(40, "a"), address, offset: 0, size: 0x1000 });
    writer.sample({ pid: 100, user: [address + 4] });
  }
  await server.upload(writer.file());
  await page.goto("/symbols");
  await sees(page, ".screen-head", "Over 100 files missing");
  assert.equal((await modules(page)).length, 100);
  await page.getByRole("button", { name: "Show more" }).click();
  await sees(page, ".screen-head", "105 files missing");
  assert.equal((await modules(page)).length, 105);
  assert.equal(await page.getByRole("button", { name: "Show more" }).count(), 0);
});
