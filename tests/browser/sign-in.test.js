import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { start, until } from "../support/process.js";
import { bearer, startServer } from "../support/server.js";
import { buildApp } from "../support/symbols.js";
import { graphIsDrawn, openDashboard, openPage, sees } from "./browser.js";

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

/** The server's address by way of a relay that runs as `nobody`, whose requests they then are. */
async function asAnotherUser(t, server) {
  const script = `process.setuid(65534);
    const relay = net.createServer((near) => stream.pipeline(near, net.connect(${new URL(server.url).port}, "127.0.0.1"), near, () => {}));
    relay.listen(0, "127.0.0.1", () => console.log(String(relay.address().port)));`;
  const { child, output } = start(process.execPath, ["-e", script]);
  t.after(() => child.kill());
  return `http://127.0.0.1:${await until("the relay", () => output.stdout.trim())}`;
}

test("another user of a personal server signs in and out", { skip: process.getuid() !== 0 && "only root can act as another user" }, async (t) => {
  const page = await openPage(t);
  const server = await startServer(t);
  const { token } = (await server.request("PUT", "/api/v1/tokens/guest?role=read")).json;
  await page.goto(await asAnotherUser(t, server));
  await sees(page, ".sign-in", "another user’s personal server");
  await signIn(page, token);
  await sees(page, ".shell", "--oauth2-bearer");
  await sees(page, ".account", "guest");
  assert.equal(await page.getByRole("button", { name: "Upload" }).count(), 0);
  await page.getByRole("button", { name: "Sign out" }).click();
  await sees(page, "h1", "Sign in");

  await page.goto(server.url);
  await sees(page, ".shell", "curl -T perf.data");
  assert.equal(await page.locator(".account").count(), 0);
});

test("the role upload is offered attaching only on its own profiles", async (t) => {
  const { server, page } = await openDashboard(t, { team: { args: ["--anonymous", "read"] } });
  const app = await buildApp();
  rmSync(app.path);
  const token = await server.tokenFor("upload");
  const own = (await server.request("PUT", "/", { body: app.anonymous, headers: bearer(token) })).json;
  const targets = page.locator(".drop-target");
  await page.goto(`${own.url}?tab=modules`);
  await sees(page, ".offer", "binary");
  assert.equal(await targets.count(), 0);
  await page.getByRole("button", { name: "Sign in" }).click();
  await signIn(page, token);
  await targets.waitFor();

  await page.goto(`${(await server.upload(app.anonymous)).url}?tab=modules`);
  await sees(page, ".command", "the uploader’s token");
  assert.equal(await targets.count(), 0);
});

test("a page that only watches does not interrupt typing to ask for a token", async (t) => {
  const { server, page } = await openDashboard(t, { team: {}, refusals: [401] });
  await page.goto((await server.upload("f 1\n")).url);
  await signIn(page, await server.tokenFor("write", "editor"));
  await graphIsDrawn(page);
  await page.getByRole("button", { name: "Edit" }).click();
  await server.request("DELETE", "/api/v1/tokens/editor");
  for (let i = 0; i < 2; i++)
    await Promise.all([page.waitForResponse((reply) => reply.status() === 401), page.evaluate(() => dispatchEvent(new Event("focus")))]);
  assert.equal(await page.locator(".sign-in").count(), 0);
});
