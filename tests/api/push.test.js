// `stackyard push` as a client: inputs, output, exit status and servers that misbehave.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { client, linkedIds, NO_SERVER, refuse, startOnTerminal, startRelay } from "../support/client.js";
import { recordingOf } from "../support/perf-writer.js";
import { temporaryFolder } from "../support/process.js";
import { startServer } from "../support/server.js";
import { FOLDED, LONG_PIPE, saved, STACKS } from "../support/uploads.js";

const RECORDING = recordingOf(STACKS);

test("push prints only the link, and keeps names, labels and bytes as they are", async (t) => {
  const server = await startServer(t);
  const labels = ["--label", "query=a&b=c++ 100%", "--label=team=größe"];
  const { status, stdout, stderr } = await client(server.url, ["push", saved(RECORDING, "a b?#.data"), ...labels]);
  assert.deepEqual([status, stderr], [0, ""]);
  const [id] = linkedIds(stdout);
  const profile = await server.api(`profiles/${id}`);
  assert.deepEqual([profile.name, profile.labels], ["a b?#.data", { query: "a&b=c++ 100%", team: "größe" }]);
  assert.deepEqual((await server.get(`profiles/${id}/original`)).bytes, RECORDING);
});

test("push takes compressed files and standard input, and a name of the user's", async (t) => {
  const server = await startServer(t);
  const args = ["push", saved(gzipSync(RECORDING)), "-", "--label", "_name=nightly"];
  const { status, stdout, stderr } = await client(server.url, args, { input: RECORDING });
  assert.deepEqual([status, stderr, linkedIds(stdout).length], [0, "", 2]);
  for (const profile of linkedIds(stdout)) {
    assert.deepEqual(await server.stacks({ profile }), FOLDED);
    assert.equal((await server.api(`profiles/${profile}`)).name, "nightly");
  }
});

test("inputs that fail are named, and do not stop the others", async (t) => {
  const server = await startServer(t);
  const bad = [join(temporaryFolder(), "absent"), temporaryFolder(), saved(Buffer.alloc(0), "empty")];
  const { status, stdout, stderr } = await client(server.url, ["push", ...bad, saved(RECORDING)]);
  assert.equal(status, 1);
  assert.match(stderr, /absent: No such file.*\n.*is a folder.*\n.*empty: .*is empty/);
  assert.deepEqual(await server.stacks({ profile: linkedIds(stdout) }), FOLDED);
});

test("the profile's warnings go to standard error", async (t) => {
  const server = await startServer(t);
  const { status, stdout, stderr } = await client(server.url, ["push", saved(LONG_PIPE.subarray(0, -20))]);
  assert.deepEqual([status, linkedIds(stdout).length], [0, 1]);
  assert.match(stderr, /^stackyard: warning: .* \[truncated\]\n {4}fix: .+\n$/);
});

