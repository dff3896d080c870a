import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { run, STACKYARD } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { assertNothingStored, FOLDED, holdUpload, STACKS } from "../support/uploads.js";

const body = recordingOf(STACKS);
const serveOn = (data) => run(STACKYARD, ["serve", "--listen", "127.0.0.1:0", "--data", data]);

for (const ending of ["stop", "kill"])
  test(`an acknowledged upload survives a ${ending}`, async (t) => {
    const first = await startServer(t);
    const profile = await first.upload(body, { service: "api" });
    await first[ending]();
    const second = await startServer(t, { data: first.data });
    const url = `${second.url}/p/${profile.id}`;
    assert.deepEqual((await second.api("profiles")).profiles, [{ ...profile, url }]);
    assert.deepEqual(await second.stacks({ profile: profile.id }), FOLDED);
    assert.deepEqual((await second.get(`profiles/${profile.id}/original`)).bytes, body);
  });

test("a kill in the middle of an upload leaves nothing behind", async (t) => {
  const first = await startServer(t);
  await holdUpload(first, "unfinished");
  await first.kill();
  await assertNothingStored(await startServer(t, { data: first.data }));
});

test("an original is served as a download that cannot run", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(body);
  const { headers } = await server.get(`profiles/${id}/original`);
  assert.equal(headers["x-content-type-options"], "nosniff");
  assert.match(headers["content-security-policy"], /sandbox/);
});

test("_original=drop keeps the profile and no raw bytes", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(body, { _original: "drop" });
  assert.deepEqual(await server.stacks({ profile: id }), FOLDED);
  assertRefused(await server.get(`profiles/${id}/original`), 404, /original/);
  for (const folder of ["incoming", "originals"])
    assert.deepEqual(readdirSync(join(server.data, folder)), []);
});

test("a second server on one folder is refused and disturbs nothing", async (t) => {
  const server = await startServer(t);
  const upload = await holdUpload(server, "live");
  const { status, stderr } = await serveOn(server.data);
  assert.equal(status, 1);
  assert.match(stderr, /another stackyard is using the data folder/);
  upload.body.end();
  assert.equal((await upload.reply).status, 201);
});

test("originals are not swept away when the database is missing", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(body);
  await server.stop();
  rmSync(join(server.data, "stackyard.db"));
  const { status, stderr } = await serveOn(server.data);
  assert.equal(status, 1);
  assert.match(stderr, /stackyard\.db is missing/);
  assert.deepEqual(readdirSync(join(server.data, "originals")), [id]);
});
