// Pushes to series, and queries of them.
//
//   await push(server, { service: "api", pod: "a" }, T0, { "main;work": 3 });
//   const top = await ask(server, "top", T0, T0 + 60, { match: "pod=a" });
import assert from "node:assert/strict";

import { pprofOf } from "./pprof-writer.js";
import { parseFolded, withQuery } from "./server.js";

export const HOUR = 3600;
export const DAY = 24 * HOUR;

/** Midnight four days ago, in Unix seconds. */
export const T0 = (Math.floor(Date.now() / 1000 / DAY) - 4) * DAY;

/** The options of `push` for a level. */
export const HEAP = { event: "inuse_space", unit: "bytes" };

/** Pushes a file as the slice that starts at `time`. It must succeed. The service is "app" by default. */
export async function pushFile(server, labels, time, body, seconds = 10) {
  const path = withQuery("/api/v1/series", { service: "app", ...labels, _time: time, _duration: `${seconds}s` });
  const reply = await server.request("PUT", path, { body });
  assert.equal(reply.status, 201, reply.text);
  return reply.json;
}

/** The same for `stacks` and `options` as `pprofOf` takes them. A slice lasts ten `seconds` by default. */
export const push = (server, labels, time, stacks, options = {}) =>
  pushFile(server, labels, time, pprofOf(stacks, options), options.seconds);

/** The parameters that select a range of series. */
export const range = (from, to) => ({ source: "series", from, to });

/** A query of series that must succeed. */
export const ask = (server, route, from, to, parameters) => server.api(route, { ...range(from, to), ...parameters });

/** The folded export as `{"root;leaf": weight}`. */
export const stacksIn = async (server, from, to, parameters) => parseFolded(await ask(server, "export", from, to, parameters));

/** A `top` reply as `{name: self}`, without the zeros. */
export const selves = ({ rows }) => Object.fromEntries(rows.filter((row) => row.self).map((row) => [row.name, row.self]));
