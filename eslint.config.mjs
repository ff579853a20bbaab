import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores([".wrangler/", "build/", "target/"]),
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.worker } } },
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["**/*.{ts,tsx}"], extends: [typescript.configs.strict] },
);
