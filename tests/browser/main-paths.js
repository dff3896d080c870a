// A file that has some of the dashboard's main paths declares its tests with these. They all run in
// Chromium, and firefox.test.js runs the main paths again.
import { readdirSync, readFileSync } from "node:fs";
import { test as declare } from "node:test";

/** The main paths' names and bodies, once `collectMainPaths` has been called. */
let collected;

export const test = (...args) => collected || declare(...args);
export const mainPath = (name, body) => (collected ? collected.push({ name, body }) : declare(name, body));

/** Returns the main paths of all files, and declares none of their tests. */
export async function collectMainPaths() {
  collected = [];
  const files = readdirSync(new URL(".", import.meta.url)).map((name) => new URL(name, import.meta.url));
  for (const file of files) if (/^mainPath\(/m.test(readFileSync(file, "utf8"))) await import(file);
  return collected;
}
