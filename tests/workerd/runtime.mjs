// Starts real workerd from wrangler.toml and build/, on free loopback ports. The tests and the
// benchmarks both run on this.

import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { unstable_getMiniflareWorkerOptions, unstable_splitSqlQuery } from "wrangler";
import { ROOT } from "../../scripts/processes.mjs";

/** @typedef {import("miniflare").V4WorkerOptions & { name: string, modules: Module[] }} Worker */
/** @typedef {{ type: "ESModule" | "CompiledWasm", path: string, contents: string | Uint8Array<ArrayBuffer> }} Module */

export const ADMIN_TOKEN = "local-admin-token-0123456789abcdef";
const WASM = "index_bg.wasm";

const { workerOptions, main = "" } = unstable_getMiniflareWorkerOptions(join(ROOT, "wrangler.toml"));
// Modules are listed one by one, and crons fire only when asked to.
/** @type {Partial<Worker>} */
const configured = { ...workerOptions, assets: undefined, rootPath: ROOT, modulesRules: undefined, cronTriggers: [] };

const MEMORY = "/dev/shm";
/** Room for the benchmarks' million links. */
const SCRATCH_BYTES = 4 * 2 ** 30;
const memory = existsSync(MEMORY) ? statfsSync(MEMORY) : undefined;
/** Local storage waits for the disk at every write, and all of workerd waits with it. */
export const IN_MEMORY = memory !== undefined && memory.bavail * memory.bsize > SCRATCH_BYTES;

/** A folder that goes when this process does. */
export function scratchFolder({ onDisk = !IN_MEMORY } = {}) {
  const folder = mkdtempSync(join(onDisk ? tmpdir() : MEMORY, "linkforge-"));
  folders.push(folder);
  return folder;
}
/** @type {string[]} */
const folders = [];
process.on("exit", () => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

/**
 * @param {string} name
 * @param {string} contents
 * @returns {Module}
 */
export function esModule(name, contents) {
  return { type: "ESModule", path: join(ROOT, name), contents };
}

/**
 * A file and its imports as one script, as wrangler would deploy it.
 * @param {string} path
 * @param {"esm" | "cjs"} format
 */
function bundle(path, format = "esm") {
  const { outputFiles } = buildSync({
    absWorkingDir: ROOT,
    entryPoints: [path],
    bundle: true,
    external: ["cloudflare:*", "*.wasm", "./product.js", "./evaluate.js"],
    format,
    write: false,
  });
  return outputFiles.map((file) => file.text).join("");
}

/**
 * A Worker's modules, as they are and inside probe.mjs.
 * @param {string} path
 * @param {Module[]} wasm
 */
function modulesOf(path, wasm = []) {
  const plain = [esModule("product.js", bundle(path)), ...wasm];
  // As a function, the script can be evaluated again, as a new isolate would.
  const evaluate = `
    import * as workers from "cloudflare:workers";
    ${wasm.length > 0 ? `import wasm from "./${WASM}";` : ""}
    const require = (name) => (name.endsWith(".wasm") ? wasm : workers);
    export default function evaluate() { const module = {}; ${bundle(path, "cjs")}; return module.exports; }`;
  const probe = esModule("probe.js", bundle("tests/workerd/probe.mjs"));
  return { plain, probed: [probe, esModule("evaluate.js", evaluate), ...plain] };
}

const PRODUCT = modulesOf(main, [
  { type: "CompiledWasm", path: join(ROOT, WASM), contents: readFileSync(join(ROOT, "build", WASM)) },
]);

/**
 * The product as wrangler.toml describes it.
 * @param {object} settings
 * @param {string} [settings.name]
 * @param {boolean} [settings.probed] Wrap it in probe.mjs.
 * @param {boolean} [settings.dashboard] Serve the assets too, from a local stand-in for Cloudflare's router.
 * @param {Record<string, string | null>} [settings.vars] `null` leaves a variable unset.
 * @param {Record<string, number>} [settings.rateLimits] Other limits, by binding.
 * @returns {Worker}
 */
export function product({ name = "linkforge", probed = false, dashboard = false, vars = {}, rateLimits = {} } = {}) {
  // Not the vars of wrangler.toml or .dev.vars, which are the developer's own.
  const bindings = Object.entries({ ADMIN_TOKEN, PLAN: "paid", ...vars });
  const ratelimits = Object.entries(configured.ratelimits ?? {}).map(([binding, rule]) => [
    binding,
    { ...rule, simple: { ...rule.simple, limit: rateLimits[binding] ?? rule.simple.limit } },
  ]);
  return {
    ...configured,
    name,
    assets: dashboard ? /** @type {Worker["assets"]} */ (workerOptions.assets) : undefined,
    modulesRoot: ROOT,
    modules: probed ? PRODUCT.probed : PRODUCT.plain,
    bindings: Object.fromEntries(bindings.filter(([, value]) => value !== null)),
    ratelimits: Object.fromEntries(ratelimits),
  };
}

/**
 * A JavaScript Worker on the product's KV and D1.
 * @param {string} name
 * @param {string} path From the project's root.
 * @param {{ probed?: boolean }} settings
 * @returns {Worker}
 */
export function script(name, path, { probed = false } = {}) {
  const { compatibilityDate, kvNamespaces, d1Databases } = configured;
  const modules = modulesOf(path)[probed ? "probed" : "plain"];
  return { name, compatibilityDate, kvNamespaces, d1Databases, modulesRoot: ROOT, modules };
}

const STORAGE = script("storage", "tests/workerd/storage.mjs");

/**
 * Posts JSON and returns the JSON answer.
 * @param {string} url
 * @param {unknown} body
 * @param {Record<string, string>} headers
 * @returns {Promise<any>}
 */
export async function post(url, body, headers = {}) {
  const response = await fetch(url, {
    method: "POST",
    // A kept connection may be closed by workerd just as it is reused.
    headers: { "Content-Type": "application/json", Connection: "close", ...headers },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`POST ${url}: ${response.status} ${await response.text()}`);
  return response.json();
}

/**
 * Starts one workerd process. Each Worker gets a socket of its own, with no proxy in between.
 * @param {Worker[]} workers
 * @param {object} settings
 * @param {string} settings.folder Where KV, D1 and Durable Objects are stored.
 * @param {boolean} [settings.migrate]
 * @param {boolean} [settings.inspect] Open V8's inspector too.
 * @param {(log: { level: string, message: string }) => void} [settings.onLog]
 */
export async function startWorkerd(workers, { folder, migrate = true, inspect = false, onLog }) {
  const all = [...workers, STORAGE];
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      host: "127.0.0.1",
      inspectorPort: inspect ? 0 : undefined,
      handleStructuredLogs: onLog,
      resourcePersistencePath: folder,
      workers: all.map((worker) => ({ ...worker, unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }] })),
    }),
  );
  /** @type {Record<string, string>} */
  const origins = {};
  for (const { name } of all) origins[name] = (await miniflare.unsafeGetDirectURL(name)).origin;

  /** @type {(call: string, args: object) => Promise<any>} Calls storage.mjs. */
  const storage = (call, args) => post(`${origins.storage}/${call}`, args);
  if (migrate) await storage("migrate", { migrations: migrations() });
  return { miniflare, origins, storage };
}

function migrations() {
  const folder = join(ROOT, "migrations");
  return readdirSync(folder)
    .sort()
    .map((name) => ({ name, statements: unstable_splitSqlQuery(readFileSync(join(folder, name), "utf8")) }));
}
