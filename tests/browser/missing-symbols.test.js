import assert from "node:assert/strict";
import { readFileSync, renameSync, rmSync } from "node:fs";

import { PerfWriter } from "../support/perf-writer.js";
import { compileProgram, recordingOfProgram } from "../support/program.js";
import { buildApp, NAMED, runFix, settledStacks, UNNAMED } from "../support/symbols.js";
import { becomes, copied, dropFile, openDashboard, sees, seesAfterPoll } from "./browser.js";
import { mainPath, test } from "./main-paths.js";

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

mainPath("the worst comes first, with its command and profile, and goes when dropped", async (t) => {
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

test("a file of another build is told both build-ids", async (t) => {
  const { server, page } = await openDashboard(t);
  const wanted = await uploadNameless(server, "/opt/demo/app", "serve", 9);
  const other = await buildApp("other");
  await page.goto("/symbols");
  await sees(page, "tbody", wanted.buildId);
  await drop(page, other.full);
  await sees(page, ".upload-warning", `Its build-id is ${wanted.buildId}, and this file’s is ${other.buildId}`);
  assert.deepEqual(await modules(page), ["app"]);
});

test("a stripped copy is told that the debug file is still needed", async (t) => {
  const { server, page } = await openDashboard(t);
  const app = await buildApp();
  rmSync(app.path);
  await server.upload(app.stripped);
  await server.upload(app.recording);
  await page.goto("/symbols");
  await sees(page, "tbody", "debug file");
  await drop(page, app.stripped);
  await sees(page, ".upload-warning", "still needs its debug file");
});

test("a file with no recorded build-id names nothing when dropped, and leads to where it does", async (t) => {
  const { server, page } = await openDashboard(t, { refusals: [422] });
  const app = await buildApp();
  rmSync(app.path);
  const { id } = await server.upload(app.anonymous);
  await page.goto("/symbols");
  await sees(page, "h2", "For one profile at a time");
  assert.doesNotMatch(await page.innerText("main"), /Drop/);
  assert.equal(await page.getByRole("link", { name: "attach it" }).getAttribute("href"), `/p/${id}?tab=modules`);
  for (const bytes of [app.withoutId, app.full]) await drop(page, bytes);
  await becomes(() => page.locator(".upload-warning", { hasText: "No build-id was recorded" }).count(), 2);
  assert.deepEqual(await settledStacks(server, id), UNNAMED);

  await page.locator(".upload-warning a").first().click();
  await dropFile(page.locator(".drop-target"), "app", app.full);
  await becomes(() => server.stacks({ profile: id }), NAMED);
});

test("a kallsyms or a perf map never becomes a profile, and leads to the one that lacks it", async (t) => {
  const { server, page } = await openDashboard(t);
  const text = 0xffffffff81000000n;
  const writer = new PerfWriter({ kernel: "5.0.0-other" }).comm(100, "app");
  writer.mmap({ pid: -1, path: "[kernel.kallsyms]_text", buildId: "ab".repeat(20), address: text, offset: text, size: 0x1000 });
  const { id } = await server.upload(writer.sample({ pid: 100, kernel: [text + 4n] }).file());
  await page.goto("/symbols");
  await sees(page, "section:has(h2:text('For one profile')) tbody", "kallsyms");
  await dropFile(page.locator("main"), "kallsyms", "ffffffff81000000 T _text\n");
  assert.equal(await page.getAttribute(".upload-warning a", "href"), `/p/${id}?tab=modules`);
  await dropFile(page.locator("main"), "perf-7.map", "1000 20 script.js 12\n");
  await sees(page, ".upload .failure", "no profile lacks one");
  assert.equal((await server.api("profiles")).profiles.length, 1);
});
