// The unchanged product, with a meter on its click stores and a clock that can be put forward.
// At /__meter/TENANT, a GET reads the meter and a POST goes straight to the store.

// @ts-expect-error The benchmark puts the built Worker here, and makes it export its memory.
import * as product from "./product.js";

let millisAhead = 0;
const realNow = Date.now;
Date.now = () => realNow() + millisAhead;

let redirects = 0;

export class ClickStore {
  rowsRead = 0;
  rowsWritten = 0;
  /** @type {number | null} Kept here, since the runtime's alarms follow the real clock. */
  alarmAt = null;
  /** @type {SqlStorageCursor<any>[]} */
  cursors = [];

  /**
   * @param {DurableObjectState} ctx
   * @param {Cloudflare.Env} env
   */
  constructor(ctx, env) {
    this.sql = ctx.storage.sql;
    const exec = this.sql.exec.bind(this.sql);
    this.sql.exec = (query, ...params) => this.cursors[this.cursors.push(exec(query, ...params)) - 1];
    ctx.storage.getAlarm = async () => this.alarmAt;
    ctx.storage.setAlarm = async (at) => {
      this.alarmAt = Number(at);
      this.rowsWritten += 1;
    };
    this.store = new product.ClickStore(ctx, env);
  }

  /** @param {Request} request */
  async fetch(request) {
    if (this.alarmAt !== null && this.alarmAt <= Date.now()) {
      this.alarmAt = null;
      await this.store.alarm();
    }
    for (const cursor of this.cursors.splice(0)) {
      this.rowsRead += cursor.rowsRead;
      this.rowsWritten += cursor.rowsWritten;
    }
    if (request.method === "POST") return this.store.fetch(request);
    const { rowsRead, rowsWritten, sql } = this;
    return Response.json({ rowsRead, rowsWritten, storedBytes: sql.databaseSize, wasmBytes: product.memory.buffer.byteLength, redirects });
  }
}

/** @type {ExportedHandler<{ CLICKS: DurableObjectNamespace }>} */
export default {
  async fetch(request, env, ctx) {
    const [, tenant] = request.url.split("/__meter/");
    if (tenant) return env.CLICKS.getByName(tenant).fetch(request);
    millisAhead += Number(request.headers.get("X-Millis-Later"));
    const response = await new product.default(ctx, env).fetch(request);
    if (response.status === 302) redirects += 1;
    return response;
  },
};
