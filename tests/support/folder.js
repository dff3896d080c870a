// Looking into an archive, and changing a stopped server's. All but `sizeOf` and `serveOn` work on either back end.
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { recordingOf } from "./perf-writer.js";
import { outputOf, run, STACKYARD, until } from "./process.js";
import { archives } from "./shared-stores.js";

const OBJECT_FOLDERS = ["originals", "files", "series"];

/** In a bucket, a symbol file's key also has the id of its copy. */
const withoutCopyId = (name) => name.replace(/^([0-9a-f]{64})\.\w{10}\b/, "$1");

function bucketKey(data, key) {
  const [folder, name] = key.split("/");
  return `${folder}/${archives.get(data).list(folder).find((each) => withoutCopyId(each) === name) ?? name}`;
}

/** The names that a data folder has. */
export function listed(data, folder) {
  if (archives.has(data) && OBJECT_FOLDERS.includes(folder)) return archives.get(data).list(folder).map(withoutCopyId);
  return readdirSync(join(data, folder)).sort();
}

/** The bytes of an object, such as "originals/ID". */
export const readObject = (data, key) => archives.get(data)?.request("GET", bucketKey(data, key)) ?? readFileSync(join(data, key));

/** Overwrites an object, or with null removes it, behind the server's back. No cached copy stays. */
export function replaceObject(data, key, bytes) {
  const path = join(data, key);
  if (archives.has(data)) {
    archives.get(data).request(bytes ? "PUT" : "DELETE", bucketKey(data, key), bytes ?? undefined);
    for (const name of listed(data, "object-cache")) rmSync(join(data, "object-cache", name), { force: true });
  } else if (bytes) {
    if (existsSync(path)) chmodSync(path, 0o600);
    writeFileSync(path, bytes);
  } else rmSync(path);
}

export const sizeOf = (data, name) => statSync(join(data, name), { throwIfNoEntry: false })?.size ?? 0;
export const serveOn = (data) => run(STACKYARD, ["serve", "--listen", "127.0.0.1:0", "--data", data]);

/** What the sqlite3 shell, or psql, prints for `statement`. Beside a running server, only read. */
export async function sql(data, statement) {
  if (archives.has(data)) return archives.get(data).sql(statement);
  const mode = /^(SELECT|PRAGMA \w+$)/.test(statement) ? ["-readonly"] : [];
  return (await outputOf("sqlite3", [...mode, "-cmd", ".timeout 10000", join(data, "stackyard.db"), statement])).trim();
}

/** On shared stores no start clears a killed server's holds and leases. This plays the time until they run out. */
export async function expireLeftovers(data) {
  if (archives.has(data)) await sql(data, "UPDATE holds SET expires = 0; UPDATE leases SET expires = 0");
}

export function untilCompressed(data, id) {
  return until(`${id} to be compressed`, () => {
    const names = listed(data, "originals");
    return names.includes(`${id}.zst`) && !names.includes(id);
  });
}

export const idsOf = async (server) => (await server.api("profiles", { limit: 1000 })).profiles.map(({ id }) => id).sort();
export const originalOf = async (server, id) => (await server.get(`profiles/${id}/original`)).bytes;
export const remove = (server, id, headers) => server.request("DELETE", `/api/v1/profiles/${id}`, { headers });
export const edit = (server, id, change, headers) =>
  server.request("PATCH", `/api/v1/profiles/${id}`, { body: typeof change === "string" ? change : JSON.stringify(change), headers });

/** Folded text with `count` functions that are named after `tag`, each of weight 1. */
export function manyFunctions(tag, count) {
  return Buffer.from(Array.from({ length: count }, (_, i) => `main;${tag}_function_with_a_long_name_${i} 1\n`).join(""));
}

/** Over 256 KiB, so it is compressed only after its upload, and compresses well. */
export const BULKY = recordingOf({ "main;work": 4000 });
