// What a disk may hold after a power loss, given a folder and the calls that changed it since.
//
// A file's sync makes its contents durable, and a folder's sync the names in it. Any other change may be
// there or not, whatever became of earlier ones, and a write may be there in part. A rename is atomic. As on Linux,
// the writes that a failed sync was to cover are covered by no later one.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { closeSync, ftruncateSync, mkdirSync, openSync, readdirSync, readFileSync, statSync, writeSync } from "node:fs";
import { basename, dirname, join } from "node:path";

import { EVERYTHING } from "./survivors.js";

const ZEROS = Buffer.alloc(4096);

function withoutLastZeros(bytes) {
  let end = bytes.length;
  while (end >= ZEROS.length && !ZEROS.compare(bytes, end - ZEROS.length, end)) end -= ZEROS.length;
  while (end && !bytes[end - 1]) end--;
  return bytes.subarray(0, end);
}

/** A file's bytes, which are copied at the first write. Those past `bytes` are zeros. */
class Contents {
  #isCopied = false;

  constructor(bytes = Buffer.alloc(0), size = bytes.length) {
    this.bytes = withoutLastZeros(bytes);
    this.size = size;
  }

  write(offset, data) {
    const end = offset + withoutLastZeros(data).length;
    if (!this.#isCopied || end > this.bytes.length) this.bytes = Buffer.concat([this.bytes], Math.max(this.bytes.length, 2 * end));
    this.#isCopied = true;
    data.copy(this.bytes, offset);
    this.size = Math.max(this.size, offset + data.length);
  }

  truncate(size) {
    this.bytes = this.bytes.subarray(0, size);
    this.size = size;
  }

  /** Without the zeros at its end. */
  get data() {
    return withoutLastZeros(this.bytes);
  }
}

/** Files and folders, each under a number that is never used again. A folder maps names to numbers; the root is 0. */
class Tree {
  nodes = [];

  /** Also gives the numbers by inode. */
  static read(root) {
    const [tree, numbers] = [new Tree(), new Map()];
    const visit = (path) => {
      const status = statSync(path, { bigint: true });
      const number = tree.nodes.push(new Map()) - 1;
      numbers.set(String(status.ino), number);
      if (status.isDirectory()) for (const name of readdirSync(path)) tree.nodes[number].set(name, visit(join(path, name)));
      else tree.nodes[number] = new Contents(basename(path) === "reserve" ? undefined : readFileSync(path), Number(status.size));
      return number;
    };
    visit(root);
    return { tree, numbers };
  }

  /** A copy, with an empty file or folder for each that `later` has gained. */
  copyFor(later) {
    const copy = new Tree();
    copy.nodes = later.nodes.map((node, number) => {
      const own = this.nodes[number];
      return node instanceof Map ? new Map(own) : new Contents(own?.bytes, own?.size);
    });
    return copy;
  }

  find(path) {
    return path === "." ? 0 : this.nodes[this.find(dirname(path))].get(basename(path));
  }

  apply({ kind, node, offset, data, from, to }) {
    const file = this.nodes[node];
    if (kind === "write") file.write(offset, data);
    if (kind === "truncate") file.truncate(offset);
    if (kind === "allocate") file.truncate(Math.max(file.size, offset));
    if (from && this.nodes[from.folder].get(from.name) === node) this.nodes[from.folder].delete(from.name);
    if (to) this.nodes[to.folder].set(to.name, node);
  }

  *entries(folder = 0, prefix = "") {
    for (const [name, number] of [...this.nodes[folder]].sort()) {
      yield [prefix + name, this.nodes[number]];
      if (this.nodes[number] instanceof Map) yield* this.entries(number, `${prefix}${name}/`);
    }
  }

  /** A line for each file and folder. SQLite maps its index of the log, and builds it anew after a crash. */
  describe() {
    const digest = (file) => `${file.size} ${createHash("sha1").update(file.data).digest("hex")}`;
    return [...this.entries()].map(([path, node]) => (node instanceof Map || path.endsWith("-shm") ? path : `${path} ${digest(node)}`));
  }

  writeTo(root) {
    for (const [path, node] of this.entries()) {
      if (node instanceof Map) {
        mkdirSync(join(root, path));
        continue;
      }
      const fd = openSync(join(root, path), "wx", 0o600);
      writeSync(fd, node.data);
      ftruncateSync(fd, node.size);
      closeSync(fd);
    }
  }
}

export class Disk {
  #base;
  #numbers;

  /** Everything that `root` holds now counts as durable. */
  constructor(root) {
    this.root = root;
    ({ tree: this.#base, numbers: this.#numbers } = Tree.read(root));
  }

  /** The changes that `calls` make, each marked if it is durable, and the tree that programs see after them. */
  #replay(calls) {
    const [tree, numbers, changes] = [this.#base.copyFor(this.#base), new Map(this.#numbers), []];
    let unsynced = [];
    const place = (path) => ({ folder: tree.find(dirname(path)), name: basename(path) });
    const add = (change) => {
      tree.apply(change);
      changes.push(change);
      unsynced.push(change);
    };
    for (const { kind, path, target, inode, offset, data, failed } of calls) {
      if (kind === "reply" || kind === "ignored" || (failed && kind !== "sync")) continue;
      if (kind === "create" || kind === "mkdir") numbers.set(inode, tree.nodes.push(kind === "mkdir" ? new Map() : new Contents()) - 1);
      const node = kind === "rename" || kind === "unlink" ? tree.find(path) : numbers.get(inode);
      assert.notEqual(node, undefined, `${path} was made by a call that the shim does not see`);
      if (kind === "sync") {
        const isCovered = (change) => target === "everything" || ((change.to ?? change.from)?.folder ?? change.node) === node;
        for (const change of unsynced.filter(isCovered)) change.isDurable = !failed;
        const isRetried = (change) => failed && change.kind !== "write";
        unsynced = unsynced.filter((change) => !isCovered(change) || isRetried(change));
      } else if (kind === "contents") {
        if (!tree.nodes[node].data.equals(new Contents(data).data)) add({ kind: "write", node, offset: 0, data });
        if (tree.nodes[node].size !== data.length) add({ kind: "truncate", node, offset: data.length });
      } else if (kind === "rename") add({ node, from: place(path), to: place(target) });
      else if (kind === "unlink") add({ node, from: place(path) });
      else if (["create", "mkdir", "link"].includes(kind)) add({ node, to: path ? place(path) : undefined });
      else add({ kind, node, offset, data });
    }
    return { tree, changes };
  }

  /** The tree after a power loss that follows `calls`, with one of survivors.js. */
  after(calls, { keeps, tear }) {
    const { tree: seen, changes } = this.#replay(calls);
    const tree = this.#base.copyFor(seen);
    for (const [index, change] of changes.entries())
      if (change.isDurable || keeps(change, index)) tree.apply(change);
      else if (change.kind === "write") tear?.(tree.nodes[change.node], change);
    return tree;
  }

  /** Fails if the real folder was changed in a way that `calls` do not show. Workers write scratch files unseen. */
  assertReplayed(calls) {
    const described = (tree) => tree.describe().map((line) => line.replace(/(\/incoming\/\S+) .*/, "$1"));
    assert.deepEqual(described(this.after(calls, EVERYTHING)), described(Tree.read(this.root).tree));
  }
}
