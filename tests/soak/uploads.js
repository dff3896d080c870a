// The archive's users: uploads of each kind, symbol files, edits, deletions, broken connections and queries.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { edit, originalOf, remove } from "../support/folder.js";
import { recordingOf } from "../support/perf-writer.js";
import { ROOT, until } from "../support/process.js";
import { NAMED, settledStacks } from "../support/symbols.js";
import { anyOf, below, expectStatus, now } from "./pace.js";

const SAMPLE = readFileSync(join(ROOT, "examples/sample.tar.gz"));
/** Its original is compressed by a background job. */
const LARGE = recordingOf({ "main;work": 4000 });
const SERVICES = 40;

const digestOf = (bytes) => createHash("sha256").update(bytes).digest("hex");
const anyService = () => `service=s${below(SERVICES)}`;

/** Some names are new each time, so that expired profiles leave names to collect. */
function stacksOf(count) {
  const leaf = (i) => (i % 10 ? `step${below(5000)}` : `once${below(1e9)}`);
  return Object.fromEntries(Array.from({ length: count }, (_, i) => [`main;part${i % 7};${leaf(i)}`, 1 + below(9)]));
}
const samplesIn = (stacks) => Object.values(stacks).reduce((sum, count) => sum + count);
const foldedOf = (stacks) => Buffer.from(Object.entries(stacks).map((line) => `${line.join(" ")}\n`).join(""));

export const retentionOptions = (seconds) =>
  ["--retain", `${seconds}s`, "--retain-originals", `${0.75 * seconds}s`, "--retain-symbols", `${seconds}s`];

export class Uploads {
  #server;
  #pace;
  #app;
  #retained;
  /** Each profile is `{id, weight, digest, time}`. One in ten is pinned; the others are read back before they expire. */
  #pinned = [];
  #unread = [];
  #expiring = [];

  /** `app` is from `buildApp`, and `retained` is the server's --retain in seconds. */
  constructor(server, pace, app, retained) {
    [this.#server, this.#pace, this.#app, this.#retained] = [server, pace, app, retained];
    const changes = [
      () => this.#uploadStacks(200, foldedOf),
      () => this.#uploadStacks(200, (stacks) => gzipSync(foldedOf(stacks)), true),
      () => this.#uploadStacks(60, recordingOf),
      () => this.#uploadStacks(60, (stacks) => recordingOf(stacks, { pipe: true }), true),
      () => this.#uploadAndDelete(),
      () => this.#uploadNoProfile(),
      () => this.#breakOff(),
    ];
    for (let client = 0; client < 3; client++) pace.every(1.5, () => anyOf(changes)());
    pace.every(10, () => this.#upload(SAMPLE));
    pace.every(10, () => this.#upload(LARGE));
    pace.every(10, () => this.#uploadBuild());
    pace.every(1, () => this.#readBack());
    for (let client = 0; client < 2; client++) pace.every(1, () => this.#query());
  }

  async #upload(body, chunked = false) {
    const opened = this.#server.open("PUT", `/?${anyService()}`);
    if (chunked) opened.body.write(body.subarray(0, 100));
    opened.body.end(body.subarray(chunked ? 100 : 0));
    const { id, events: [event] } = expectStatus(201, await opened.reply).json;
    const profile = { id, weight: event.weight, digest: digestOf(body), time: now() };
    const isPinned = !this.#pinned.length || !below(10);
    if (isPinned) expectStatus(200, await edit(this.#server, id, { pinned: true, note: "kept" }));
    (isPinned ? this.#pinned : this.#unread).push(profile);
    this.#pace.count("uploads");
    return { id, ...event };
  }

  async #uploadStacks(count, encode, chunked) {
    const stacks = stacksOf(count);
    const { samples, weight } = await this.#upload(encode(stacks), chunked);
    assert.ok([samples, weight].includes(samplesIn(stacks)));
  }

  /** A recording of a build that the server has not seen, and then the file that names it. */
  async #uploadBuild() {
    const [old, buildId] = [Buffer.from(this.#app.buildId, "hex"), randomBytes(20)];
    const file = Buffer.from(this.#app.full);
    buildId.copy(file, file.indexOf(old));
    const { id } = await this.#server.upload(this.#app.recordingWith({ buildId: buildId.toString("hex") }));
    await this.#server.upload(file);
    assert.deepEqual(await settledStacks(this.#server, id), NAMED);
    this.#pace.count("symbol files");
    await this.#delete(id);
  }

  async #uploadAndDelete() {
    await this.#delete((await this.#server.upload(foldedOf(stacksOf(200)))).id);
  }

  async #delete(id) {
    expectStatus(204, await remove(this.#server, id));
    this.#pace.count("uploads");
    this.#pace.count("deletions");
  }

  async #uploadNoProfile() {
    expectStatus(422, await this.#server.request("PUT", "/", { body: "not a profile\n" }));
    this.#pace.count("uploads refused or broken off");
  }

  async #breakOff() {
    const { body } = this.#server.open("PUT", "/", { "Content-Length": 1e6 });
    await new Promise((done) => body.write(foldedOf(stacksOf(200)), done));
    body.destroy();
    this.#pace.count("uploads refused or broken off");
  }

  async #query() {
    if (!this.#pinned.length) return;
    const profile = anyOf(this.#pinned).id;
    const [route, parameters] = anyOf([
      ["profiles", { limit: 50 }],
      ["top", { profile }],
      ["top", { match: anyService(), from: "now-10min" }],
      ["flame", { profile, search: "step" }],
      ["timeline", { profile }],
      ["export", { profile, format: "pprof" }],
      ["trend", { match: anyService(), name: "main" }],
      ["diff", { profile, "base.profile": profile }],
    ]);
    await this.#server.api(route, parameters);
    this.#pace.count("queries of profiles");
  }

  async #assertWhole({ id, weight, digest }) {
    assert.equal((await this.#server.api("top", { profile: id, limit: 1 })).weight, weight, id);
    assert.equal(digestOf(await originalOf(this.#server, id)), digest, id);
    this.#pace.count("profiles read back whole");
  }

  /** At a third of their time, by when their originals have been compressed. */
  async #readBack(age = this.#retained / 3) {
    while (this.#unread[0]?.time <= now() - age) {
      this.#expiring.push(this.#unread.shift());
      await this.#assertWhole(this.#expiring.at(-1));
    }
  }

  async #listedIds() {
    const ids = new Set();
    for (let page = {}, more = {}; more; more = page.next && { cursor: page.next }) {
      page = await this.#server.api("profiles", { limit: 1000, ...more });
      for (const { id } of page.profiles) ids.add(id);
    }
    return ids;
  }

  /** The archive has every profile that is pinned or young, and nothing that was deleted, has expired or was not acknowledged. */
  async check() {
    await this.#readBack(0);
    for (const profile of this.#pinned) await this.#assertWhole(profile);
    const old = this.#expiring.filter(({ time }) => time < now() - this.#retained);
    const listed = await until("old profiles to expire", async () => {
      const ids = await this.#listedIds();
      return old.every(({ id }) => !ids.has(id)) && ids;
    });
    const young = this.#expiring.filter(({ time }) => time > now() - 0.9 * this.#retained);
    assert.deepEqual([...this.#pinned, ...young].filter(({ id }) => !listed.has(id)), [], "these were lost");
    for (const { id } of [...this.#pinned, ...this.#expiring]) listed.delete(id);
    assert.deepEqual([...listed], [], "these were deleted, or never acknowledged");
    this.#pace.count("profiles expired", old.length);
  }
}
