import assert from "node:assert/strict";
import { test } from "node:test";

import { formatRoute, parseRoute } from "../../web/lib/routes.js";

const parse = (link) => parseRoute(new URL(link, "http://localhost"));
const PLAIN = {
  screen: "profile",
  id: "k3",
  tab: "",
  event: "",
  zoom: [],
  search: "",
  inlines: true,
};

test("defaults stay out of the link", () => {
  assert.deepEqual(parse("/p/k3?unknown=1"), PLAIN);
  assert.equal(formatRoute(PLAIN), "/p/k3");
  assert.equal(formatRoute({ screen: "archive", cursor: "" }), "/");
});

test("a view survives its link, whatever its text", () => {
  const route = {
    ...PLAIN,
    event: "cpu/x=1/",
    zoom: ["0a", "0b"],
    search: "a+b &#%<é>",
    inlines: false,
  };
  assert.deepEqual(parse(formatRoute(route)), route);
  assert.deepEqual(parse("/?cursor=17_4"), { screen: "archive", cursor: "17_4" });
});
