import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: ["web/**"], languageOptions: { globals: globals.node } },
  // Browser tests hand functions to the page, so they see both sets of globals.
  { files: ["web/**", "tests/browser/**", "tests/bench/dashboard.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["web/**"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Uploaded text must stay text: build elements with el().",
        })),
      ],
    },
  },
];
