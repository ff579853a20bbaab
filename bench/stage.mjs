// One workerd process that holds the product and its rivals, and the means to watch it.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT } from "../scripts/processes.mjs";
import { ADMIN_TOKEN, post, product, startWorkerd } from "../tests/workerd/runtime.mjs";

/** @typedef {import("../tests/workerd/runtime.mjs").Worker} Worker */
/** @typedef {(settings: { name: string, probed: boolean }) => Worker} Recipe */
/** @typedef {Awaited<ReturnType<typeof openStage>>} Stage */
/** @typedef {Partial<Record<string, number>>} Operations As tests/workerd/bindings.mjs counts them. */

/** The unit of the times in /proc/PID/stat. */
const TICK_MICROS = 10_000;
/** Longer than the pause between two groups of KV writes. */
const QUIET_MILLIS = 60;
const QUIET_MICROS = 3000;
const LONGEST_DRAIN_MILLIS = 120_000;

/** @type {Recipe} The product with no limit on API calls, and no asset router in front of it. */
export const linkforge = (settings) => ({ ...product({ ...settings, rateLimits: { API_CALLS: 1e9 } }), assets: undefined });

/** @type {Recipe} The product, and at `/__wasm` the size of its memory, which never shrinks. `/__cron` runs the cron. */
export function weighed({ name }) {
  const worker = linkforge({ name, probed: false });
  const sources = {
    "weighed.js": `import { memories } from "./memories.js"; import product from "./product.js"; export * from "./product.js";
      const bytes = () => Response.json(Math.max(...memories.map(({ buffer }) => buffer.byteLength)));
      const cron = async (env, ctx) => (await product.scheduled({}, env, ctx), new Response(null, { status: 204 }));
      export default {
        fetch: (request, env, ctx) =>
          request.url.endsWith("/__wasm") ? bytes() : request.url.endsWith("/__cron") ? cron(env, ctx) : product.fetch(request, env, ctx),
      };`,
    "memories.js": `export const memories = [];
      WebAssembly.Instance = class extends WebAssembly.Instance { constructor(...args) { super(...args); memories.push(this.exports.memory); } };`,
  };
  const added = Object.entries(sources).map(([file, contents]) => ({ type: "ESModule", path: join(ROOT, file), contents }));
  return /** @type {any} */ ({ ...worker, modules: [...added, .../** @type {unknown[]} */ (/** @type {any} */ (worker).modules)] });
}

/** The name of a Worker's twin inside the probe: slower, but it counts storage operations. */
export const counted = (/** @type {string} */ name) => `${name}-counted`;

/** @param {string} pid The fields of its /proc/PID/stat, from the name on. */
function statOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(1);
  } catch {
    return []; // It has just ended.
  }
}

function ownWorkerds() {
  return readdirSync("/proc").filter((pid) => {
    const [name, , parent] = statOf(pid);
    return name === "(workerd)" && Number(parent) === process.pid;
  });
}

/**
 * @param {string} folder Its storage.
 * @param {Record<string, Recipe>} rivals Workers to run beside the one named `linkforge`.
 * @param {object} settings
 * @param {Worker[]} [settings.extras] More Workers, which have no counted twin.
 * @param {boolean} [settings.inspect]
 * @param {(line: string) => void} [settings.onLog]
 */
export async function openStage(folder, rivals = {}, { extras = [], inspect = false, onLog = console.error } = {}) {
  const workers = Object.entries({ linkforge, ...rivals }).flatMap(([name, recipe]) => [
    recipe({ name, probed: false }),
    recipe({ name: counted(name), probed: true }),
  ]);
  const others = ownWorkerds();
  const { miniflare, origins, storage } = await startWorkerd([...workers, ...extras], {
    folder,
    inspect,
    // wrk hangs up on the requests in flight at the end of each turn.
    onLog: ({ message }) => /disconnected|Broken pipe|reset by peer/.test(message) || onLog(message),
  });
  const pid = ownWorkerds().find((found) => !others.includes(found));
  assert(pid, "workerd is not among this process's children");

  /** User and system time of the whole process, local KV and D1 included. */
  const cpuMicros = () => statOf(pid).slice(12, 14).reduce((sum, ticks) => sum + Number(ticks) * TICK_MICROS, 0);
  /** That of the thread that runs the Workers, to the microsecond. */
  const busyMicros = () => parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8")) / 1000;

  return {
    origins,
    pid,
    storage,
    cpuMicros,
    inspectorUrl: () => miniflare.getInspectorURL(),
    close: () => miniflare.dispose(),
    /** @param {string} worker */
    cron: async (worker) => assert.equal((await (await miniflare.getWorker(worker)).scheduled()).outcome, "ok"),

    /** Waits until background work has stopped using the CPU. */
    async drain() {
      const deadline = Date.now() + LONGEST_DRAIN_MILLIS;
      for (let before = -Infinity; busyMicros() - before > QUIET_MICROS; ) {
        assert(Date.now() < deadline, "workerd does not fall idle");
        before = busyMicros();
        await sleep(QUIET_MILLIS);
      }
    },

    /**
     * Calls the API, and returns the JSON of an answer that has to be a success.
     * @param {string} method
     * @param {string} path
     * @param {{ body?: unknown, key?: string, tenant?: string, worker?: string }} options
     * @returns {Promise<any>}
     */
    async api(method, path, { body, key = ADMIN_TOKEN, tenant, worker = "linkforge" } = {}) {
      const response = await fetch(origins[worker] + path, {
        method,
        headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json", ...(tenant && { "X-Tenant": tenant }) },
        body: typeof body === "string" ? body : JSON.stringify(body),
      });
      const text = await response.text();
      assert(response.ok, `${method} ${path}: ${response.status} ${text}`);
      return text && JSON.parse(text);
    },

    /**
     * The storage operations that `work` causes in a Worker's counted twin, background work included.
     * @param {string} name
     * @param {(twin: string) => Promise<unknown>} work
     * @returns {Promise<Operations>}
     */
    async count(name, work) {
      const twin = counted(name);
      /** @type {() => Promise<Record<string, number>>} */
      const soFar = () => post(`${origins[twin]}/__probe/operations`, { isolate: 0 });
      const before = await soFar();
      await work(twin);
      await this.drain();
      return Object.fromEntries(Object.entries(await soFar()).map(([kind, total]) => [kind, total - (before[kind] ?? 0)]));
    },
  };
}
