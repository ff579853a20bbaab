// One call or more for every route, for visits and for the cron, each at the largest size that the
// plan allows.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT } from "../../scripts/processes.mjs";
import { slugOf } from "../seed.mjs";
import { VISITORS } from "../visitors.mjs";
import { HOST, LONGEST_URL, MOST_RULES } from "./world.mjs";

/**
 * @typedef {import("./world.mjs").World} World
 *
 * @typedef {object} Request
 * @property {string} [id] Takes the place of the route's parameter.
 * @property {string} [query]
 * @property {unknown} [body]
 * @property {string} [key] Without one, the call is the tenant's or the operator's, as the route needs.
 * @property {Record<string, string>} [headers]
 * @property {number} [status] Any success will do otherwise.
 *
 * @typedef {object} Call
 * @property {string} route
 * @property {string} detail
 * @property {(world: World) => Request | Promise<Request>} prepare Not timed.
 * @property {boolean} grows Whether it has to read all that the tenant has.
 */

export const CRON = "The cron";
const URL = "https://example.com/articles/2027/a-new-one?utm_source=newsletter";
const DAY_MILLIS = 86_400_000;

let serial = 0;
const unique = (/** @type {string} */ prefix) => `${prefix}${++serial}`;
/** @type {(world: World, path: string, body?: unknown, key?: string) => Promise<any>} */
const post = (world, path, body, key = world.key) => world.stage.api("POST", path, { body, key });
/** @type {(world: World, fields?: object) => Promise<any>} */
const link = (world, fields) => post(world, "/v1/links", { url: URL, ...fields });
const someId = (/** @type {World} */ { ids }) => ({ id: ids[(++serial * 7919) % ids.length] });
const bulkItems = (/** @type {World} */ { size }) => (size.plan === "free" ? 100 : 500);
/** @type {<T>(count: number, make: (index: number) => T) => T[]} */
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const ordinary = () => ({ url: URL, slug: unique("Frühling-春-"), title: "Das Frühjahrsangebot", tags: ["print", "spring"] });
const csv = (/** @type {number} */ rows) => `slug,url\n${times(rows, () => `${unique("row")},${URL}\n`).join("")}`;

/** @type {(world: World, fields?: object, key?: string) => Promise<string[]>} */
async function manyLinks(world, fields, key) {
  const { results } = await post(world, "/v1/links/bulk", { create: times(bulkItems(world), () => ({ ...ordinary(), ...fields })) }, key);
  return results.map((/** @type {any} */ result) => result.link.id);
}

/** @type {(world: World, file: string) => Promise<{ id: string }>} */
async function imported(world, file) {
  const { id } = await post(world, "/v1/imports", file);
  while ((await world.stage.api("GET", `/v1/imports/${id}`)).status === "running") await sleep(20);
  return { id };
}

/** @type {(world: World, versions: number) => Promise<{ id: string }>} */
async function edited(world, versions) {
  const { id } = await link(world);
  for (let version = 1; version < versions; version++) await world.stage.api("PATCH", `/v1/links/${id}`, { body: { title: unique("Title ") } });
  return { id };
}

/** @type {(world: World, fields: object, request?: Request) => Promise<Request>} */
async function visit(world, fields, request = {}) {
  const { slug } = await link(world, fields);
  return { id: encodeURIComponent(slug), status: 302, ...request, headers: { ...VISITORS[1].headers, ...request.headers } };
}

/** @type {(world: World) => Promise<Request>} The newest links wait to be written to KV. */
async function backlog(world) {
  await manyLinks(world);
  await world.stage.drain();
  await world.sql("UPDATE records SET dirty_at = 1, lane = 4, revision = revision + 1, metadata = json_set(metadata, '$.r', revision + 1) WHERE dirty_at IS NOT NULL");
  await world.sql("UPDATE projection SET spare_writes = 0, sweep = '{}'");
  return {};
}

/** @type {(route: string, detail?: string, prepare?: Call["prepare"]) => Call} */
const call = (route, detail = "", prepare = () => ({})) => ({ route, detail, prepare, grows: false });
/** @type {typeof call} */
const growing = (...args) => ({ ...call(...args), grows: true });