test("wrong usage exits 2 before anything is sent", async () => {
  for (const [args, cause, env] of [
    [[], /at least one file/],
    [["a", "--label", "service"], /--label.*KEY=VALUE/],
    [["a", "--label", "9=x"], /--label/],
    [["a", "--sources", "/absent"], /--sources.*not a folder/],
    [["a", "--symbol-path", "/absent"], /--symbol-path.*not a folder/],
    [["a", "--server", "file:///etc"], /--server.*not a server's address/],
    [["a"], /STACKYARD_URL.*not a server's address/, { STACKYARD_URL: "127.0.0.1:1" }],
    [["a"], /STACKYARD_TOKEN/, { STACKYARD_TOKEN: "a\r\nX-Other: b" }],
  ]) {
    const { status, stdout, stderr } = await client(NO_SERVER, ["push", ...args], { env });
    assert.deepEqual([status, stdout], [2, ""], args.join(" "));
    assert.match(stderr, cause);
  }
});

test("push says so when no server answers, without the address's password", async () => {
  const { status, stdout, stderr } = await client(NO_SERVER.replace("//", "//me:secret@"), ["push", saved(RECORDING)]);
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(stderr, /no server answers at http:\/\/me@127\.0\.0\.1:1 .*stackyard serve/);
});

test("--server beats STACKYARD_URL, and loopback skips any proxy", async (t) => {
  const server = await startServer(t);
  const env = { http_proxy: NO_SERVER, ALL_PROXY: NO_SERVER };
  const { status, stderr } = await client(NO_SERVER, ["push", saved(RECORDING), "--server", `${server.url}/`], { env });
  assert.deepEqual([status, stderr], [0, ""]);
  assert.deepEqual(await server.stacks(), FOLDED);
});

test("every request carries the token, and a 401 says where it goes", async (t) => {
  const relay = await startRelay(t, await startServer(t), ({ headers }, response) => {
    if (headers.authorization === "Bearer s3cret") return false;
    refuse(response, 401, "this needs a token");
    return true;
  });
  const args = ["push", saved(RECORDING)];
  assert.equal((await client(relay.url, args, { env: { STACKYARD_TOKEN: "s3cret\r\n" } })).status, 0);
  const refused = await client(relay.url, args);
  assert.equal(refused.status, 1);
  assert.match(refused.stderr, /this needs a token; set STACKYARD_TOKEN/);
});

test("a 503 is tried again with the whole body", async (t) => {
  const server = await startServer(t);
  const relay = await startRelay(t, server, (request, response) => {
    if (relay.seen.length > 2) return false;
    refuse(response, 503, "busy", { "Retry-After": "1" });
    return true;
  });
  const { status, stderr } = await client(relay.url, ["push", saved(RECORDING)]);
  assert.deepEqual([status, stderr], [0, ""]);
  assert.deepEqual(relay.puts().map(({ body }) => body), [RECORDING, RECORDING, RECORDING]);
  assert.deepEqual(await server.stacks(), FOLDED);
});

test("the server's reason is shown when it refuses before or in the middle of a body", async (t) => {
  const server = await startServer(t, { args: ["--max-upload", "100M"] });
  for (const [megabytes, cause] of [[101, /--max-upload.*HTTP 413/], [99, /not a profile.*HTTP 422/]]) {
    const { status, stdout, stderr } = await client(server.url, ["push", saved(Buffer.alloc(megabytes << 20, 0xfe))]);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, cause);
  }
});

test("replies from something else are explained, and cannot write to the terminal", async (t) => {
  const server = await startServer(t);
  for (const [answer, cause] of [
    [(response) => response.end("<html>"), /HTTP 200, and not as stackyard does/],
    [(response) => response.end("{}"), /did not answer as stackyard does/],
    [(response) => response.writeHead(502).end("Bad Gateway"), /HTTP 502.*proxy/],
    [(response) => response.writeHead(308, { Location: `${NO_SERVER}/x` }).end(), /redirects to .*:1\/x/],
    [(response) => response.destroy(), /the connection to .* failed/],
    [(response) => refuse(response, 400, "a\x1b[2Jb"), /: a \[2Jb/],
  ]) {
    const relay = await startRelay(t, server, (request, response) => answer(response) ?? true);
    const { status, stdout, stderr } = await client(relay.url, ["push", saved(RECORDING)]);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, cause);
  }
});

test("push waits while the profile is refreshing", async (t) => {
  let refreshing = 4;
  const relay = await startRelay(t, await startServer(t), ({ method }, response) => {
    return method === "GET" && refreshing > 0 && refreshing-- && response.end('{"state": "refreshing"}');
  });
  const { status } = await client(relay.url, ["push", saved(RECORDING)]);
  assert.deepEqual([status, refreshing, relay.seen.length - relay.puts().length], [0, 0, 5]);
});

test("a terminal gets a progress bar, which is erased before the link", async (t) => {
  const server = await startServer(t);
  const { status, stdout } = await startOnTerminal(server.url, ["push", saved(RECORDING)]).done;
  assert.equal(status, 0);
  assert.match(stdout, /\[#{20}\] 100% of .* perf\.data/);
  assert.match(stdout.split("\r\x1b[K").at(-1), /^http:\S+\r\n$/);
});
