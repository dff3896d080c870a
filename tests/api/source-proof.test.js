// Source text is shown only where a checksum or a real match of paths supports it.
import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";

import { build, describe, needing, recordingAt, sourceFile } from "../support/elf.js";
import { outputOf, temporaryFolder, until } from "../support/process.js";
import { pushFile, range, T0 } from "../support/series.js";
import { startServer } from "../support/server.js";
import { attached } from "../support/symbols.js";

const home = temporaryFolder();
const HOT = "void hot(void) {}";
const textOf = (comment) => `// ${comment}\n${HOT}\nint main(void) {}\n`;

function put(path, text) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), text);
}

let server;
before(async () => {
  const folders = ["shop", "app", "cart/src", "mapped", "tree"].map((name) => join(home, name));
  folders.forEach((folder) => mkdirSync(folder, { recursive: true }));
  const options = [...folders.slice(0, 3), `/ci/job/=${folders[3]}`, `.=${folders[3]}`, folders[4]];
  server = await startServer(null, { args: options.flatMap((option) => ["--source-path", option]) });
});
after(() => server.stop());

/** The text of the function's line, or else the code of the reason why it is withheld. */
async function shown(selection, name = "hot") {
  const { lines, sources, withheld } = await server.api("function", { ...selection, name });
  assert.equal(sources.length, "text" in lines[0] ? 1 : 0);
  assert.ok(withheld.every(({ file, message }) => file === lines[0].file && !message.includes(home)));
  return lines[0].text ?? withheld[0]?.code;
}

async function upload(program, names = ["hot"]) {
  const { id } = await server.upload(recordingAt(program, names.map((name) => program.symbols[name])));
  return { profile: id };
}

test("without a checksum, the paths must tell one project from another", async () => {
  const cases = [
    [join(home, "app/here.c"), "app/here.c", "disk"],
    ["/ci/shop/main.c", "shop/main.c", "disk"],
    ["example.com/shop/cmd/run.go", "shop/cmd/run.go", "disk"],
    ["/ci/cart/src/total.c", "cart/src/total.c", "disk"],
    ["/ci/job/one.c", "mapped/one.c", "disk"],
    ["lib/two.c", "mapped/lib/two.c", "disk"],
    ["net/ipv4/tcp.c", "tree/net/ipv4/tcp.c", "disk"],
    ["/ci/bank/main.c", "shop/main.c", "unproven-path"],
    ["/ci/workshop/main.c", "shop/main.c", "unproven-path"],
    ["/ci/bank/cmd/run.go", "shop/cmd/run.go", "unproven-path"],
    ["/ci/bank/src/total.c", "cart/src/total.c", "unproven-path"],
    ["/app/main.go", "app/main.go", "unproven-path"],
    ["src/net/socket.c", "tree/src/net/socket.c", "unproven-path"],
    ["/ci/job2/one.c", "mapped/one.c", "unproven-path"],
    ["/ci/job/other/one.c", "mapped/one.c", "unproven-path"],
    [join(home, "app/config.yml"), "app/config.yml", "not-source"],
    ["/ci/shop/absent.c", "shop/main.c", undefined],
  ];
  cases.forEach(([, path]) => put(path, "disk\n"));
  const names = cases.map((_, i) => `f${i}`);
  const functions = cases.map(([recorded], i) => `#line 1 "${recorded}"\nvoid ${names[i]}(void) {}\n`);
  const source = sourceFile("app.c", `int main(void) {}\n${functions.join("")}`);
  const path = join(dirname(source), "app");
  const args = ["-g", "-gdwarf-4", "-Wl,--build-id", `-fdebug-prefix-map=${dirname(source)}=.`, "app.c", "-o", path];
  await outputOf("cc", args, { cwd: dirname(source) });
  const selection = await upload(await describe(path), names);
  for (const [i, [recorded, , expected]] of cases.entries()) assert.equal(await shown(selection, names[i]), expected, recorded);

  const { withheld } = await server.api("function", { ...selection, name: "f9" });
  assert.match(withheld[0].message, /`--source-path \/ci\/bank=FOLDER`/);
});

