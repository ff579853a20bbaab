// The unchanged product, with a meter on its click stores and a clock that can be put forward.
// At /__meter/TENANT, a GET reads the meter and a POST goes straight to the store.

// @ts-expect-error The benchmark puts the built Worker here, and makes it export its memory.
import * as product from "./product.js";
// @ts-expect-error Its other objects go as they are.
export * from "./product.js";

let millisAhead = 0;
const realNow = Date.now;
Date.now = () => realNow() + millisAhead;

let redirects = 0;

/**
 * @typedef {object} Meter
 * @property {number} rowsRead
 * @property {number} rowsWritten
 * @property {number | null} alarmAt Kept here, since the runtime's alarms follow the real clock.
 */

/** @type {Record<string, Meter>} By object, so that a reading outlasts an eviction. */
const meters = {};

export class ClickStore {
  /** @type {SqlStorageCursor<any>[]} */
  cursors = [];

  /**
   * @param {DurableObjectState} ctx
   * @param {Cloudflare.Env} env
   */
  constructor(ctx, env) {
    const meter = (this.meter = meters[ctx.id.toString()] ??= { rowsRead: 0, rowsWritten: 0, alarmAt: null });
    this.sql = ctx.storage.sql;
    const exec = this.sql.exec.bind(this.sql);
    this.sql.exec = (query, ...params) => this.cursors[this.cursors.push(exec(query, ...params)) - 1];
    ctx.storage.getAlarm = async () => meter.alarmAt;
    ctx.storage.setAlarm = async (at) => {
      meter.alarmAt = Number(at);
      meter.rowsWritten += 1;
    };
    this.store = new product.ClickStore(ctx, env);
  }

  /** @param {Request} request */
  async fetch(request) {
    const { meter, store, sql } = this;
    if (meter.alarmAt !== null && meter.alarmAt <= Date.now()) {
      meter.alarmAt = null;
      await store.alarm();
    }
    const response = request.method === "POST" ? await store.fetch(request) : undefined;
    for (const cursor of this.cursors.splice(0)) {
      meter.rowsRead += cursor.rowsRead;
      meter.rowsWritten += cursor.rowsWritten;
    }
    return response ?? Response.json({ ...meter, storedBytes: sql.databaseSize, wasmBytes: product.memory.buffer.byteLength, redirects });
  }
}

/** @type {ExportedHandler<{ CLICKS: DurableObjectNamespace }>} */
export default {
  async fetch(request, env, ctx) {
    const [, tenant] = request.url.split("/__meter/");
    if (tenant) return env.CLICKS.getByName(tenant).fetch(request);
    const millisLater = Number(request.headers.get("X-Millis-Later"));
    millisAhead += millisLater;
    // The clock must not leap again while this visit's click is on its way, or it would come too late.
    const tasks = /** @type {Promise<unknown>[]} */ ([]);
    const response = await product.default.fetch(request, env, millisLater ? { waitUntil: tasks.push.bind(tasks) } : ctx);
    await Promise.all(tasks);
    if (response.status === 302) redirects += 1;
    return response;
  },
};
