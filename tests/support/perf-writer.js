// Writes small little-endian perf.data recordings, in file or pipe mode.
//
//   recordingOf({ "main;parse": 3, "main;draw": 1 })       // names in one call
//   new PerfWriter().comm(7, "app").mmap({...}).sample({...}).file()

const RECORD = { comm: 3, fork: 7, sample: 9, mmap2: 10, ksymbol: 17 };
const TOOL_RECORD = { attr: 64, buildId: 67, finishedRound: 68, feature: 80 };
const FEATURE = { host: 3, kernel: 4, arch: 6, command: 11, eventNames: 12 };
const MISC = { kernel: 1, user: 2, buildId: 1 << 14 };
const CONTEXT = { kernel: -128n, user: -512n };
const KNOWN_EVENTS = {
  cycles: [0, 0],
  instructions: [0, 1],
  "cpu-clock": [1, 0],
  "task-clock": [1, 1],
  "page-faults": [1, 2],
};
/** Its samples take a `load`: `{address, latency, level}`. */
export const MEMORY_EVENT = "mem-loads";
const RAW_EVENT = 4;
// IP, TID, TIME, CALLCHAIN, CPU, PERIOD and IDENTIFIER.
const SAMPLE_TYPE = 0x1 | 0x2 | 0x4 | 0x20 | 0x80 | 0x100 | 0x10000;
// ADDR, WEIGHT and DATA_SRC.
const MEMORY_FIELDS = 0x8 | 0x4000 | 0x8000;
const MEMORY_LEVELS = { L1: 1n, L2: 2n, L3: 3n, RAM: 13n };
const SAMPLE_ID_ALL = 1 << 18;
const ATTR_SIZE = 128;
const FILE_HEADER_SIZE = 104;
const SECTION_SIZE = 16;
const NAMED_RANGES = 0xffffffffc0000000n;

const bytes = (...parts) => Buffer.concat(parts.flat(Infinity));
const u64 = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);
const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const u16 = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const padded = (buffer, size) => Buffer.concat([buffer], size);
const text = (value) => padded(Buffer.from(value), (Buffer.byteLength(value) + 8) & ~7);
const sizedText = (value) => bytes(u32(text(value).length), text(value));
const idOf = (eventIndex) => eventIndex + 1;

function record(type, misc, ...parts) {
  const body = bytes(parts);
  return bytes(u32(type), u16(misc, 8 + body.length), body);
}

function attr(name, index) {
  const [type, config] = KNOWN_EVENTS[name.split(":")[0]] ?? [RAW_EVENT, index];
  const sampleType = SAMPLE_TYPE | (name === MEMORY_EVENT ? MEMORY_FIELDS : 0);
  const fields = bytes(u32(type, ATTR_SIZE), u64(config, 1, sampleType, 0, SAMPLE_ID_ALL));
  return padded(fields, ATTR_SIZE);
}

export class PerfWriter {
  #events;
  #about;
  #records = [];
  #named = new Map();
  #time = 1_000_000_000;

  /** `about` may hold `host`, `kernel` and `arch` (texts) and `command` (words). */
  constructor({ events = ["cpu-clock"], ...about } = {}) {
    this.#events = events;
    this.#about = about;
  }

  comm(pid, name, tid = pid) {
    return this.#sideband(RECORD.comm, 0, pid, u32(pid, tid), text(name));
  }

  fork(parent, pid, tid = pid) {
    return this.#sideband(RECORD.fork, 0, pid, u32(pid, parent, tid, parent), u64(this.#time));
  }

  /** An executable mapping, identified by `buildId` (hex) or else by `inode`. */
  mmap({ pid, path, address, size, offset = 0, buildId, inode = 0 }) {
    const id = buildId && Buffer.from(buildId, "hex");
    const identity = id ? padded(bytes(u32(id.length), id), 24) : u64(0, inode, 0);
    const misc = (pid === -1 ? MISC.kernel : MISC.user) | (id ? MISC.buildId : 0);
    const body = [u32(pid, pid), u64(address, size, offset), identity, u32(5, 2), text(path)];
    return this.#sideband(RECORD.mmap2, misc, pid, body);
  }

