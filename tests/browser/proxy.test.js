// The dashboard behind deploy/nginx.conf.
import assert from "node:assert/strict";
import { test } from "node:test";

import { freePort, startNginx } from "../support/nginx.js";
import { recordingOf } from "../support/perf-writer.js";
import { startTeamServer } from "../support/server.js";
import { openPage } from "./browser.js";

test("through nginx, a link opens after signing in, and the profile can be edited", async (t) => {
  const port = await freePort();
  const server = await startTeamServer(t, { args: ["--public-url", `https://127.0.0.1:${port}`] });
  const nginx = await startNginx(port, server.url);
  t.after(() => nginx.stop());
  const page = await openPage(t, { ignoreHTTPSErrors: true });

  const { id, url } = await server.upload(recordingOf({ work: 1 }));
  await page.goto(url);
  await page.getByLabel("Token", { exact: true }).fill(server.token);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByLabel("Note").fill("by way of the proxy");
  await page.getByRole("button", { name: "Save" }).click();
  await page.locator(".note", { hasText: "by way of the proxy" }).waitFor();
  assert.equal((await server.api(`profiles/${id}`)).note, "by way of the proxy");
  assert.deepEqual((await page.context().cookies()).map(({ secure }) => secure), [true]);
});
