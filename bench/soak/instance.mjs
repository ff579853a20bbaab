// The product on real workerd with its storage on disk, and a light client of it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { scratchFolder } from "../../tests/workerd/runtime.mjs";
import { openStage, weighed } from "../stage.mjs";

/** @typedef {Awaited<ReturnType<typeof openInstance>>} Instance */
/** @typedef {{ status: number, location: string | undefined, body: string }} Answer */

const PATIENCE_MILLIS = 30_000;
/** Idle connections are dropped before workerd would drop them, which could cross with a request. */
const agent = new Agent({ keepAlive: true, timeout: 2000 });

/** @param {(line: string) => void} onLog */
export async function openInstance(onLog) {
  const stage = await openStage(scratchFolder({ onDisk: true }), { linkforge: weighed }, { inspect: true, onLog });

  /**
   * @param {string} method
   * @param {string} path
   * @param {Record<string, string>} headers
   * @param {string} [body]
   * @returns {Promise<Answer>}
   */
  async function send(method, path, headers = {}, body) {
    // Node sends a byte for each character.
    const utf8 = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, Buffer.from(value).toString("latin1")]));
    const sent = request(stage.origins.linkforge + path, { method, headers: utf8, agent, timeout: PATIENCE_MILLIS });
    sent.on("timeout", () => sent.destroy(new Error(`${method} ${path}: no answer`)));
    const [response] = await once(sent.end(body), "response");
    return { status: response.statusCode, location: response.headers.location, body: await text(response) };
  }

  return {
    stage,
    send,

    async cron() {
      assert.equal((await send("GET", "/__cron")).status, 204);
    },
  };
}
