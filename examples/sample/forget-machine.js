// Rewrites a little-endian perf.data without the header features that describe its machine.
//
//   node forget-machine.js perf.data
import { readFileSync, writeFileSync } from "node:fs";

const KEPT_FEATURES = { host: 3, arch: 6, command: 11, eventNames: 12 };
const DATA_SECTION_AT = 40;
const FEATURE_BITS_AT = 72;
const FEATURE_BITS_SIZE = 32;
const SECTION_SIZE = 16;

const path = process.argv[2];
const file = readFileSync(path);

/**
 * @param {number} at where a section's offset and size stand
 * @returns {[number, number]} its start and its end
 */
function section(at) {
  const start = Number(file.readBigUInt64LE(at));
  return [start, start + Number(file.readBigUInt64LE(at + 8))];
}

const [, dataEnd] = section(DATA_SECTION_AT);
const present = [...Array(FEATURE_BITS_SIZE * 8).keys()].filter(
  (bit) => file[FEATURE_BITS_AT + (bit >> 3)] & (1 << (bit & 7)),
);
const kept = present.filter((bit) => Object.values(KEPT_FEATURES).includes(bit));
const bodies = kept.map((bit) => file.subarray(...section(dataEnd + SECTION_SIZE * present.indexOf(bit))));

const table = Buffer.alloc(SECTION_SIZE * kept.length);
let offset = dataEnd + table.length;
file.fill(0, FEATURE_BITS_AT, FEATURE_BITS_AT + FEATURE_BITS_SIZE);
kept.forEach((bit, i) => {
  file[FEATURE_BITS_AT + (bit >> 3)] |= 1 << (bit & 7);
  table.writeBigUInt64LE(BigInt(offset), SECTION_SIZE * i);
  table.writeBigUInt64LE(BigInt(bodies[i].length), SECTION_SIZE * i + 8);
  offset += bodies[i].length;
});
writeFileSync(path, Buffer.concat([file.subarray(0, dataEnd), table, ...bodies]));
