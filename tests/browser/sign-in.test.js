import assert from "node:assert/strict";
import { rmSync } from "node:fs";

import { recordingOf } from "../support/perf-writer.js";
import { start, until } from "../support/process.js";
import { bearer, startServer } from "../support/server.js";
import { buildApp } from "../support/symbols.js";
import { chooseFiles, dropFile, graphIsDrawn, holdRequests, openDashboard, openPage, sees, seesToast, settled } from "./browser.js";
import { mainPath, test } from "./main-paths.js";

async function signIn(page, token) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.keyboard.press("Enter");
}

mainPath("a shared link asks for a token, opens, and is closed again by signing out", async (t) => {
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
  await page.getByRole("link", { name: "Details" }).click();
  await sees(page, ".tab-body", /Uploaded by\s*admin/);
  await page.getByRole("button", { name: "Sign out" }).click();
  await sees(page, "h1", "Sign in");
});

test("an edit outlives a revoked token", async (t) => {
  const { server, page } = await openDashboard(t, { team: {}, refusals: [401] });
  await page.goto((await server.upload(recordingOf({ work: 1 }))).url);
  await signIn(page, await server.tokenFor("write", "editor"));
  await graphIsDrawn(page);
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Note").fill("typed at length");
  await server.request("DELETE", "/api/v1/tokens/editor");
  await page.getByRole("button", { name: "Save" }).click();
  await signIn(page, server.token);
  await sees(page, ".account", "admin");
  await page.getByRole("button", { name: "Save" }).click();
  await sees(page, ".note", "typed at length");
});

test("where anyone may read, the archive opens, and has commands with a token once one may upload", async (t) => {
  const { server, page } = await openDashboard(t, { team: { args: ["--anonymous", "read"] } });
  await page.goto("/archive");
  await sees(page, ".welcome .read-only-note", "role upload");
  assert.equal(await page.locator(".shell:visible").count(), 0);
  await page.getByRole("button", { name: "Sign in" }).click();
  await signIn(page, server.token);
  await page.getByRole("button", { name: "Upload" }).waitFor();
  await sees(page, ".shell", 'curl --oauth2-bearer "$STACKYARD_TOKEN" -T perf.data');
  assert.equal(await page.locator(".read-only-note:visible").count(), 0);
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
  await sees(page, ".read-only-note", "only read");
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
  await settled();
  assert.equal(await page.locator(".sign-in").count(), 0);
});

/** Signs in with a new token of this role. Returns a function that revokes it. */
async function signInAs(server, page, role) {
  await signIn(page, await server.tokenFor(role, "guest"));
  await sees(page, ".account", "guest");
  return () => server.request("DELETE", "/api/v1/tokens/guest");
}

/** Keeps the Symbols screen's poll from meeting a revoked token, which would open the dialog too early. */
async function stopPolling(page) {
  await holdRequests(page, "**/api/v1/symbols/missing?*");
  await settled();
}

const dialog = (page) => page.getByRole("dialog", { name: "Sign in" });

test("after a token is revoked, the dialog comes once, and signing in resumes the page", async (t) => {
  const { server, page } = await openDashboard(t, { team: {}, refusals: [401], fakeClock: true });
  await server.upload("f 1\n", { _name: "before" });
  await page.goto("/symbols");
  const revoke = await signInAs(server, page, "read");
  await sees(page, ".notice", "No symbols are missing");
  await revoke();
  await page.clock.fastForward(60_000);
  await dialog(page).getByRole("button", { name: "Cancel" }).click();
  await sees(page, ".signed-out", "revoked");
  assert.doesNotMatch(await page.textContent("body"), /curl|guest|Could not/);

  const sessionChecked = page.waitForResponse("**/session");
  await page.getByRole("link", { name: "Go to the archive" }).click();
  await (await sessionChecked).finished();
  await page.clock.fastForward(60_000);
  await settled();
  assert.equal(await dialog(page).count(), 0);
  await page.getByRole("button", { name: "Sign in" }).click();
  await signIn(page, server.token);
  await sees(page, "tbody", "before");
  assert.equal(await page.locator(".signed-out:visible").count(), 0);
});

