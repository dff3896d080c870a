// deploy/stackyard.1 against what the program says of itself.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { outputOf, ROOT, run, STACKYARD } from "../support/process.js";

const PAGE = join(ROOT, "deploy/stackyard.1");
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);

const entriesOf = (command, options) => [command, ...options.map((option) => `${command} ${option}`)];

function documentedEntries() {
  const [, commands] = /^\.SH COMMANDS\n(.*?)^\.SH/ms.exec(readFileSync(PAGE, "utf8").replaceAll("\\-", "-"));
  return commands.split(/^\.SS /m).slice(1).flatMap((section) => {
    const headings = found(section, /^\.TP\n(.*)/gm).join(" ");
    return entriesOf(section.split("\n")[0], found(headings, /(--[a-z-]+)/g));
  });
}

test("the manual page has the commands and options of --help, and no others", async () => {
  const offered = [];
  for (const command of found(await outputOf(STACKYARD, ["--help"]), /^ {2}([a-z]+) /gm)) {
    const options = found(await outputOf(STACKYARD, [command, "--help"]), /^ {2}(?:-\w, )?(--[a-z-]+)/gm);
    offered.push(...entriesOf(command, options.filter((option) => option !== "--help")));
  }
  assert.ok(offered.includes("serve --listen"), "the help was read");
  const documented = documentedEntries();
  assert.deepEqual(offered.filter((entry) => !documented.includes(entry)), [], "deploy/stackyard.1 lacks these");
  assert.deepEqual(documented.filter((entry) => !offered.includes(entry)), [], "the program lacks these");
});

test("the manual page is typeset without a warning", async () => {
  const { status, stdout, stderr } = await run("groff", ["-man", "-ww", "-Tutf8", PAGE]);
  assert.deepEqual([status, stderr], [0, ""]);
  assert.match(stdout, /an archive for Linux profiles/);
});
