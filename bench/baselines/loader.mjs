// Not a baseline, but a host for one: it starts a Worker in a new isolate for each request, in a
// process that is already warm, as Cloudflare's edge does.

import { WorkerEntrypoint } from "cloudflare:workers";

/** @typedef {{ LOADER: WorkerLoader, LINKS: KVNamespace, DATE: string, SCRIPT: string, WASM?: ArrayBuffer }} Env */

/** A loaded Worker cannot be given KV itself, only a service. @extends {WorkerEntrypoint<Env>} */
export class Links extends WorkerEntrypoint {
  /** @param {string} key */
  getWithMetadata(key) {
    return this.env.LINKS.getWithMetadata(key, { cacheTtl: 30 });
  }
}

/**
 * The wasm with a custom section of random bytes, or V8 would reuse what it compiled before.
 * @param {ArrayBuffer} wasm
 */
function unseen(wasm) {
  const section = [0, 10, 1, 0x78, ...crypto.getRandomValues(new Uint8Array(8))];
  const bytes = new Uint8Array(wasm.byteLength + section.length);
  bytes.set(new Uint8Array(wasm));
  bytes.set(section, wasm.byteLength);
  return bytes.buffer;
}

/** @type {ExportedHandler<Env>} */
export default {
  async fetch(request, env, ctx) {
    const modules = { "index.js": env.SCRIPT, ...(env.WASM && { "index_bg.wasm": { wasm: unseen(env.WASM) } }) };
    const LINKS = /** @type {any} */ (ctx.exports).Links({});
    const code = { compatibilityDate: env.DATE, mainModule: "index.js", modules, env: { LINKS }, globalOutbound: null };
    const started = performance.now();
    const answer = await env.LOADER.get(null, () => code).getEntrypoint().fetch(request);
    return Response.json({ millis: performance.now() - started, location: answer.headers.get("Location") });
  },
};
