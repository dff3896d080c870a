// Sends changes to a server, notes when each was sent and acknowledged, and checks an archive against that.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";

import { DAY, range, T0 } from "../support/series.js";
import { bearer, parseFolded, withQuery } from "../support/server.js";
import { NAMED, settledStacks, UNNAMED } from "../support/symbols.js";

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** The moments of a change that is older than the trace. */
export const LONG_AGO = { sent: -1, acknowledged: -1 };

/** Within one hour of `T0`'s day. Ranges that are read from slices, from hourly sums and from daily ones. */
const PUSH_SECONDS = 3000;
const RANGES = [[T0 - 1, T0 + PUSH_SECONDS], [T0, T0 + 3600], [T0, T0 + DAY]];

export class Ledger {
  profiles = [];
  symbols = [];
  slices = [];
  attachments = [];
  tokens = [];

  /** The replies that acknowledged nothing; null where the connection broke. */
  refusals = [];

  /** Without a `trace`, all changes count as made long ago. */
  constructor(trace) {
    this.trace = trace;
  }

  copyFor(trace) {
    const { profiles, symbols, slices, attachments, tokens } = this;
    return Object.assign(new Ledger(trace), structuredClone({ profiles, symbols, slices, attachments, tokens }));
  }

  /** Sets `change.sent`, and `change.acknowledged` to when the server began a reply of success. */
  async #send(change, server, method, path, body) {
    const sent = (change.sent = this.trace?.now ?? -1);
    const reply = await server.request(method, path, { body }).catch(() => null);
    if (!reply || reply.status >= 300) return void this.refusals.push(reply);
    change.acknowledged = this.trace?.calls.findLast(({ kind, moment }) => kind === "reply" && moment > sent).moment ?? -1;
    return reply;
  }

  /** `stacks` are those of `body`, given the symbol file with this `buildId`. */
  async upload(server, body, stacks, buildId) {
    const profile = { name: `upload-${this.profiles.length}`, stacks, sha256: sha256(body), buildId };
    this.profiles.push(profile);
    profile.id = (await this.#send(profile, server, "PUT", withQuery("/", { _name: profile.name }), body))?.json.id;
    return profile;
  }

  uploadText(server) {
    const stack = `main;upload_${this.profiles.length}`;
    return this.upload(server, `${stack} 3\n`, { [stack]: 3 });
  }

  async remove(server, profile) {
    if (profile.id) await this.#send((profile.removal = {}), server, "DELETE", `/api/v1/profiles/${profile.id}`);
  }

  async uploadSymbols(server, { buildId, full }) {
    const file = { buildId, sha256: sha256(full) };
    this.symbols.push(file);
    await this.#send(file, server, "PUT", "/", full);
    return file;
  }

  /** Uploads a recording of `app` that has no build-id, and attaches the program. */
  async attach(server, app) {
    const profile = await this.upload(server, app.anonymous, UNNAMED);
    if (!profile.id) return;
    const attachment = { profile: profile.name, route: withQuery(`/api/v1/profiles/${profile.id}/files`, { path: app.path }) };
    this.attachments.push(attachment);
    await this.#send(attachment, server, "PUT", attachment.route, app.full);
  }

  async detach(server, attachment) {
    await this.#send((attachment.removal = {}), server, "DELETE", attachment.route);
  }

  async addToken(server) {
    const token = { name: `token-${this.tokens.length}` };
    this.tokens.push(token);
    token.secret = (await this.#send(token, server, "PUT", `/api/v1/tokens/${token.name}?role=read`))?.json.token;
    return token;
  }

  async revoke(server, token) {
    if (token.secret) await this.#send((token.removal = {}), server, "DELETE", `/api/v1/tokens/${token.name}`);
  }

  async push(server) {
    const number = this.slices.length;
    const slice = { stack: `main;slice_${number}`, weight: number + 1 };
    this.slices.push(slice);
    const path = withQuery("/api/v1/series", { service: "app", _time: T0 + ((10 * number) % PUSH_SECONDS) });
    await this.#send(slice, server, "PUT", path, `${slice.stack} ${slice.weight}\n`);
  }

  get changes() {
    return [...this.profiles, ...this.symbols, ...this.slices, ...this.attachments, ...this.tokens].flatMap((each) => (each.removal ? [each, each.removal] : [each]));
  }

  /** Differs between two moments if an archive must meet more at the later one. */
  demandsAt(moment) {
    return this.changes.filter(({ acknowledged }) => acknowledged <= moment).length;
  }

  /** What was acknowledged by `moment` is there. What was only sent is whole or absent, and there is nothing else. */
  async check(server, moment = Infinity, { isHealthy } = {}) {
    const mustBe = ({ acknowledged, removal }) => acknowledged <= moment && !(removal?.sent <= moment);
    const mayBe = ({ sent, removal }) => sent <= moment && !(removal?.acknowledged <= moment);
    const isThere = (change, found, what) => {
      assert.ok(found || !mustBe(change), `${what} was acknowledged, and is lost`);
      assert.ok(!found || mayBe(change), `${what} should not be there`);
      return found;
    };
    await this.#checkProfiles(server, isThere, isHealthy);
    for (const file of this.symbols) {
      const { status, bytes } = await server.request("GET", `/buildid/${file.buildId}/executable`);
      if (isThere(file, status !== 404, `the symbol file ${file.buildId}`)) assert.equal(sha256(bytes), file.sha256, bytes.toString());
    }
    if (this.slices.length) await this.#checkSlices(server, isThere);
    if (this.tokens.length) await this.#checkTokens(server, isThere);
  }

  async #checkProfiles(server, isThere, isHealthy) {
    const listed = (await server.api("profiles", { limit: 1000 })).profiles;
    const ids = new Map(listed.map(({ name, id }) => [name, id]));
    assert.equal(this.profiles.filter(({ name }) => ids.has(name)).length, listed.length, "a profile is unknown, or there twice");
    for (const profile of this.profiles) {
      const id = ids.get(profile.name);
      if (!isThere(profile, id, `the profile ${profile.name}`)) continue;
      const attachment = this.attachments.find((each) => each.profile === profile.name);
      if (attachment) {
        const isAttached = isThere(attachment, (await server.api(`profiles/${id}`)).attachments.length, `the attachment of ${profile.name}`);
        if (isHealthy) assert.deepEqual(await settledStacks(server, id), isAttached ? NAMED : UNNAMED);
      }
      // The symbols that would name it may have been refused.
      const isNamed = profile.buildId ? this.symbols.find(({ buildId }) => buildId === profile.buildId).acknowledged !== undefined : !attachment;
      const stacks = await server.stacks({ profile: id });
      if (isNamed) assert.deepEqual(stacks, profile.stacks);
      else assert.deepEqual(Object.values(stacks), Object.values(profile.stacks));
      const original = await server.get(`profiles/${id}/original`);
      assert.equal(original.status, 200, original.text);
      if (profile.sha256) assert.equal(sha256(original.bytes), profile.sha256, `the original of ${profile.name} differs`);
    }
  }

  async #checkSlices(server, isThere) {
    const answers = [];
    for (const [from, to] of RANGES) {
      const reply = await server.get("export", { format: "folded", ...range(from, to) });
      assert.ok(reply.status === 200 || reply.status === 404, reply.text);
      answers.push(reply.status === 200 ? parseFolded(reply.text) : {});
    }
    const found = this.slices.filter((slice) => isThere(slice, slice.stack in answers[0], `the push of ${slice.stack}`));
    for (const answer of answers) assert.deepEqual(answer, Object.fromEntries(found.map(({ stack, weight }) => [stack, weight])));
  }

  async #checkTokens(server, isThere) {
    const names = (await server.api("tokens")).tokens.map(({ name }) => name);
    for (const token of this.tokens) {
      const status = isThere(token, names.includes(token.name), `the token ${token.name}`) ? 200 : 401;
      if (token.secret) assert.equal((await server.request("GET", "/api/v1/profiles", { headers: bearer(token.secret) })).status, status);
    }
  }

  /** A revocation holds even if that list cannot be written. */
  #checkListOfRevoked(server, moment) {
    const path = `${server.data}/revoked-tokens`;
    for (const { name, secret, removal } of this.trace?.hasFailed ? [] : this.tokens)
      if (removal?.acknowledged <= moment)
        assert.ok(existsSync(path) && readFileSync(path, "utf8").includes(sha256(secret)), `an older database would revive the token ${name}`);
  }

  /** For a server that has just started: the above, that refreshes end, and that the archive is sound. */
  async checkStarted(server, moment = Infinity) {
    await this.check(server, moment, { isHealthy: true });
    this.#checkListOfRevoked(server, moment);
    const names = readdirSync(`${server.data}/originals`).concat(server.log.match(/(?<=does not know originals\/)\w+/g) ?? []);
    for (const { id, removal } of this.profiles)
      if (removal?.acknowledged <= moment) assert.ok(!names.some((name) => name.startsWith(id)), "a deleted original is back");
    // A backup verifies the database and every object.
    const backup = await server.get("backup");
    assert.equal(backup.status, 200, backup.text);
    assert.ok(backup.bytes.includes("backup-complete") && !backup.bytes.includes("backup-damage.txt"), server.log);
    assert.doesNotMatch(server.log, /cannot|damaged|missing|another database/);
  }
}