  /** The address of a kernel range that the recording itself calls `name`. */
  named(name) {
    if (!this.#named.has(name)) {
      const address = NAMED_RANGES + BigInt(this.#named.size * 64);
      this.#named.set(name, address + 16n);
      this.#sideband(RECORD.ksymbol, MISC.kernel, 0, u64(address), u32(64), u16(1, 0), text(name));
    }
    return this.#named.get(name);
  }

  /** `kernel` and `user` are addresses, leaf first. Samples are 1 ms apart unless given a `time`. */
  sample({ pid, tid = pid, kernel = [], user = [], event, period = 1000, cpu = 0, time, load }) {
    this.#time = time ?? this.#time + 1_000_000;
    const chain = [
      ...(kernel.length ? [CONTEXT.kernel, ...kernel] : []),
      ...(user.length ? [CONTEXT.user, ...user] : []),
    ];
    const id = idOf(event ? this.#events.indexOf(event) : 0);
    const body = [u64(id, kernel[0] ?? user[0]), u32(pid, tid), u64(this.#time), load ? u64(load.address) : [], u32(cpu, 0)];
    const source = load ? u64(load.latency, MEMORY_LEVELS[load.level] << 33n) : [];
    const misc = kernel.length ? MISC.kernel : MISC.user;
    this.#records.push(record(RECORD.sample, misc, body, u64(period, chain.length, ...chain), source));
    return this;
  }

  /** Samples from `{"root;leaf": count}`. `fields` are those of `sample`. */
  stacks(counts, fields) {
    for (const [stack, count] of Object.entries(counts)) {
      const kernel = stack.split(";").map((name) => this.named(name));
      kernel.reverse();
      for (let i = 0; i < count; i++) this.sample({ ...fields, kernel });
    }
    return this;
  }

  round() {
    this.#records.push(record(TOOL_RECORD.finishedRound, 0));
    return this;
  }

  /** A build-id of 20 bytes that perf has read from `path` after recording. */
  listBuildId(path, buildId) {
    this.#records.push(record(TOOL_RECORD.buildId, MISC.user, u32(2 ** 32 - 1), Buffer.from(buildId, "hex"), u32(0), text(path)));
    return this;
  }

  /** As `perf record -o -` writes it. */
  pipe() {
    return bytes(
      Buffer.from("PERFILE2"),
      u64(16),
      this.#events.map((name, i) => record(TOOL_RECORD.attr, 0, attr(name, i), u64(idOf(i)))),
      this.#features().map(([bit, body]) => record(TOOL_RECORD.feature, 0, u64(bit), body)),
      this.#records,
    );
  }

  /** As `perf record -o FILE` writes it: header, ids, attributes, records, features. */
  file() {
    const ids = u64(...this.#events.map((_, i) => idOf(i)));
    const attrs = bytes(
      this.#events.map((name, i) => [attr(name, i), u64(FILE_HEADER_SIZE + 8 * i, 8)]),
    );
    const data = bytes(this.#records);
    const features = this.#features();
    const attrsAt = FILE_HEADER_SIZE + ids.length;
    const dataAt = attrsAt + attrs.length;
    let end = dataAt + data.length + SECTION_SIZE * features.length;
    const sections = features.map(([, body]) => u64((end += body.length) - body.length, body.length));
    return bytes(
      Buffer.from("PERFILE2"),
      u64(FILE_HEADER_SIZE, ATTR_SIZE + SECTION_SIZE),
      u64(attrsAt, attrs.length, dataAt, data.length, 0, 0),
      u64(features.reduce((bits, [bit]) => bits | (1 << bit), 0), 0, 0, 0),
      [ids, attrs, data, sections, features.map(([, body]) => body)],
    );
  }

  #sideband(type, misc, pid, ...body) {
    const trailer = [u32(pid, pid), u64(++this.#time), u32(0, 0), u64(idOf(0))];
    this.#records.push(record(type, misc, body, trailer));
    return this;
  }

  #features() {
    const { command } = this.#about;
    const features = ["host", "kernel", "arch"]
      .filter((key) => this.#about[key])
      .map((key) => [FEATURE[key], sizedText(this.#about[key])]);
    if (command) features.push([FEATURE.command, bytes(u32(command.length), command.map(sizedText))]);
    const names = this.#events.map((name, i) => [attr(name, i), u32(1), sizedText(name), u64(idOf(i))]);
    return [...features, [FEATURE.eventNames, bytes(u32(names.length, ATTR_SIZE), names)]];
  }
}

/**
 * A recording of one process from `{"root;leaf": count}`; each sample weighs `period`. For several
 * events, give `{EVENT: {"root;leaf": count}}`. The other options are PerfWriter's.
 */
export function recordingOf(stacks, { comm = "app", period = 1000, pipe = false, ...about } = {}) {
  const byEvent = typeof Object.values(stacks)[0] === "object" ? stacks : { "cpu-clock": stacks };
  const writer = new PerfWriter({ events: Object.keys(byEvent), ...about }).comm(100, comm);
  for (const [event, counts] of Object.entries(byEvent))
    writer.stacks(counts, { pid: 100, event, period });
  return pipe ? writer.pipe() : writer.file();
}