export const CALLS = [
  call("GET /{slug}", "", (world) => visit(world, {})),
  call("GET /{slug}", "Unicode slug, 8 KB URL", (world) => visit(world, { slug: unique("Straße-地図-"), url: LONGEST_URL }, { query: "gclid=1" })),
  call("GET /{slug}", "250 rules", (world) => visit(world, { rules: MOST_RULES })),
  call("GET /{slug}", "capped", (world) => visit(world, { max_clicks: 10 })),
  call("GET /{slug}", "unknown", () => ({ id: unique("unknown"), status: 404 })),
  call("POST /{slug}", "a password", (world) => visit(world, { password: "hunter2" }, { body: "password=hunter2", status: 303 })),

  call("POST /v1/links", "", () => ({ body: ordinary() })),
  call("POST /v1/links", "a password", () => ({ body: { url: URL, password: "hunter2" } })),
  call("POST /v1/links", "250 rules", () => ({ body: { url: URL, rules: MOST_RULES } })),
  call("GET /v1/links/{id}", "", someId),
  call("PATCH /v1/links/{id}", "", (world) => ({ ...someId(world), body: { url: unique(URL) } })),
  call("DELETE /v1/links/{id}", "", async (world) => ({ id: (await link(world)).id })),
  call("POST /v1/links/{id}/restore", "", async (world) => {
    const { id } = await link(world);
    await world.stage.api("DELETE", `/v1/links/${id}`);
    return { id };
  }),
  call("POST /v1/links/{id}/revert", "", async (world) => ({ ...(await edited(world, 2)), body: { version: 1 } })),
  call("GET /v1/links/{id}/history", "100 versions", (world) => edited(world, 100)),
  call("POST /v1/links/{id}/dry-run", "250 rules", async (world) => ({ id: (await link(world, { rules: MOST_RULES })).id, body: { country: "DE" } })),
  call("GET /v1/links/{id}/qr", "SVG", someId),
  call("GET /v1/links/{id}/qr", "PNG of 2,048 pixels", (world) => ({ ...someId(world), query: "format=png&size=2048" })),
  call("GET /v1/links", "a full page", () => ({ query: "limit=1000" })),
  call("GET /v1/links", "by tag", () => ({ query: "tag=campaign-7" })),
  call("GET /v1/links", "a search that finds little", () => ({ query: `q=${slugOf(700)}` })),
  call("GET /v1/links", "8 KB URLs", (world) => ({ query: "limit=1000", key: world.longKey })),
  call("GET /v1/links", "250 rules each", (world) => ({ query: "limit=1000", key: world.ruledKey })),
  call("POST /v1/links/bulk", "create", (world) => ({ body: { create: times(bulkItems(world), ordinary) } })),
  call("POST /v1/links/bulk", "update", async (world) => ({ body: { update: (await manyLinks(world)).map((id) => ({ id, url: unique(URL) })) } })),
  call("POST /v1/links/bulk", "delete", async (world) => ({ body: { delete: await manyLinks(world) } })),
  call("POST /v1/links/bulk", "create, 8 KB URLs", (world) => ({ body: { create: times(bulkItems(world), () => ({ url: LONGEST_URL })) }, key: world.longKey })),

  call("GET /v1/tags", "", () => ({ query: "limit=1000" })),
  .../** @type {const} */ (["PATCH", "DELETE"]).map((method) =>
    call(`${method} /v1/tags/{tag}`, "", async (world) => {
      const id = unique("tag");
      await manyLinks(world, { tags: [id] });
      return { id, body: method === "PATCH" ? { name: unique("tag") } : undefined };
    }),
  ),

  growing("GET /v1/stats", "30 days"),
  growing("GET /v1/stats", "a tag", () => ({ query: "tag=team-3" })),
  growing("GET /v1/stats", "a year by the hour, top 250", () => ({ query: `from=${new Date(Date.now() - 365 * DAY_MILLIS).toISOString()}&interval=hour&tz=Europe/Berlin&limit=250` })),
  call("GET /v1/clicks", "a full page", () => ({ query: "limit=1000" })),
  growing("GET /v1/clicks/export", "one link", (world) => ({ query: `link_id=${world.ids[20]}` })),
  growing("DELETE /v1/links/{id}/clicks", "", (world) => ({ id: world.ids[100 + (++serial % 500)] })),
  growing("GET /v1/admin/clicks"),
  call("POST /v1/admin/clicks", "1,000 clicks", (world) => ({
    body: { clicks: times(1000, () => ({ time: new Date(Date.now() - ++serial), link_id: world.ids[0], country: "DE", referrer: "news.example" })) },
  })),

  call("POST /v1/imports", "a dry run of 1,000 rows", () => ({ query: "dry_run=true", body: csv(1000) })),
  call("GET /v1/imports/{id}", "100 problems", (world) => imported(world, csv(1) + "a,nonsense\n".repeat(100))),
  call("GET /v1/imports"),
  call("GET /v1/imports/{id}/failed-rows", "1,000 rows", (world) => imported(world, csv(1) + "a,nonsense\n".repeat(1000))),
  call("POST /v1/imports/{id}/cancel", "", async (world) => ({ id: (await post(world, "/v1/imports?dry_run=true", csv(5000))).id })),
  call("GET /v1/export", "5,000 links", () => ({ query: "limit=5000" })),

  call("POST /v1/domains", "", () => ({ body: { host: `${unique("d")}.example.com` } })),
  call("GET /v1/domains"),
  call("GET /v1/domains/{host}", "", () => ({ id: HOST })),
  call("PATCH /v1/domains/{host}", "", () => ({ id: HOST, body: { root_url: unique(URL) } })),
  call("DELETE /v1/domains/{host}", "", async (world) => ({ id: (await post(world, "/v1/domains", { host: `${unique("d")}.example.com` }, world.operator)).host })),
  call("POST /v1/keys", "", () => ({ body: { name: "Script", scopes: ["links:read"] } })),
  call("GET /v1/keys"),
  call("DELETE /v1/keys/{id}", "", async (world) => ({ id: (await post(world, "/v1/keys", { name: "Script", scopes: ["links:read"] })).id })),
  call("POST /v1/session"),
  call("GET /v1/session"),
  call("DELETE /v1/session", "", () => ({ query: "everywhere=true" })),

  call("POST /v1/tenants", "", () => ({ body: { name: "Sales" } })),
  growing("GET /v1/tenants", "a full page", () => ({ query: "limit=1000" })),
  call("GET /v1/tenants/{id}", "", (world) => ({ id: world.tenants[2] })),
  call("PATCH /v1/tenants/{id}", "a suspension", async (world) => {
    const { id } = await post(world, "/v1/tenants", { name: "Spam" }, world.operator);
    await manyLinks(world, {}, await world.keyOf(id));
    return { id, body: { status: "suspended" } };
  }),
  call("GET /v1/admin/links", "", () => ({ query: `url=localhost/${slugOf(700)}` })),
  call("POST /v1/admin/takedowns", "", async (world) => ({ body: { url: (await link(world)).short_url } })),
  call("DELETE /v1/admin/takedowns", "", async (world) => {
    const { short_url: url } = await link(world);
    await post(world, "/v1/admin/takedowns", { url }, world.operator);
    return { query: `url=${url}` };
  }),
  call("GET /v1/admin/projection"),
  call("POST /v1/admin/projection/run", "a backlog", backlog),
  call("POST /v1/admin/projection/rebuild"),
  call("GET /v1/health"),
  call("GET /v1/openapi.json"),

  call(CRON, "idle", async (world) => {
    await world.sql("UPDATE projection SET sweep = json_object('finished_at', ?1)", new Date().toISOString());
    return {};
  }),
  call(CRON, "a backlog, and the sweep", backlog),
];

const { paths } = JSON.parse(readFileSync(join(ROOT, "docs/openapi.json"), "utf8"));
for (const [path, methods] of Object.entries(paths)) {
  for (const method of Object.keys(methods)) {
    assert(CALLS.some(({ route }) => route === `${method.toUpperCase()} ${path}`), `${method} ${path} is not timed`);
  }
}
