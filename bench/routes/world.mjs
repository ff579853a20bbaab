// An instance with something of everything in it, at a chosen size.

import assert from "node:assert/strict";
import { ADMIN_TOKEN, product, script } from "../../tests/workerd/runtime.mjs";
import { batchOf, history, TO } from "../history.mjs";
import { seedLinks } from "../seed.mjs";
import { openStage } from "../stage.mjs";

/** @typedef {import("../../tests/workerd/runtime.mjs").Worker} Worker */
/** @typedef {{ plan: "free" | "paid", links: number, tenants: number, clicks: number }} Size */
/** @typedef {Awaited<ReturnType<typeof openWorld>>} World */

const BATCH_CLICKS = 5000;
/** More than any page holds on Free. */
const HEAVY_LINKS = 210;
export const HOST = "go.example.com";

/** As long as a destination can be. */
export const LONGEST_URL = `https://example.com/report?state=${"a1B2".repeat(2039)}`;

/** A rule for every country, and all of 32 KiB. */
export const MOST_RULES = Array.from({ length: 250 }, (_, index) => ({
  when: { country: [String.fromCharCode(75 + (index % 10), 65 + Math.floor(index / 10))].filter((code) => code !== "UK"), language: ["de"] },
  url: `https://shop.example.com/regions/${index}/angebote?utm_source=print`,
}));

/**
 * The product on this plan. Its Durable Objects are those of the Worker named `linkforge`.
 * @param {Size["plan"]} plan
 * @param {{ name: string, probed?: boolean, dashboard?: boolean }} settings
 * @returns {Worker}
 */
export function productOn(plan, settings) {
  const worker = product({ ...settings, vars: { PLAN: plan }, rateLimits: { API_CALLS: 1e9, PASSWORD_GUESSES: 1e9 } });
  const objects = Object.entries(worker.durableObjects ?? {}).map(([binding, object]) => [binding, { ...Object(object), scriptName: "linkforge" }]);
  return settings.name === "linkforge" ? worker : { ...worker, durableObjects: Object.fromEntries(objects) };
}

/**
 * @param {Size} size
 * @param {{ extras?: Worker[], inspect?: boolean }} settings
 */
export async function openWorld(size, { extras = [], inspect = false } = {}) {
  const { folder } = await seedLinks(size.links, { inKv: false });
  const postman = { ...script("postman", "bench/baselines/postman.mjs"), durableObjects: productOn(size.plan, { name: "postman" }).durableObjects };
  const stage = await openStage(folder, { linkforge: (settings) => productOn(size.plan, settings) }, { extras: [postman, ...extras], inspect });

  /** @type {(sql: string, ...params: unknown[]) => Promise<any[]>} */
  const sql = (text, ...params) => stage.storage("sql", { sql: text, params });
  /** @type {(tenant?: string) => Promise<string>} */
  const keyOf = async (tenant) => (await stage.api("POST", "/v1/keys", { body: { name: "Benchmark", scopes: ["admin"] }, tenant })).key;

  const tenants = [];
  for (let index = 0; index < size.tenants; index++) {
    const { id } = await stage.api("POST", "/v1/tenants", { body: { name: `Customer ${index}` } });
    await stage.api("POST", "/v1/links", { body: { url: `https://example.com/customers/${index}` }, key: await keyOf(id) });
    tenants.push(id);
  }
  // Two tenants whose links are as large as links get.
  const [longKey, ruledKey] = [await keyOf(tenants[0]), await keyOf(tenants[1])];
  for (let first = 0; first < HEAVY_LINKS; first += 10) {
    await stage.api("POST", "/v1/links/bulk", { body: { create: Array(10).fill({ url: LONGEST_URL }) }, key: longKey });
    await stage.api("POST", "/v1/links/bulk", { body: { create: Array(10).fill({ url: "https://example.com/", rules: MOST_RULES }) }, key: ruledKey });
  }
  await stage.api("POST", "/v1/domains", { body: { host: HOST } });

  const ids = (await sql("SELECT printf('lnk_%014x', number) AS id FROM links WHERE tenant = 'default' LIMIT 100000")).map(({ id }) => id);
  const [click, later] = [history(size.clicks, ids), Date.now() - TO];
  for (let first = 0; first < size.clicks; first += BATCH_CLICKS) {
    const clicks = Array.from({ length: BATCH_CLICKS }, (_, offset) => click(first + offset));
    for (const each of clicks) each.time += later;
    const answer = await (await fetch(stage.origins.postman, { method: "POST", body: batchOf(clicks) })).text();
    assert(!answer.startsWith('{"Err"'), answer);
  }
  await stage.drain();
  await sql("UPDATE records SET dirty_at = NULL, lane = 2 WHERE dirty_at IS NOT NULL");

  return { size, stage, sql, ids, tenants, keyOf, key: await keyOf(), longKey, ruledKey, operator: ADMIN_TOKEN };
}
