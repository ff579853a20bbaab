// Builds the Worker and the dashboard into build/, unless it already holds a build of the same sources.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleDashboard, generateClient } from "./dashboard.mjs";
import { Failure, PACKAGE_BIN, progress, ROOT, run } from "./processes.mjs";
import { setUpRust } from "./toolchain.mjs";

const WORKER_SOURCES = ["src", "migrations", "docs/openapi.json", "Cargo.toml", "Cargo.lock", "package-lock.json", "scripts/build.mjs"];
const DASHBOARD_SOURCES = ["dashboard", "docs/openapi.json", "package-lock.json", "scripts/dashboard.mjs"];

/** worker-build's flags for each value of LINKFORGE_BUILD. */
const PROFILES = new Map([
  ["release", ["--release"]],
  ["dev", ["--dev", "--no-opt"]],
]);

/** Puts our entry in front of worker-build's script, in the same file. */
const ENTRY_FLAGS = [
  ...["--bundle", "--format=esm", "--minify", "--external:cloudflare:*", "--external:*.wasm"],
  ...["--alias:worker-build-output=./build/index.js", "--outfile=build/index.js", "--allow-overwrite"],
  "--inject:src/cloudflare/microtask.mjs",
];

export async function build() {
  const profile = process.env.LINKFORGE_BUILD || "release";
  const flags = PROFILES.get(profile);
  if (!flags) throw new Failure(`LINKFORGE_BUILD is "${profile}", and must be "release" or "dev".`);

  await unlessBuilt("worker", `${profile} ${digestOf(WORKER_SOURCES)}`, async () => {
    const { workerBuild, wasmBindgen } = await setUpRust();
    progress(`building the Worker (${profile})`);
    // Naming its helpers keeps worker-build from downloading unpinned copies of them.
    const env = {
      ESBUILD_BIN: join(PACKAGE_BIN, "esbuild"),
      WASM_BINDGEN_BIN: wasmBindgen,
      WASM_OPT_BIN: join(PACKAGE_BIN, "wasm-opt"),
    };
    await run(workerBuild, flags, { env, quiet: true });
    await run("esbuild", ["src/cloudflare/entry.mjs", ...ENTRY_FLAGS], { quiet: true });
  });

  await unlessBuilt("dashboard", digestOf(DASHBOARD_SOURCES), async () => {
    progress("building the dashboard");
    await Promise.all([generateClient(), bundleDashboard()]);
  });
}

/**
 * Runs a build step, unless its last success had the same fingerprint.
 * @param {string} name
 * @param {string} fingerprint
 * @param {() => Promise<void>} step
 */
async function unlessBuilt(name, fingerprint, step) {
  const stamp = join(ROOT, "build", `${name}.stamp`);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === fingerprint) return;
  rmSync(stamp, { force: true });
  await step();
  writeFileSync(stamp, fingerprint);
}

/**
 * A hash of the names and contents of these files and folders.
 * @param {string[]} paths
 */
function digestOf(paths) {
  const hash = createHash("sha256");
  /** @param {string} path */
  const add = (path) => {
    const full = join(ROOT, path);
    const stats = statSync(full, { throwIfNoEntry: false });
    if (stats?.isDirectory()) readdirSync(full).sort().forEach((name) => add(join(path, name)));
    else if (stats) hash.update(`${path}\0${stats.size}\0`).update(readFileSync(full));
  };
  paths.forEach(add);
  return hash.digest("hex");
}
