// Simulated agents: pods that come and go, services that get new versions, and senders of old slices.
import assert from "node:assert/strict";
import { Agent, request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";

import { until } from "../support/process.js";
import { ask, DAY, HEAP, HOUR, push, stacksIn } from "../support/series.js";
import { bearer } from "../support/server.js";
import { anyOf, below, expectStatus, now } from "./pace.js";
import { PERIOD, PROTOCOLS, SLICE_SECONDS } from "./protocols.js";

const PODS_IN_A_SERVICE = 20;
const MEAN_PUSHES_OF_A_POD = 30;
const VERSION_SECONDS = 300;
const VARIANTS = 6;
const STACKS = 60;
const HEAP_BYTES = 50e6;
const RETAINED_SECONDS = 3 * DAY;

export const SERIES_OPTIONS = ["--retain-series", `${RETAINED_SECONDS}s`, "--retain-slices", "2h"];
/** Two for each protocol. */
export const SERVICES = Object.keys(PROTOCOLS).flatMap((protocol) => [`${protocol}-a`, `${protocol}-b`]);

/** A tenth of the stacks end in a function that no other version has. */
function rowsOf(version) {
  const leaf = (i) => (i % 10 ? `step${below(300)}` : `new_in_${version}_${below(20)}`);
  return Array.from({ length: STACKS }, (_, i) => [`main;serve;handler${i % 6};layer${i % 15};${leaf(i)}`, 1 + below(20)]);
}

const add = (sums, key, weight) => (sums[key] = (sums[key] ?? 0) + weight);

/** What it sends, and the sums of what was acknowledged. */
class Service {
  byStack = {};
  byPod = {};
  #version;

  constructor(name, protocol) {
    this.name = name;
    this.protocol = PROTOCOLS[protocol];
  }

  get version() {
    const name = String(Math.floor(now() / VERSION_SECONDS));
    if (this.#version?.name !== name) {
      const variants = Array.from({ length: VARIANTS }, () => rowsOf(name)).map((rows) => ({ rows, encoded: this.protocol.encode(rows) }));
      this.#version = { name, variants };
    }
    return this.#version;
  }

  acknowledge(pod, rows) {
    for (const [stack, samples] of rows) {
      add(this.byStack, stack, samples * PERIOD);
      add(this.byPod, pod, samples * PERIOD);
    }
  }
}

export class Pods {
  #server;
  #pace;
  #token;
  #services = [];
  #podCount = 0;
  /** Weights by the hour, of slices that were sent shortly before they expire. */
  #expiring = {};

  constructor(server, pace, token) {
    [this.#server, this.#pace, this.#token] = [server, pace, token];
    for (const name of SERVICES) {
      const service = this.#addService(name, name.split("-")[0]);
      for (let i = 0; i < PODS_IN_A_SERVICE; i++) this.#runPods(service);
    }
    this.#runBacklog(this.#addService("backlog", "file"));
    pace.every(5, () => this.#pushExpiring());
    for (const pod of ["a", "b", "c"]) pace.every(SLICE_SECONDS, () => this.#pushHeap(pod));
  }

  #addService(name, protocol) {
    this.#services.push(new Service(name, protocol));
    return this.#services.at(-1);
  }

  #newPod(service) {
    this.#pace.count("pods");
    const { version } = service;
    return { version, labels: { service: service.name, pod: `pod-${this.#podCount++}`, version: version.name }, connection: new Agent({ keepAlive: true }) };
  }

  #send({ connection }, { method, path, type, body }) {
    const headers = { ...bearer(this.#token), ...(type && { "Content-Type": type }) };
    return new Promise((resolve, reject) => {
      const onReply = (reply) => text(reply).then((text) => resolve({ status: reply.statusCode, text }), reject);
      httpRequest(this.#server.url, { method, path, headers, agent: connection }, onReply).on("error", reject).end(body);
    });
  }

  /** One push in fifty is sent twice, as after a lost reply. */
  async #push(service, pod, time) {
    const { rows, encoded } = anyOf(pod.version.variants);
    const request = service.protocol.request(encoded, pod.labels, time);
    expectStatus(service.protocol.status, await this.#send(pod, request));
    service.acknowledge(pod.labels.pod, rows);
    this.#pace.count("pushes");
    if (below(50)) return;
    expectStatus(service.protocol.status, await this.#send(pod, request));
    this.#pace.count("pushes sent again");
  }

  /** One pod after another, each with a connection of its own. */
  #runPods(service) {
    let [pod, time] = [null, 0];
    this.#pace.every(SLICE_SECONDS, async () => {
      if (!pod || !below(MEAN_PUSHES_OF_A_POD)) {
        pod?.connection.destroy();
        pod = this.#newPod(service);
      }
      time = Math.max(time + 1, now() - SLICE_SECONDS);
      await this.#push(service, pod, time);
    });
  }

  /** Goes through an hour of the past each minute, so that hours and days are rolled up and thinned all through the run. */
  #runBacklog(service) {
    let [pod, time] = [null, Infinity];
    this.#pace.every(1, async () => {
      if (time > now() - 3 * HOUR) {
        pod?.connection.destroy();
        [pod, time] = [this.#newPod(service), now() - 2 * DAY];
      }
      await this.#push(service, pod, (time += 60));
    });
  }

  /** Into the oldest hour that is kept, which expires when the clock next passes a full hour. */
  async #pushExpiring() {
    const [hour, weight] = [oldestHour(), 1 + below(1000)];
    await push(this.#server, { service: "expiring", pod: `pod-${this.#podCount++}` }, hour + below(HOUR), { "main;old": weight });
    add(this.#expiring, hour, weight);
    this.#pace.count("pushes");
  }

  async #pushHeap(pod) {
    await push(this.#server, { service: "cache", pod }, now(), { "main;store": HEAP_BYTES }, HEAP);
    this.#pace.count("pushes");
  }

  /** Every stack and every pod has exactly the weight that was acknowledged. */
  async check() {
    const [from, to] = [oldestHour() - DAY, now() + HOUR];
    const weightOf = async (...match) => (await ask(this.#server, "top", from, to, { match, limit: 1 })).weight;
    for (const { name, byStack, byPod } of this.#services) {
      const match = `service=${name}`;
      assert.deepEqual(await stacksIn(this.#server, from, to, { match, event: "cpu" }), byStack, name);
      for (const [pod, weight] of Object.entries(byPod)) assert.equal(await weightOf(match, `pod=${pod}`), weight, `${pod} of ${name}`);
    }
    assert.equal(await weightOf("service=cache", "pod=a"), HEAP_BYTES);
    const expiredHours = () => Object.keys(this.#expiring).filter((hour) => hour < oldestHour());
    await until("expired slices to go, and no others", async () => {
      const kept = Object.entries(this.#expiring).filter(([hour]) => hour >= oldestHour());
      return (await weightOf("service=expiring")) === kept.reduce((sum, [, weight]) => sum + weight, 0);
    });
    this.#pace.count("hours of series expired", expiredHours().length);
  }
}

const oldestHour = () => Math.floor((now() - RETAINED_SECONDS) / HOUR) * HOUR;
