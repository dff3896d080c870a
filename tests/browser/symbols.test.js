import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { test } from "node:test";

import { build, profileOf } from "../support/call-sites.js";
import { compileProgram, recordingOfProgram } from "../support/program.js";
import { pushFile, T0 } from "../support/series.js";
import { chooseFiles, copied, graphIsDrawn, holdRequests, openDashboard, sees } from "./browser.js";

/** Opens the profile of a program that the server cannot find. */
async function openNameless(t, prepare) {
  const program = await compileProgram(["work"]);
  const recording = recordingOfProgram(program, { "main;work": 3 });
  const binary = readFileSync(program.path);
  rmSync(program.path);
  const { server, page } = await openDashboard(t);
  const prepared = await prepare?.(page);
  await page.goto((await server.upload(recording)).url);
  await graphIsDrawn(page);
  return { server, page, program, binary, prepared };
}

async function assertNamed(page) {
  await page.locator("main:not(:has(.health-box, .refreshing))").waitFor();
  await graphIsDrawn(page);
  await page.locator("canvas").hover({ position: { x: 50, y: 70 } });
  await sees(page, ".full-name", "work");
}

test("the fix for missing symbols is a command to copy, and its result shows", async (t) => {
  const { server, page, program, binary } = await openNameless(t);
  await page.getByLabel("Health").getByRole("button", { name: "Copy" }).click();
  assert.equal(await copied(page, "Command"), `curl -T ${program.path} ${server.url}/`);

  await server.upload(binary);
  await page.evaluate("dispatchEvent(new Event('focus'))");
  await assertNamed(page);
});

test("a fix is noticed even if the reader is back before the page's last part has come", async (t) => {
  const { server, page, binary, prepared: release } = await openNameless(t, (page) => holdRequests(page, "**/watch.js"));
  await server.upload(binary);
  await page.evaluate("dispatchEvent(new Event('focus'))");
  release();
  await assertNamed(page);
});

test("a program uploaded from the page names the profile on screen", async (t) => {
  const { page, binary } = await openNameless(t);
  const address = page.url();
  await chooseFiles(page, () => page.getByRole("button", { name: "Upload" }).click(), { app: binary });
  await sees(page, ".upload", "Symbols stored; 1 profile is being refreshed");
  await assertNamed(page);
  assert.equal(page.url(), address);
});

test("a file that only series lack is listed with their services", async (t) => {
  const app = await build();
  const body = profileOf(app);
  rmSync(app.path, { force: true });
  const { server, page } = await openDashboard(t);
  for (const service of ["shop", "cart"]) await pushFile(server, { service }, T0, body);
  await page.goto(`${server.url}/symbols`);
  await sees(page, "td.number div", "2 services");
});
