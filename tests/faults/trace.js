// Runs programs under shim.c, and reads the calls that it records.
import { mkdtempSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join, relative } from "node:path";

import { outputOf, roomyMemoryFolder, ROOT, temporaryFolder } from "../support/process.js";

const SHIM = join(temporaryFolder(), "shim.so");
const FLAGS = ["-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64"];
await outputOf("cc", [...FLAGS, "-o", SHIM, join(ROOT, "tests/faults/shim.c")]);

/** The environment of a program whose syncs below `root` are skipped, and which records nothing. */
export const withoutSyncs = (root) => ({
  LD_PRELOAD: SHIM,
  ASAN_OPTIONS: [process.env.ASAN_OPTIONS, "verify_asan_link_order=0"].filter(Boolean).join(":"),
  SHIM_FOLDER: root,
});

/** Thousands of folders are made and removed, which is quicker in memory. */
const DISKS = realpathSync(mkdtempSync(join(roomyMemoryFolder() ?? temporaryFolder(), "stackyard-disks-")));
process.on("exit", () => rmSync(DISKS, { recursive: true, force: true, maxRetries: 3 }));

/** A new folder that stands for a disk. */
export const newRoot = () => mkdtempSync(join(DISKS, "d"));

/** The calls below `root`. A moment is a position in the trace, in bytes. */
export class Trace {
  #calls = [];

  constructor(root) {
    this.root = root;
    this.path = `${root}.trace`;
    writeFileSync(this.path, "");
  }

  /** With a `fault`, call `number` of its `kind`, on a path with its `ending`, fails with `error`. shim.c explains `lasts`, `isShort` and `isSlow`. */
  environment(fault) {
    const ways = [fault?.lasts && "l", fault?.isShort && "h", fault?.isSlow && "s"].filter(Boolean).join("");
    const plan = fault && `${fault.kind} ${fault.number} ${constants.errno[fault.error]} ${ways} ${fault.ending ?? ""}`;
    return { ...withoutSyncs(this.root), SHIM_TRACE: this.path, SHIM_FAULT: plan };
  }

  get now() {
    return statSync(this.path).size;
  }

  /** Each has the `moment` at which it was over. Paths are relative to the root. */
  get calls() {
    let at = this.#calls.at(-1)?.moment ?? 0;
    if (at === this.now) return this.#calls;
    const bytes = readFileSync(this.path);
    const local = (path) => (path.startsWith("/") ? relative(this.root, path) || "." : path);
    for (let end; (end = bytes.indexOf("\n", at) + 1); ) {
      const [kind, path, target, inode, offset, failure, short, size] = bytes.toString("utf8", at, end - 1).split("\t");
      at = end + Number(size);
      if (at > bytes.length) break; // it is being written
      const data = Buffer.from(bytes.subarray(end, at));
      const outcome = { failed: failure !== "0", isShort: short === "1" };
      this.#calls.push({ kind, path: local(path), target: local(target), inode, offset: Number(offset), ...outcome, data, moment: at });
    }
    return this.#calls;
  }

  get hasFailed() {
    return this.calls.some(({ failed }) => failed);
  }
}
