import assert from "node:assert/strict";
import { test } from "node:test";

import { recordingOf } from "../support/perf-writer.js";
import { assertRefused, startServer } from "../support/server.js";

test("a bad or unknown parameter is a 400 that names it", async (t) => {
  const server = await startServer(t);
  const { id } = await server.upload(recordingOf({ f: 1 }));
  const routes = ["profiles", `profiles/${id}`, `profiles/${id}/original`, "uploads", "labels", "top", "flame", "timeline", "export"];
  for (const [route, parameters] of [
    ...routes.map((route) => [route, { colour: "red" }]),
    ["profiles", { limit: 0 }],
    ["profiles", { limit: 1001 }],
    ["profiles", { cursor: "next" }],
    ["top", { limit: -1 }],
    ["top", { limit: "1e3" }],
    ["top", { limit: [1, 2] }],
    ["top", { by: "colour" }],
    ["top", { format: "jpeg" }],
    ["top", { inline: "maybe" }],
    ["flame", { max_nodes: 0 }],
    ["flame", { search: "a\0b" }],
    ["export", { format: "jpeg" }],
    ["export", { value: "colour" }],
    ...["service", "=x", "1a=x", "a~b", "a=~(", "a=~x)|(y", Array(33).fill("a=b")].map((match) => ["labels", { match }]),
    ...["yesterday", "now-7", "now+1d", "2026-01-31", ""].map((from) => ["profiles", { from }]),
    ["top", { to: 1, from: 2 }],
    ["top", { pid: "1,2" }],
    ["top", { tid: "x" }],
    ["top", { cpu: -1 }],
    ["top", { comm: Array(257).fill("a") }],
    ...["-1", "nan", "1s", ""].map((start) => ["top", { start }]),
    ["top", { end: 1, start: 2 }],
    ["top", { focus: "(" }],
    ["top", { ignore: "(*LIMIT_MATCH=9)a" }],
    ["top", { hide: ["a", "b"] }],
    ["top", { invert: 2 }],
    ["top", { recursion: "yes" }],
    ["top", { "base.profile": id }],
    ["flame", { "base.match": "x" }],
    ["flame", { "base.colour": "red" }],
    ["timeline", { buckets: 0 }],
    ["timeline", { lanes: 21, buckets: 100000 }],
    ["function", { name: "" }],
    ["function", { colour: "red", name: "f" }],
    ["trend", { focus: "f", name: "f" }],
    ["search", { q: [] }],
    ["search", { comm: "app", q: "f" }],
  ])
    assertRefused(await server.get(route, parameters), 400, new RegExp(`^${Object.keys(parameters)[0]}: `));
});

test("an unknown path is a 404, and a wrong method a 405 that lists the right ones", async (t) => {
  const server = await startServer(t);
  for (const path of ["/nothing", "/api/v1/nothing", "/assets/nothing.js", "/assets/../Makefile"])
    assertRefused(await server.request("GET", path), 404, /nothing at/);
  const reply = await server.request("DELETE", "/api/v1/top");
  assertRefused(reply, 405, /GET/);
  assert.equal(reply.headers.allow, "GET");
});

test("/healthz answers GET and HEAD", async (t) => {
  const server = await startServer(t);
  assert.equal((await server.request("GET", "/healthz")).text, "ok\n");
  assert.equal((await server.request("HEAD", "/healthz")).status, 200);
});

test("the dashboard's assets are served from the program, under a policy", async (t) => {
  const server = await startServer(t);
  const page = await server.request("GET", "/");
  assert.match(page.headers["content-security-policy"], /default-src 'none'/);
  const script = await server.request("GET", "/assets/main.js");
  assert.equal(script.status, 200);
  assert.match(script.headers["content-type"], /^text\/javascript/);
});

test("the page names its assets by release, to be kept, and preloads just what it imports", async (t) => {
  const server = await startServer(t);
  const get = (path) => server.request("GET", path);
  const page = (await get("/")).text;
  const [main] = /\/assets\/\w+\/main\.js/.exec(page);
  assert.match((await get(main)).headers["cache-control"], /immutable/);
  assert.equal((await get("/assets/main.js")).headers["cache-control"], "no-cache");
  assert.equal((await get("/assets/000000000000/main.js")).status, 404);
  assert.doesNotMatch((await get(main.replace("main.js", "styles.css"))).text, /@import/);

  const imported = new Set([main]);
  for (const path of imported)
    for (const [, target] of (await get(path)).text.matchAll(/ from "(.*)";$/gm))
      imported.add(new URL(target, server.url + path).pathname);
  const preloaded = [...page.matchAll(/"modulepreload" href="(.*?)"/g)].map(([, path]) => path);
  assert.deepEqual(new Set([main, ...preloaded]), imported);
});

test("a request's headers may take about 512 KiB", async (t) => {
  const server = await startServer(t);
  const padded = (kilobytes) => server.request("GET", "/healthz", { headers: { "X-Padding": "x".repeat(kilobytes << 10) } });
  assert.equal((await padded(480)).status, 200);
  assert.equal((await padded(512)).status, 431);
});