test("every screen loads what was refused, once the user has signed in again", async (t) => {
  const { server, page } = await openDashboard(t, { team: {}, refusals: [401] });
  const { id } = await server.upload("main;parse 5\n");
  const other = await server.upload("main;parse 9\n");
  await page.goto("/symbols");
  let revoke = await signInAs(server, page, "read");
  for (const [path, loaded] of [
    [`/p/${id}`, '.flame[aria-busy="false"] canvas[width]'],
    [`/p/${id}?tab=functions`, "tbody :text('parse')"],
    [`/compare?base.profile=${id}&profile=${other.id}`, "tbody :text('parse')"],
    ["/history", ".trend-chart"],
    ["/archive", "tbody tr"],
  ]) {
    // The old screen ends first. Its own requests could open the dialog, which the navigation would close.
    const release = await holdRequests(page, "**/api/v1/**");
    await page.evaluate((path) => (history.pushState(null, "", path), dispatchEvent(new Event("popstate"))), path);
    await revoke();
    release();
    await dialog(page).waitFor();
    revoke = await signInAs(server, page, "read");
    await page.locator(loaded).first().waitFor();
    assert.doesNotMatch(await page.textContent("main"), /Could not/, path);
  }
});

test("a reply from before signing in does not sign the user out", async (t) => {
  const { server, page } = await openDashboard(t, { team: {}, refusals: [401] });
  await page.goto("/symbols");
  await (await signInAs(server, page, "read"))();
  const comeBack = () => page.evaluate(() => dispatchEvent(new Event("focus")));
  await comeBack();
  await sees(page, "dialog", "Sign in");
  const late = [];
  await page.route("**/api/v1/session", async (route) =>
    route.request().headers().authorization ? route.fallback() : late.push([route, await route.fetch()]));
  await comeBack(); // this asks for the session, and so does the list that is refused
  await until("both replies", () => late.length === 2);
  await signIn(page, server.token);
  await page.locator(".account", { hasText: "admin" }).waitFor();
  for (const [route, response] of late) await route.fulfill({ response });
  await settled();
  assert.equal(await page.locator(".signed-out:visible, dialog").count(), 0);
});

test("signing in from another tab resumes this one", async (t) => {
  const { server, page } = await openDashboard(t, { team: {}, refusals: [401] });
  await server.upload("f 1\n", { _name: "before" });
  await page.goto("/symbols");
  const revoke = await signInAs(server, page, "read");
  await sees(page, ".notice", "No symbols are missing");
  await stopPolling(page);
  await revoke();
  await page.getByRole("link", { name: "Go to the archive" }).click();
  await dialog(page).waitFor();
  const tab = await page.context().newPage();
  await tab.goto("/symbols");
  await signInAs(server, tab, "read");
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await sees(page, "tbody", "before");
  await dialog(page).waitFor({ state: "detached" });
});

test("uploads that a revoked token stopped go on after signing in", async (t) => {
  const { server, page } = await openDashboard(t, { team: { args: ["--anonymous", "read"] }, refusals: [401] });
  await page.goto("/symbols");
  await page.getByRole("button", { name: "Sign in" }).click();
  const revoke = await signInAs(server, page, "upload");
  await stopPolling(page);
  await revoke();
  const files = Object.fromEntries([..."abcde"].map((name) => [name, Buffer.from(`main;${name} 1\n`)]));
  await chooseFiles(page, () => page.getByRole("button", { name: "Upload symbols" }).click(), files);
  await signIn(page, server.token);
  await sees(page, ".upload-tray", "5 uploads: 5 stored");
  assert.deepEqual((await server.api("profiles")).profiles.map(({ name }) => name).sort(), [..."abcde"]);
});

test("a reader is not invited to upload, and a dropped file is not sent", async (t) => {
  const { server, page } = await openDashboard(t, { team: {} });
  const app = await buildApp();
  rmSync(app.path);
  await server.upload(app.recording);
  await page.goto("/symbols");
  await signInAs(server, page, "read");
  await sees(page, ".read-only-note", "role upload");
  assert.doesNotMatch(await page.innerText("body"), /Drop|Upload/);
  await dropFile(page.locator("main"), "app", app.full);
  await seesToast(page, "Your token may only read");
  assert.match(await page.textContent(".drop-overlay"), /may only read/);
  assert.equal(await page.locator(".upload").count(), 0);
  await page.getByRole("link", { name: "Compare" }).click();
  await sees(page, ".shell .read-only-note", "more than read");
});

test("a push token is told what it is for", async (t) => {
  const { server, page } = await openDashboard(t, { team: {} });
  await page.goto("/");
  await signIn(page, await server.tokenFor("push"));
  await sees(page, ".failure", "lets agents send data and reads nothing");
  assert.deepEqual(await page.context().cookies(), []);
});
