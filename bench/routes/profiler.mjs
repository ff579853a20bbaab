// The CPU time of one Worker's isolate, without that of the local KV, D1 and Durable Objects in
// the same process. V8 samples an isolate only while it is entered, which is what Cloudflare bills.

import assert from "node:assert/strict";
import { once } from "node:events";

const SAMPLE_MICROS = 100;
/** Samples come about 160 µs apart. A longer gap is time that was spent outside the isolate. */
const LONGEST_SAMPLE_MICROS = 180;

/**
 * @param {URL} inspector
 * @param {string} worker
 */
export async function profilerOf(inspector, worker) {
  const socket = new WebSocket(new URL(`/core:user:${worker}`, inspector));
  await once(socket, "open");
  let lastId = 0;

  /** @type {(method: string, params?: object) => Promise<any>} */
  const ask = (method, params) =>
    new Promise((resolve) => {
      const id = ++lastId;
      socket.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        if (message.id === id) resolve(message.error ? assert.fail(data) : message.result);
      };
      socket.send(JSON.stringify({ id, method, params }));
    });
  await ask("Profiler.enable");
  await ask("Profiler.setSamplingInterval", { interval: SAMPLE_MICROS });

  return {
    close: () => socket.close(),

    /** @param {() => Promise<unknown>} work */
    async millisOf(work) {
      await ask("Profiler.start");
      await work();
      const { profile } = await ask("Profiler.stop");
      /** @type {{ nodes: { id: number, callFrame: { functionName: string } }[], samples: number[], timeDeltas: number[] }} */
      const { nodes, samples, timeDeltas } = profile;
      const idle = nodes.find(({ callFrame }) => callFrame.functionName === "(idle)")?.id;
      const busy = timeDeltas.filter((_, index) => samples[index] !== idle);
      return busy.reduce((sum, micros) => sum + Math.min(micros, LONGEST_SAMPLE_MICROS), 0) / 1000;
    },
  };
}
