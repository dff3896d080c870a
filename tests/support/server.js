// A real server on a free loopback port, with a data folder of its own.
//
//   const server = await startServer(t);     // stopped, and checked, when test `t` ends
//   const profile = await server.upload(recordingOf({ "main;work": 3 }), { service: "api" });
//   const top = await server.api("top", { profile: profile.id });
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";

import { STACKYARD, start, temporaryFolder, until } from "./process.js";
import { ADMIN_TOKEN, archiveFor, IS_SHARED, standIns } from "./shared-stores.js";

/** An array value repeats its parameter. */
export function withQuery(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([key, values]) =>
    [values].flat().map((value) => [key, value]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** Folded text as `{stack: weight}`. */
export function parseFolded(text) {
  const stacks = {};
  for (const [, stack, weight] of text.matchAll(/^(.*) (\d+)$/gm))
    stacks[stack] = (stacks[stack] ?? 0) + Number(weight);
  return stacks;
}

async function readReply(response) {
  const bytes = await buffer(response);
  const isJson = response.headers["content-type"]?.startsWith("application/json") && bytes.length;
  const { statusCode: status, headers } = response;
  return {
    status,
    headers,
    bytes,
    json: isJson ? JSON.parse(bytes.toString()) : undefined,
    get text() {
      return bytes.toString(); // on demand: a large export does not fit in a string
    },
  };
}

export const bearer = (token) => ({ Authorization: token ? `Bearer ${token}` : null });

export class Server {
  #program;
  #ended;

  /** An `Agent` of node:http, for requests that may share connections. */
  agent = false;

  constructor(program, url, data) {
    this.#program = program;
    this.url = url;
    this.data = data;
    this.pid = program.child.pid;
  }

  /** For a client that is given only a URL, such as another server's --debuginfod. */
  get urlWithToken() {
    return this.token ? this.url.replace("//", `//token:${this.token}@`) : this.url;
  }

  get log() {
    return this.#program.output.stderr;
  }

  /** A request whose body the caller writes to `body`; chunked unless `headers` give a length.
   * It bears the server's `token`, if that is set and `headers` do not give Authorization as null. */
  open(method, path, headers = {}) {
    const all = Object.entries({ ...(this.token && bearer(this.token)), ...headers });
    const sent = Object.fromEntries(all.filter(([, value]) => value !== null));
    const body = httpRequest(this.url, { method, path, headers: sent, agent: this.agent });
    const reply = new Promise((resolve, reject) => {
      body.on("response", (response) => resolve(readReply(response))).on("error", reject);
    });
    reply.catch(() => {}); // tests that break the connection do not wait for a reply
    return { body, reply };
  }

  /** Any request, with any outcome: `{status, headers, bytes, text, json}`. */
  request(method, path, { body, headers } = {}) {
    const opened = this.open(method, path, headers);
    opened.body.end(body);
    return opened.reply;
  }

  /** An upload that must succeed. Returns the profile. */
  async upload(body, parameters) {
    const reply = await this.request("PUT", withQuery("/", parameters), { body });
    assert.equal(reply.status, 201, reply.text);
    return reply.json;
  }

  /** A GET under /api/v1/, with any outcome. */
  get(route, parameters) {
    return this.request("GET", withQuery(`/api/v1/${route}`, parameters));
  }

  /** A GET under /api/v1/ that must succeed. Returns its JSON, or else its text. */
  async api(route, parameters) {
    const reply = await this.get(route, parameters);
    assert.equal(reply.status, 200, reply.text);
    return reply.json ?? reply.text;
  }

  /** The folded export as `{"comm;root;leaf": samples}`. */
  async stacks(parameters) {
    const text = await this.api("export", { format: "folded", value: "samples", ...parameters });
    return parseFolded(text);
  }

  /** Stops the server. A sanitizer's report, from it or from a worker, fails the test. */
  stop(signal = "SIGTERM") {
    this.#ended ??= this.#signal(signal).then(({ status, stderr }) => {
      assert.equal(status, 0, stderr);
      assert.doesNotMatch(stderr, /Sanitizer|runtime error:|-CRITICAL/);
    });
    return this.#ended;
  }

  /** Ends the server with no chance to tidy up. */
  kill() {
    this.#ended ??= this.#signal("SIGKILL");
    return this.#ended;
  }

  #signal(signal) {
    this.#program.child.kill(signal);
    return this.#program.done;
  }
}

const adminTokenOf = (data) => readFileSync(join(data, "admin-token"), "utf8").trim();

/** What brings a server on shared stores closest to a personal one, for clients that bear no token. */
const AS_IF_PERSONAL = [["--host-symbols", "yes"], ["--anonymous", "upload"]];

/**
 * Starts `stackyard serve` with the extra `args`. Given a test context `t`, it stops when that
 * test ends; with null, call `stop()`. `user` holds the `uid` and `gid` to run as.
 * On shared stores its requests bear the admin's `token`, and the same `data` means the same archive.
 */
export async function startServer(t, { args = [], data, program = STACKYARD, user } = {}) {
  data ??= temporaryFolder();
  const archive = await archiveFor(data);
  const isStandIn = archive && !args.includes("--team");
  if (isStandIn) args = [...AS_IF_PERSONAL.filter(([option]) => !args.includes(option)).flat(), ...args];
  const moreEnv = archive && { ...archive.env, STACKYARD_ADMIN_TOKEN: ADMIN_TOKEN };
  const words = ["serve", "--listen", "127.0.0.1:0", "--data", data, ...(archive?.args ?? []), ...args];
  const serving = start(program, words, { moreEnv, ...user });
  const [, url] = await until("the server to listen", async () => {
    const ended = await Promise.race([serving.done, null]);
    assert.ok(!ended, `the server did not start: ${serving.output.stderr}`);
    return /^stackyard listening on (\S+)\n/.exec(serving.output.stdout);
  });
  const server = new Server(serving, url, data);
  if (archive) server.token = ADMIN_TOKEN;
  // A backup of shared stores is a team's folder.
  else if (IS_SHARED && existsSync(join(data, "admin-token"))) server.token = adminTokenOf(data);
  standIns.set(url, args.includes("--team") ? undefined : server.token);
  t?.after(() => server.stop());
  return server;
}

/** The same in team mode. Requests bear the admin's `token`, and `tokenFor` makes others. */
export async function startTeamServer(t, { args = [], ...options } = {}) {
  const server = await startServer(t, { args: ["--team", ...args], ...options });
  server.token ??= adminTokenOf(server.data);
  server.tokenFor = async (role, name = `${role}-user`) =>
    (await server.request("PUT", `/api/v1/tokens/${name}?role=${role}`)).json.token;
  return server;
}

/** Asserts that `reply` is an error with this status, whose message matches `cause`. */
export function assertRefused(reply, status, cause) {
  assert.equal(reply.status, status, reply.text);
  assert.match(reply.json.error.code, /^[a-z-]+$/);
  assert.match(reply.json.error.message, cause);
}
