// A real `stackyard agent`, which records service.c. A proxy notes what the server acknowledges, and now and then plays an outage.
import assert from "node:assert/strict";
import { join } from "node:path";

import { slicesIn, startAgent, startProxy, startService } from "../support/agent.js";
import { outputOf, ROOT, temporaryFolder } from "../support/process.js";
import { ask, DAY, selves } from "../support/series.js";
import { now } from "./pace.js";

const OUTAGE = { every: 300, seconds: 15 };

/** `t.after` takes what is to be stopped. Returns the agent's `pid`, and `check`, which stops it first. */
export async function startRecording(t, server, pace, token) {
  const [path, spool] = [join(temporaryFolder(), "shop"), temporaryFolder()];
  await outputOf("cc", ["-O1", "-g", "-Wl,--build-id", "-o", path, join(ROOT, "tests/soak/service.c")]);
  const service = await startService(t, path);
  let weight = 0;
  const proxy = await startProxy(t, server, async ({ url }, forward) => {
    proxy.requests.length = 0;
    const seconds = (performance.now() - pace.began) / 1000;
    if (performance.now() < pace.end - 60_000 && seconds % OUTAGE.every > OUTAGE.every - OUTAGE.seconds) return "reset";
    const answer = await forward();
    const reply = url.startsWith("/api/v1/series") && answer.status === 201 && JSON.parse(answer.body);
    if (reply && !reply.repeated) {
      weight += reply.events[0].weight;
      pace.count("slices of the real agent");
    }
    return answer;
  });
  const args = ["--pid", service.pid, "--label", "service=recorded", "--spool", spool, "--every", "2s", "--frequency", 499];
  const agent = startAgent(t, proxy.url, args, { env: { STACKYARD_TOKEN: token } });

  async function check() {
    const log = await agent.stop();
    assert.doesNotMatch(log, /dropped/);
    assert.deepEqual(slicesIn(spool), []);
    const top = await ask(server, "top", now() - DAY, now() + 60, { match: "service=recorded" });
    assert.equal(top.weight, weight);
    assert.ok(selves(top).handle_request > 0, "its frames are named");
  }
  return { pid: agent.pid, check };
}
