// The dashboard's main paths, all in one Firefox.
import assert from "node:assert/strict";
import { test } from "node:test";

import { needsFirefox } from "../support/firefox.js";
import { collectMainPaths } from "./main-paths.js";

if (needsFirefox.skip) test("the main paths in Firefox", needsFirefox);
else {
  process.env.STACKYARD_TEST_BROWSER = "firefox";
  const mainPaths = await collectMainPaths();
  assert.ok(mainPaths.length, "no file has a main path");
  for (const { name, body } of mainPaths) test(`in Firefox, ${name}`, body);
}
