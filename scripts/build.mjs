// Builds the Worker and the dashboard into build/, unless it already holds a build of the same sources.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleDashboard, generateClient } from "./dashboard.mjs";
import { Failure, PACKAGE_BIN, progress, ROOT, run } from "./processes.mjs";
import { setUpRust } from "./toolchain.mjs";

const WORKER_SOURCES = ["src", "migrations", "docs/openapi.json", "Cargo.toml", "Cargo.lock", "package-lock.json", "scripts/build.mjs"];
const DASHBOARD_SOURCES = ["dashboard", "docs/openapi.json", "package-lock.json", "scripts/dashboard.mjs"];

/** The values of LINKFORGE_BUILD. `dev` builds in seconds, and runs slowly. */
const PROFILES = ["release", "dev"];

/** worker-build would keep the functions' names, and inline all that src/cold.rs keeps apart. */
const WASM_OPT_FLAGS = [
  ...["build/index_bg.wasm", "--output=build/index_bg.wasm", "-Os", "--one-caller-inline-max-function-size=400"],
  ...["mutable-globals", "sign-ext", "nontrapping-float-to-int", "bulk-memory", "multivalue", "reference-types", "exception-handling"].map(
    (feature) => `--enable-${feature}`,
  ),
];

/** wasm-bindgen repeats keys in its table of imports, about which wrangler would warn at every run. */
const REPEATED_IMPORT = /("\.\/snippets\/[^"]+":[\w$]+)(,\1)+/g;

/** What src/cloudflare/entry.mjs reads. If it were renamed, all would seem well, but no panic would be recovered from. */
const PANIC_FLAG = /globalThis\.__worker_init_state\s*=[^;]*\bcriticalError\b/;

/** Puts our entry in front of worker-build's script, in the same file. */
const ENTRY_FLAGS = [
  ...["--bundle", "--format=esm", "--minify", "--external:cloudflare:*", "--external:*.wasm"],
  ...["--alias:worker-build-output=./build/index.js", "--outfile=build/index.js", "--allow-overwrite"],
  "--inject:src/cloudflare/microtask.mjs",
];

export async function build() {
  const profile = process.env.LINKFORGE_BUILD || "release";
  if (!PROFILES.includes(profile)) throw new Failure(`LINKFORGE_BUILD is "${profile}", and must be "release" or "dev".`);

  await unlessBuilt("worker", `${profile} ${digestOf(WORKER_SOURCES)}`, async () => {
    const { workerBuild, wasmBindgen } = await setUpRust();
    progress(`building the Worker (${profile})`);
    // Naming its helpers keeps worker-build from downloading unpinned copies of them.
    const env = { ESBUILD_BIN: join(PACKAGE_BIN, "esbuild"), WASM_BINDGEN_BIN: wasmBindgen };
    await run(workerBuild, [`--${profile}`, "--no-opt"], { env, quiet: true });
    // worker-build's, which would keep the dashboard out of `npm pack`.
    rmSync(join(ROOT, "build", ".gitignore"), { force: true });
    if (profile === "release") await run("wasm-opt", WASM_OPT_FLAGS, { quiet: true });
    const script = join(ROOT, "build", "index.js");
    const generated = readFileSync(script, "utf8");
    if (!PANIC_FLAG.test(generated)) {
      throw new Failure("worker-build no longer sets __worker_init_state.criticalError. Adapt src/cloudflare/entry.mjs to it.");
    }
    writeFileSync(script, generated.replace(REPEATED_IMPORT, "$1"));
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
