// Shows that the server's background jobs ran, and that they kept up.
import assert from "node:assert/strict";

import { listed, sql } from "../support/folder.js";
import { until } from "../support/process.js";

const numberFrom = async (server, statement) => Number(await sql(server.data, statement));

/** Counts the files that come and go, and returns a check for the end. */
export function watchUpkeep(server, pace) {
  const [compressed, seriesFiles] = [new Set(), new Set()];
  pace.every(10, () => {
    for (const name of listed(server.data, "originals")) if (name.endsWith(".zst")) compressed.add(name);
    for (const name of listed(server.data, "series")) seriesFiles.add(name);
  });
  return async () => {
    for (const name of listed(server.data, "series")) seriesFiles.delete(name);
    const blocks = (tier) => numberFrom(server, `SELECT count(*) FROM series_blocks WHERE tier = ${tier}`);
    const done = {
      "originals compressed": compressed.size,
      "originals expired": server.log.match(/\(--retain-originals\)/g)?.length ?? 0,
      "symbol files expired": server.log.match(/\(--retain-symbols\)/g)?.length ?? 0,
      "files of series replaced and removed": seriesFiles.size,
      "blocks of slices at the end": await blocks(0),
      "hourly roll-ups at the end": await blocks(1),
      "daily roll-ups at the end": await blocks(2),
    };
    for (const [what, count] of Object.entries(done)) pace.count(what, count);
    assert.deepEqual(Object.keys(done).filter((what) => !done[what]), [], "there are none of these");
    assert.ok(await numberFrom(server, "SELECT thinned FROM series_horizons"), "no slices were thinned");
    assert.doesNotMatch(server.log, /cannot /);
    await until("garbage to be collected", async () => !(await numberFrom(server, "SELECT count(*) FROM series_garbage WHERE since < unixepoch() - 120")));
  };
}
