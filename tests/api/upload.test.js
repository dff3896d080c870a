import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { startServer } from "../support/server.js";
import { curl, FOLDED, holdUpload, LONG_PIPE, saved, STACKS } from "../support/uploads.js";

test("an upload is answered with its link and its counts", async (t) => {
  const server = await startServer(t);
  const body = recordingOf({ "cpu-clock:u": STACKS }, { period: 250 });
  const { status, headers, json, text } = await server.request("PUT", "/run.data", { body });
  assert.equal(status, 201);
  assert.equal(json.url, `${server.url}/p/${json.id}`);
  assert.equal(headers.location, json.url);
  assert.deepEqual([json.name, json.format, json.state], ["run.data", "perf", "ready"]);
  assert.deepEqual(json.events, [
    { name: "cpu-clock", recorded_name: "cpu-clock:u", unit: "nanoseconds", samples: 6, weight: 1500 },
  ]);
  assert.deepEqual(json.warnings, []);
  assert.match(text, /^\{\n {2}"url"/);
  const page = await server.request("GET", `/p/${json.id}`);
  assert.equal(page.status, 200);
  assert.match(page.headers["content-type"], /^text\/html/);
});

for (const pipe of [false, true])
  for (const chunked of [false, true])
    for (const expect of ["Expect: 100-continue", "Expect:"])
      test(`curl sends a ${pipe ? "pipe" : "file"}, ${chunked ? "chunked" : "sized"}, with "${expect}"`, async (t) => {
        const server = await startServer(t);
        const bytes = recordingOf(STACKS, { pipe });
        const source = chunked ? "-" : saved(bytes);
        const reply = await curl(["-v", "-H", expect, "-T", source, `${server.url}/`], bytes);
        assert.equal(reply.status, 201, reply.text);
        assert.equal(reply.stderr.includes("100 Continue"), expect !== "Expect:");
        assert.equal(/Transfer-Encoding: chunked/i.test(reply.stderr), chunked);
        assert.deepEqual(await server.stacks({ profile: reply.json.id }), FOLDED);
      });

test("every upload URL works, and the content decides the format", async (t) => {
  const server = await startServer(t);
  const forms = [
    ["PUT", "/", "upload"],
    ["PUT", "/a.json", "a.json"],
    ["PUT", "/caf%C3%A9%20run", "café run"],
    ["PUT", "/healthz", "healthz"],
    ["PUT", "/api/v1/profiles", "upload"],
    ["PUT", "/api/v1/profiles/", "upload"],
    ["PUT", "/api/v1/profiles/b.txt", "b.txt"],
    ["POST", "/api/v1/profiles", "upload"],
  ];
  for (const [method, path, name] of forms) {
    const headers = { "Content-Type": "application/x-www-form-urlencoded" };
    const reply = await server.request(method, path, { body: recordingOf(STACKS), headers });
    assert.deepEqual([reply.status, reply.json.name, reply.json.format], [201, name, "perf"], path);
  }
});

test("a file that arrives a few bytes at a time decodes the same", async (t) => {
  const server = await startServer(t);
  const bytes = recordingOf(STACKS);
  const { body, reply } = server.open("PUT", "/");
  for (let at = 0; at < bytes.length; at += 7)
    await new Promise((sent) => body.write(bytes.subarray(at, at + 7), sent));
  body.end();
  assert.deepEqual(await server.stacks({ profile: (await reply).json.id }), FOLDED);
});

test("samples are decoded, and shown as progress, while the body arrives", async (t) => {
  const server = await startServer(t);
  const half = LONG_PIPE.length >> 1;
  const { body, reply } = await holdUpload(server, "live", LONG_PIPE.subarray(0, half));
  const [progress] = (await server.api("uploads")).uploads;
  assert.ok(progress.samples > 0 && progress.samples < 1000, `${progress.samples} samples`);
  assert.deepEqual((await server.api("profiles")).profiles, []);
  body.end(LONG_PIPE.subarray(half));
  assert.equal((await reply).json.events[0].samples, 2000);
  assert.deepEqual((await server.api("uploads")).uploads, []);
});

test("concurrent uploads keep their own samples", async (t) => {
  const server = await startServer(t, { args: ["--workers", "2"] });
  const counts = Array.from({ length: 12 }, (_, i) => i + 1);
  await Promise.all(
    counts.map(async (count) => {
      const { id } = await server.upload(recordingOf({ [`f${count}`]: count }));
      assert.deepEqual(await server.stacks({ profile: id }), { [`app;f${count}`]: count });
    }),
  );
});
