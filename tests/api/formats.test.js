import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { sql } from "../support/folder.js";
import { recordingOf } from "../support/perf-writer.js";
import { run, STACKYARD } from "../support/process.js";
import { assertRefused, startServer } from "../support/server.js";
import { settled, tarOf, warningCodes } from "../support/symbols.js";
import { assertNothingStored, FOLDED, STACKS } from "../support/uploads.js";

const frames = [0, 1].map((index) => ({ method_idx: index, file_idx: 2, lineno: null }));
const SAMPLES = {
  folded: "app;main;parse 1\n",
  "perf-script": "app 8 10.000001: cycles: \n\t1155 parse (/app)\n\t1200 main (/app)\n",
  bcc: "    parse\n    main\n    -                app (8)\n        1\n",
  bpftrace: "@[\n    parse+1\n    main+2\n, app]: 1\n",
  rbperf: JSON.stringify({ symbols: ["parse", "main", "a.rb"], samples: [{ stack: frames, comm: "app", pid: 8 }] }),
};

test("each text format is known by its content, compressed, in UTF-16 or plain", async (t) => {
  const server = await startServer(t);
  for (const [format, text] of Object.entries(SAMPLES))
    for (const body of [Buffer.from(text), gzipSync(text), Buffer.from(`\ufeff${text}`, "utf16le")]) {
      const profile = await server.upload(body);
      assert.equal(profile.format, format);
      assert.deepEqual(profile.warnings, []);
      assert.deepEqual(await server.stacks({ profile: profile.id }), { "app;main;parse": 1 });
    }
});

test("lines that cannot be read are counted, with the first one's number", async (t) => {
  const server = await startServer(t);
  const { warnings } = await server.upload(Buffer.from("a;b 1\n\noops\na;c 2\nagain\na;d 3\n"));
  assert.deepEqual(warnings.map((warning) => warning.code), ["skipped-lines"]);
  assert.match(warnings[0].message, /^2 lines .* line 3$/);
});

test("other text is a 422 that lists the formats", async (t) => {
  const server = await startServer(t);
  const reply = await server.request("PUT", "/", { body: Buffer.from("workers: 4\nport: 80\n") });
  for (const format of [...Object.keys(SAMPLES), "pprof"]) assertRefused(reply, 422, new RegExp(format));
  await assertNothingStored(server);
});

test("_format overrides detection", async (t) => {
  const server = await startServer(t);
  const body = Buffer.from("Idle thread 3\n");
  const put = (query) => server.request("PUT", `/${query}`, { body });
  assertRefused(await put(""), 422, /not a profile/);
  assertRefused(await put("?_format=bcc"), 422, /bcc/);
  assertRefused(await put("?_format=guess"), 400, /_format/);
  const profile = await server.upload(body, { _format: "folded" });
  assert.deepEqual(await server.stacks({ profile: profile.id }), { "Idle thread": 3 });
});

test("in an archive a perf.data outranks text, and two texts are refused", async (t) => {
  const server = await startServer(t);
  const { folded, bcc } = SAMPLES;
  const profile = await server.upload(await tarOf({ folded, bcc, "perf.data": recordingOf(STACKS), after: folded }));
  assert.equal(profile.format, "perf");
  assert.equal(profile.events[0].samples, Object.values(FOLDED).reduce((sum, count) => sum + count));
  assert.equal((await server.upload(await tarOf({ notes: "Taken on Monday.\n", bcc }))).format, "bcc");
  assertRefused(await server.request("PUT", "/", { body: await tarOf({ folded, bcc }) }), 422, /more than one/);
});

const LOG = "2026-01-05 10:00:00 GET /page 200\n".repeat(20);

test("a log is refused as one, and one that is stored already outlasts a newer decoder", async (t) => {
  const server = await startServer(t);
  assertRefused(await server.request("PUT", "/", { body: Buffer.from(LOG) }), 422, /as a log's do.*_format=folded/);
  const { id } = await server.upload(LOG, { _format: "folded" });
  await server.stop();
  await sql(server.data, "UPDATE summaries SET decoder_version = 1");

  const restarted = await startServer(t, { data: server.data });
  assert.deepEqual(warningCodes(await settled(restarted, id)), []);
  assert.notEqual(await sql(server.data, "SELECT decoder_version FROM summaries"), "1");
  assert.deepEqual(await restarted.stacks(), { "2026-01-05 10:00:00 GET /page": 4000 });
});

test("convert --from overrides detection", async () => {
  const convert = (...options) => run(STACKYARD, ["convert", ...options, "-"], { input: "parse 2\ndraw 1\n" });
  assert.match((await convert()).stderr, /not call stacks.*--from folded/);
  assert.equal(String((await convert("--from", "folded")).stdout), "parse 2\ndraw 1\n");
  assert.match((await convert("--from", "guess")).stderr, /no such format/);
});
