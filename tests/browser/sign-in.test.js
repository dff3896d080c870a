import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { graphIsDrawn, openDashboard, sees } from "./browser.js";

async function signIn(page, token) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.keyboard.press("Enter");
}

test("a shared link asks for a token, opens, and is closed again by signing out", async (t) => {
  const { server, page } = await openDashboard(t, { team: {}, refusals: [401] });
  const link = `${(await server.upload(recordingOf({ work: 1 }))).url}?search=work`;
  await page.goto(link);
  await signIn(page, "wröng ✓");
  await sees(page, ".failure", "unknown");
  await signIn(page, ` ${await server.tokenFor("read", "viewer")} `);
  await graphIsDrawn(page);
  assert.equal(page.url(), link);
  assert.deepEqual(await page.evaluate(() => [document.cookie, localStorage.length]), ["", 0]);
  await page.reload();
  await graphIsDrawn(page);
  await sees(page, ".account", "viewer");
  for (const name of ["Edit", "Upload"]) assert.equal(await page.getByRole("button", { name }).count(), 0);
  await page.keyboard.press("7");
  await sees(page, ".tab-body", /Uploaded by\s*admin/);
  await page.getByRole("button", { name: "Sign out" }).click();
  await sees(page, "h1", "Sign in");
});

test("an edit outlives a revoked token", async (t) => {
  const { server, page } = await openDashboard(t, { team: {}, refusals: [401] });
  await page.goto((await server.upload(recordingOf({ work: 1 }))).url);
  await signIn(page, await server.tokenFor("write", "editor"));
  await graphIsDrawn(page); // or its request could be the first to be refused
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Note").fill("typed at length");
  await server.request("DELETE", "/api/v1/tokens/editor");
  await page.getByRole("button", { name: "Save" }).click();
  await signIn(page, server.token);
  await sees(page, ".account", "admin");
  await page.getByRole("button", { name: "Save" }).click();
  await sees(page, ".note", "typed at length");
});

test("where anyone may read, the archive opens, and its commands carry a token", async (t) => {
  const { server, page } = await openDashboard(t, { team: { args: ["--anonymous", "read"] } });
  await page.goto("/");
  await sees(page, ".shell", 'curl --oauth2-bearer "$STACKYARD_TOKEN" -T perf.data');
  await page.getByRole("button", { name: "Sign in" }).click();
  await signIn(page, server.token);
  await page.getByRole("button", { name: "Upload" }).waitFor();
});
