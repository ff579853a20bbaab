// Baseline C, the usual design: B, and a Durable Object call that counts each click.

import { DurableObject } from "cloudflare:workers";
import { answer, findLink } from "./kv.mjs";

export class Counter extends DurableObject {
  /**
   * @param {DurableObjectState} ctx
   * @param {Cloudflare.Env} env
   */
  constructor(ctx, env) {
    super(ctx, env);
    ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS clicks (slug TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID");
  }

  /** @param {Request} request */
  fetch(request) {
    const count = "INSERT INTO clicks VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1";
    this.ctx.storage.sql.exec(count, new URL(request.url).pathname);
    return new Response(null, { status: 204 });
  }
}

/** @type {ExportedHandler<{ LINKS: KVNamespace, CLICKS: DurableObjectNamespace }>} */
export default {
  async fetch(request, env, ctx) {
    const link = await findLink(request, env.LINKS);
    if (link) ctx.waitUntil(env.CLICKS.getByName(link.tenant).fetch(`http://counter/${link.slug}`, { method: "POST" }));
    return answer(link);
  },
};