test("a file and a line that an uploader typed open nothing, but may be attached", async () => {
  put("shop/typed.c", "disk\n");
  const source = sourceFile("app.c", `int main(void) {}\n#line 1 "/ci/shop/typed.c"\n${HOT}\n`);
  const real = await upload(await describe(await build("cc -g -gdwarf-4 -Wl,--build-id", [source])));
  assert.equal(await shown(real), "disk");
  const pprof = await fetch(`${server.url}/api/v1/export?format=pprof&profile=${real.profile}`);
  const { id } = await server.upload(Buffer.from(await pprof.arrayBuffer()));
  assert.equal(await shown({ profile: id }), "no-line-table");
  await attached(server, id, "/ci/shop/typed.c", "sent\n");
  assert.equal(await shown({ profile: id }), "sent");
});

test("series show source by the same rules, with the attachments of matching profiles", async () => {
  put("shop/pushed.c", "disk\n");
  const source = sourceFile("app.c", `int main(void) {}\n#line 1 "/ci/shop/pushed.c"\n${HOT}\n`);
  const program = await describe(await build("cc -g -gdwarf-4 -Wl,--build-id", [source]));
  const of = (service) => ({ ...range(T0, T0 + 60), match: `service=${service}` });
  await pushFile(server, { service: "recorded" }, T0, recordingAt(program, [program.symbols.hot]));
  assert.equal(await shown(of("recorded")), "disk");
  const { bytes } = await server.get("export", { ...of("recorded"), format: "pprof" });
  await pushFile(server, { service: "typed" }, T0, bytes);
  await attached(server, (await server.upload(bytes, { service: "other" })).id, "/ci/shop/pushed.c", "another's\n");
  assert.equal(await shown(of("typed")), "no-line-table");
  await attached(server, (await server.upload(bytes, { service: "typed" })).id, "/ci/shop/pushed.c", "sent\n");
  assert.equal(await shown(of("typed")), "sent");
});

async function withChecksum(name, text, source = sourceFile(name, text)) {
  writeFileSync(source, text);
  return { source, ...(await describe(await build("clang -gdwarf-5 -Wl,--build-id -x c", [source]))) };
}

test("a checksum proves a file wherever it lies, however it was saved", needing("clang"), async () => {
  const text = textOf("built");
  const windows = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  for (const compiled of [text, windows]) {
    const selection = await upload(await withChecksum("table.def", compiled));
    put("shop/table.def", textOf("an earlier folder's"));
    for (const saved of [text, windows, windows.slice(1)]) {
      put("tree/table.def", saved);
      assert.equal(await shown(selection), HOT);
    }
    put("tree/table.def", textOf("edited"));
    assert.equal(await shown(selection), undefined);
  }
});

test("a file that contradicts its checksum is never shown", needing("clang"), async () => {
  const program = await withChecksum("edited.c", textOf("built"), join(home, "shop/edited.c"));
  const selection = await upload(program);
  assert.equal(await shown(selection), HOT);
  put("shop/edited.c", textOf("edited"));
  assert.equal(await shown(selection), "checksum-differs");
  await attached(server, selection.profile, program.source, textOf("another"));
  assert.equal(await shown(selection), "checksum-differs");
  const detail = await attached(server, selection.profile, program.source, textOf("built"));
  assert.equal(await shown(selection), HOT);
  const [md5] = (await outputOf("md5sum", [], { input: textOf("built") })).split(" ");
  assert.ok(!JSON.stringify(detail).includes(md5));
});

test("lines from two versions of a file have no one text", needing("clang"), async () => {
  const source = join(home, "shop/twice.c");
  const first = await upload(await withChecksum("twice.c", textOf("first"), source));
  const second = await upload(await withChecksum("twice.c", textOf("second"), source));
  assert.equal(await shown(second), HOT);
  assert.equal(await shown({ profile: [first.profile, second.profile] }), "several-versions");
});

test("the DWARF index keeps checksums", needing("clang"), async () => {
  const program = await withChecksum("indexed.c", textOf("built"));
  appendFileSync(program.path, Buffer.alloc(1 << 20));
  await upload(program);
  await until("the index", () => server.log.includes("indexed the DWARF"));
  const selection = await upload(program);
  put("app/indexed.c", textOf("built"));
  assert.equal(await shown(selection), HOT);
  put("app/indexed.c", textOf("edited"));
  assert.equal(await shown(selection), "checksum-differs");
});
