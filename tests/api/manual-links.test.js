// Checks that the manual's relative links and anchors lead somewhere, and that no page or picture is left unlinked.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { ROOT } from "../support/process.js";

const filesIn = (folder) =>
  readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesIn(join(folder, entry.name)) : [join(folder, entry.name)],
  );

const proseOf = (page) => readFileSync(join(ROOT, page), "utf8").replace(/^```.*?^```/gms, "");

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => heading.toLowerCase().replace(/[^\p{L}\d _-]/gu, "").replaceAll(" ", "-"));

function linksOf(page) {
  const targets = [...proseOf(page).replace(/`[^`\n]*`/g, "").matchAll(/\]\(([^)]*)\)/g)].map(([, target]) => target);
  return targets.filter((target) => !/^https?:/.test(target)).map((target) => {
    const [path, anchor] = target.split("#");
    return { page, target, file: path ? join(dirname(page), path) : page, anchor };
  });
}

const docs = filesIn("docs");
const links = ["README.md", "CHANGELOG.md", ...docs.filter((file) => file.endsWith(".md"))].flatMap(linksOf);

test("every relative link and anchor resolves", () => {
  const resolves = ({ file, anchor }) => existsSync(join(ROOT, file)) && (anchor === undefined || anchorsOf(file).includes(anchor));
  assert.deepEqual(links.filter((link) => !resolves(link)).map(({ page, target }) => `${page}: ${target}`), []);
});

test("the README links to every page, and some page to every picture", () => {
  const isLinked = (file) => links.some((link) => link.file === file && (link.page === "README.md" || !file.endsWith(".md")));
  assert.deepEqual(docs.filter((file) => !isLinked(file)), []);
});
