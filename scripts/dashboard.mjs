// Turns dashboard/ into the static assets that wrangler.toml names.

import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./processes.mjs";

const ASSETS = join(ROOT, "build", "assets");

/** Writes the API's types, against which `tsc` checks every call that the dashboard makes. */
export async function generateClient() {
  const output = "build/api.d.ts";
  await run("openapi-typescript", ["docs/openapi.json", "--default-non-nullable=false", "--output", output], {
    quiet: true,
  });
}

export async function bundleDashboard() {
  // The folder itself stays, because a running `wrangler dev` watches it.
  mkdirSync(ASSETS, { recursive: true });
  rmSync(join(ASSETS, "app"), { recursive: true, force: true });
  cpSync(join(ROOT, "dashboard", "public"), ASSETS, { recursive: true });

  const bundles = join(ASSETS, "app", "static");
  const flags = [
    "--bundle",
    "--minify",
    "--format=esm",
    "--target=es2023",
    "--loader:.woff2=file",
    "--entry-names=app-[hash]",
  ];
  await run("esbuild", ["dashboard/src/main.tsx", "dashboard/src/styles/index.css", ...flags, `--outdir=${bundles}`], {
    quiet: true,
  });

  // The font's licence asks to be shipped with it.
  cpSync(join(ROOT, "node_modules/@fontsource-variable/geist/LICENSE"), join(ASSETS, "app", "font-license.txt"));

  const page = join(ASSETS, "app", "index.html");
  const names = readdirSync(bundles);
  const address = (/** @type {string} */ ending) => `/app/static/${names.find((name) => name.endsWith(ending))}`;
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(/\{(\.\w+)\}/g, (_, ending) => address(ending)),
  );
}
