import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores([".wrangler/", "build/", "target/"]),
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.worker } } },
  // What these tests pass to `page.evaluate` runs in the browser.
  { files: ["tests/browser/**"], languageOptions: { globals: globals.browser } },
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["**/*.{ts,tsx}"], extends: [typescript.configs.strict] },
);
