// Samples workerd's memory, and says whether it stayed flat.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../load.mjs";
import { table, target } from "../report.mjs";

/** @typedef {Record<keyof typeof FLAT_MIB, number>} Sample In MiB. */

const MIB = 2 ** 20;
const PRODUCT = "core:user:linkforge";
/** An idle isolate never says that it has collected its garbage, so the others are only given time. */
const COLLECTION_MILLIS = 1500;
const PATIENCE_MILLIS = 30_000;

/**
 * Memory is flat if its median in the last third of the run is at most this far above that in the middle third.
 * Local workerd runs the Worker and its objects in one isolate, so they share the first two.
 */
const FLAT_MIB = {
  // It never shrinks, and the first compaction of a full inbox takes about 3 MiB, whenever that comes.
  wasm: 4,
  "JS heap": 2,
  // It includes local KV and D1, whose page caches fill as the run goes on.
  "whole process": 20,
};

/**
 * Returns a function that takes a sample, after collecting the garbage of every isolate.
 * @param {import("../stage.mjs").Stage} stage
 */
export async function openGauge(stage) {
  const { host } = await stage.inspectorUrl();
  const isolates = /** @type {{ id: string }[]} */ (await (await fetch(`http://${host}/json`)).json());
  const connect = async (/** @type {string} */ id) => {
    const inspector = new WebSocket(`ws://${host}/${id}`);
    await once(inspector, "open");
    return inspector;
  };
  const others = await Promise.all(isolates.filter(({ id }) => id !== PRODUCT).map(({ id }) => connect(id)));
  const product = await connect(PRODUCT);
  const call = (/** @type {string} */ method) => JSON.stringify({ id: 1, method });
  const ask = async (/** @type {string} */ method) => {
    product.send(call(method));
    const [{ data }] = await once(product, "message", { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
    return JSON.parse(data).result;
  };

  return /** @type {() => Promise<Sample>} */ async () => {
    others.forEach((inspector) => inspector.send(call("HeapProfiler.collectGarbage")));
    await ask("HeapProfiler.collectGarbage");
    const { usedSize, embedderHeapUsedSize } = await ask("Runtime.getHeapUsage");
    await sleep(COLLECTION_MILLIS);
    const residentKib = readFileSync(`/proc/${stage.pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)?.[1];
    return {
      wasm: Number(await (await fetch(`${stage.origins.linkforge}/__wasm`, { headers: { Connection: "close" } })).text()) / MIB,
      "JS heap": (usedSize + embedderHeapUsedSize) / MIB,
      "whole process": Number(residentKib) / 1024,
    };
  };
}

/**
 * @param {Sample[]} samples Evenly spread over the run.
 * @param {number} minutes
 */
export function reportMemory(samples, minutes) {
  table(samples.map((sample, index) => ({ Minute: ((index + 0.5) * minutes) / samples.length, ...sample })));
  const third = Math.floor(samples.length / 3);
  for (const name of /** @type {(keyof Sample)[]} */ (Object.keys(FLAT_MIB))) {
    const values = samples.map((sample) => sample[name]);
    const growth = median(values.slice(-third)) - median(values.slice(third, -third));
    target(`Growth from the middle third to the last: ${name}`, growth, { atMost: FLAT_MIB[name] });
  }
}
