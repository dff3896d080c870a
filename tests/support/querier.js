// A real Connect client of querier.v1.QuerierService, and what Grafana's data source does with its replies.
import assert from "node:assert/strict";

import { create, createFileRegistry } from "@bufbuild/protobuf";
import { FieldDescriptorProto_Type as Type, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { createClient } from "@connectrpc/connect";
import { compressionGzip, createConnectTransport } from "@connectrpc/connect-node";

const SELECT = "1 string profile_typeID, 2 string label_selector";
const RANGE = "3 int64 start, 4 int64 end";

/** Each field is "NUMBER TYPE NAME". A star marks a repeated one. */
const MESSAGES = {
  ProfileTypesRequest: "1 int64 start, 2 int64 end",
  LabelNamesRequest: "1 string* matchers, 2 int64 start, 3 int64 end",
  LabelValuesRequest: `1 string name, 2 string* matchers, ${RANGE}`,
  SeriesRequest: `1 string* matchers, 2 string* label_names, ${RANGE}`,
  SelectSeriesRequest: `${SELECT}, ${RANGE}, 5 string* group_by, 6 double step, 7 int32 aggregation,
    8 StackSelector stack_trace_selector, 9 int64 limit, 10 int32 exemplar_type`,
  SelectMergeStacktracesRequest: `${SELECT}, ${RANGE}, 5 int64 max_nodes, 6 int32 format, 7 StackSelector stack_trace_selector,
    8 string* profile_id_selector, 10 string* trace_id_selector, 11 string* span_selector`,
  SelectMergeSpanProfileRequest: `${SELECT}, 3 string* span_selector, 4 int64 start, 5 int64 end, 6 int64 max_nodes`,
  SelectMergeProfileRequest: `${SELECT}, ${RANGE}`,
  SelectHeatmapRequest: SELECT,
  StackSelector: "1 Named* call_site, 3 Named frame_filter",
  Named: "1 string name",
  ProfileTypes: "1 ProfileType* profile_types",
  ProfileType: "1 string ID, 2 string name, 4 string sample_type, 5 string sample_unit, 6 string period_type, 7 string period_unit",
  Names: "1 string* names",
  LabelSets: "2 Series* labels_set",
  SeriesList: "1 Series* series",
  Series: "1 Label* labels, 2 Point* points",
  Label: "1 string name, 2 string value",
  Point: "1 double value, 2 int64 timestamp",
  Merged: "1 FlameGraph flamegraph",
  FlameGraph: "1 string* names, 2 Level* levels, 3 int64 total, 4 int64 max_self",
  Level: "1 int64* values",
  Profile: "1 ValueType* sample_type, 2 Sample* sample, 4 Location* location, 5 Function* function, 6 string* string_table",
  ValueType: "1 int64 type, 2 int64 unit",
  Sample: "1 uint64* location_id, 2 int64* value",
  Location: "1 uint64 id, 4 Line* line",
  Line: "1 uint64 function_id",
  Function: "1 uint64 id, 2 int64 name",
};

const REPLIES = {
  ProfileTypes: "ProfileTypes",
  LabelNames: "Names",
  LabelValues: "Names",
  Series: "LabelSets",
  SelectSeries: "SeriesList",
  SelectMergeStacktraces: "Merged",
  SelectMergeSpanProfile: "Merged",
  SelectMergeProfile: "Profile",
  SelectHeatmap: "Names",
};

function fieldOf(text) {
  const [, number, type, star, name] = /(\d+) (\w+)(\*?) (\w+)/.exec(text);
  const jsonName = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const kind = type in MESSAGES ? { type: Type.MESSAGE, typeName: `.querier.v1.${type}` } : { type: Type[type.toUpperCase()] };
  return { number: Number(number), name, jsonName, label: star ? 3 : 1, ...kind };
}

const method = Object.entries(REPLIES).map(([name, reply]) =>
  ({ name, inputType: `.querier.v1.${name}Request`, outputType: `.querier.v1.${reply}` }));
const messageType = Object.entries(MESSAGES).map(([name, fields]) => ({ name, field: fields.split(",").map(fieldOf) }));
const file = [{ name: "querier.proto", package: "querier.v1", syntax: "proto3", messageType, service: [{ name: "QuerierService", method }] }];
const service = createFileRegistry(create(FileDescriptorSetSchema, { file })).getService("querier.v1.QuerierService");

export const querier = (server, { json = false, gzip = false } = {}) =>
  createClient(service, createConnectTransport({
    baseUrl: server.url,
    httpVersion: "1.1",
    useBinaryFormat: !json,
    nodeOptions: { agent: false },
    ...(gzip && { sendCompression: compressionGzip, compressMinBytes: 0 }),
  }));

/** A range of Unix seconds as a request's fields. */
export const between = (from, to) => ({ start: BigInt(from * 1000), end: BigInt(to * 1000) });

/** A flame graph as `{"root;leaf": self}`. As in Grafana, a bar's parent is the one above whose edges enclose it. */
export function stacksOf({ flamegraph }) {
  const stacks = {};
  let above = [];
  for (const [depth, level] of (flamegraph?.levels ?? []).entries()) {
    const bars = [];
    for (let i = 0, right = 0; i < level.values.length; i += 4) {
      const [gap, total, self, index] = level.values.slice(i, i + 4).map(Number);
      const left = right + gap;
      right = left + total;
      const parent = above.find((bar) => bar.left <= left && right <= bar.right);
      assert.ok(depth ? parent : index === 0 && flamegraph.names[0] === "total" && total === Number(flamegraph.total));
      const path = depth ? [...parent.path, flamegraph.names[index]] : [];
      bars.push({ left, right, path, rest: total - self });
      if (parent) parent.rest -= total;
      if (self) stacks[path.join(";")] = self;
    }
    assert.ok(above.every((bar) => bar.rest === 0), "a bar's total is its self and its children's totals");
    above = bars;
  }
  return stacks;
}

export const labelsOf = ({ labels }) => labels.map(({ name, value }) => `${name}=${value}`).join();

/** A SelectSeries reply as `{labels: {seconds after origin: value}}`. */
export const pointsOf = ({ series }, origin) =>
  Object.fromEntries(series.map((line) =>
    [labelsOf(line), Object.fromEntries(line.points.map(({ timestamp, value }) => [Number(timestamp) / 1000 - origin, value]))]));
