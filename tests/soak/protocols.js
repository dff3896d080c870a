// A slice as each kind of agent sends it. `rows` are `["root;leaf", samples]`, and a sample is PERIOD nanoseconds of CPU time.
import { gzipSync } from "node:zlib";

import { pprofOf } from "../support/pprof-writer.js";
import { withQuery } from "../support/server.js";

export const PERIOD = 10_000_000;
export const SLICE_SECONDS = 10;

const gzippedPprof = (rows) =>
  gzipSync(pprofOf(rows.map(([stack, samples], i) => [stack, samples * PERIOD, { route: `/r${i % 4}` }]), { seconds: SLICE_SECONDS }));

const varint = (n) => (n < 128 ? [n] : [(n % 128) | 128, ...varint(n >> 7)]);
function nested(field, ...parts) {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([(field << 3) | 2, ...varint(bytes.length)]), bytes]);
}

function ingestPath({ service, ...others }, time, more) {
  const name = `${service}{${Object.entries(others).map((pair) => pair.join("=")).join()}}`;
  return withQuery("/ingest", { name, from: time, until: time + SLICE_SECONDS, ...more });
}

function otlpTables(rows) {
  const names = [...new Set(rows.flatMap(([stack]) => stack.split(";")))];
  const dictionary = {
    stringTable: ["", "cpu", "nanoseconds", ...names],
    functionTable: [{}, ...names.map((_, i) => ({ nameStrindex: 3 + i }))],
    locationTable: [{}, ...names.map((_, i) => ({ lines: [{ functionIndex: 1 + i }] }))],
    mappingTable: [{}],
    stackTable: [{}, ...rows.map(([stack]) => ({ locationIndices: stack.split(";").reverse().map((name) => 1 + names.indexOf(name)) }))],
  };
  return { dictionary, samples: rows.map(([, samples], i) => ({ stackIndex: 1 + i, values: [String(samples * PERIOD)] })) };
}

/** `encode(rows)` does the work that pods can share, and `request` wraps its result. `status` is that of a success. */
export const PROTOCOLS = {
  file: {
    status: 201,
    encode: gzippedPprof,
    request: (body, labels, time) => ({ method: "PUT", path: withQuery("/api/v1/series", { ...labels, _time: time }), body }),
  },
  folded: {
    status: 200,
    encode: (rows) => rows.map((row) => `${row.join(" ")}\n`).join(""),
    request: (body, labels, time) => ({ method: "POST", path: ingestPath(labels, time, { sampleRate: 1e9 / PERIOD }), body }),
  },
  form: {
    status: 200,
    encode: (rows) => Buffer.concat([
      Buffer.from('--cut-here\r\nContent-Disposition: form-data; name="profile"; filename="profile.pprof"\r\n\r\n'),
      gzippedPprof(rows),
      Buffer.from("\r\n--cut-here--\r\n"),
    ]),
    request: (body, labels, time) =>
      ({ method: "POST", path: ingestPath(labels, time, { spyName: "gospy" }), type: "multipart/form-data; boundary=cut-here", body }),
  },
  connect: {
    status: 200,
    encode: gzippedPprof,
    request(profile, { service, ...others }, time) {
      const labels = Object.entries({ __name__: "process_cpu", service_name: service, ...others });
      const series = [...labels.map(([key, value]) => nested(1, nested(1, key), nested(2, value))), nested(2, nested(1, profile), nested(2, String(time)))];
      return { method: "POST", path: "/push.v1.PusherService/Push", type: "application/proto", body: nested(1, ...series) };
    },
  },
  otlp: {
    status: 200,
    encode: otlpTables,
    request({ dictionary, samples }, { service, ...others }, time) {
      const attributes = Object.entries({ "service.name": service, ...others }).map(([key, stringValue]) => ({ key, value: { stringValue } }));
      const profile = { timeUnixNano: `${time}000000000`, durationNano: `${SLICE_SECONDS}000000000`, sampleType: { typeStrindex: 1, unitStrindex: 2 }, samples };
      const body = JSON.stringify({ resourceProfiles: [{ resource: { attributes }, scopeProfiles: [{ profiles: [profile] }] }], dictionary });
      return { method: "POST", path: "/v1development/profiles", type: "application/json", body };
    },
  },
};
