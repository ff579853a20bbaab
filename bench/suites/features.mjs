// Redirects of links with features, beside plain links in the same Worker.

import assert from "node:assert/strict";
import { scratchFolder } from "../../tests/workerd/runtime.mjs";
import { columns, interleave } from "../load.mjs";
import { heading, table, target } from "../report.mjs";
import { LONGEST_URL, MOST_RULES } from "../routes/world.mjs";
import { openStage } from "../stage.mjs";
import { VISITORS, zipf } from "../visitors.mjs";

const LINKS = 1000;
const BULK_ITEMS = 100;
/** The isolate cache's lifetime, so that each turn pays for reading and decoding its records. */
const TURN_SECONDS = 10;
const HOST = "go.example.com";
const LEAST_OF_PLAIN = 0.8;

const url = (/** @type {string} */ name) => `https://example.com/articles/2027/${name}?utm_source=newsletter`;

/** Every kind of condition. Most visitors meet none of them, and so are tried against all ten. */
const TEN_RULES = [
  { country: ["CH", "AT"] },
  { region: ["US-TX"] },
  { continent: ["AN"] },
  { device: ["tablet"] },
  { os: ["chromeos"], country: ["US"] },
  { language: ["it", "nl"] },
  { language: ["ja"] },
  { referrer: ["news.example"] },
  { query: ["beta=1"] },
  { until: "2020-01-01T00:00:00Z" },
].map((when, index) => ({ when, url: url(`rule-${index}`) }));

/**
 * @typedef {object} Kind
 * @property {string} title
 * @property {Record<string, unknown>} fields
 * @property {string} [query] That each visit brings.
 * @property {boolean} [tenantEach] Whether each link has a tenant, and so a click store, of its own.
 * @property {boolean} [targeted]
 * @property {number} [seconds]
 */

/** @type {Record<string, Kind>} By the start of their slugs. */
const KINDS = {
  plain: { title: "Plain", fields: {} },
  rules: { title: "Ten rules", fields: { rules: TEN_RULES }, targeted: true },
  hosted: { title: "Custom domain", fields: { domain: HOST }, targeted: true },
  split: { title: "Split of two", fields: { variants: ["a", "b"].map((name) => ({ url: url(name), weight: 1 })) } },
  "straße-地図-": { title: "A Unicode slug", fields: {} },
  query: { title: "A forwarded query", fields: {}, query: "?utm_campaign=spring&gclid=EAIaIQobChMI4p2" },
  long: { title: "A URL of 8 KB", fields: { url: LONGEST_URL } },
  most: { title: "250 rules", fields: { rules: MOST_RULES } },
  tenant: { title: "Each of another tenant", fields: {}, tenantEach: true },
  capped: { title: "Capped", fields: { max_clicks: 1e9 }, seconds: 3 },
};

/** @param {import("../main.mjs").Settings} settings */
export default async function features({ quick }) {
  const stage = await openStage(scratchFolder());
  await stage.api("POST", "/v1/domains", { body: { host: HOST } });
  const link = zipf(LINKS);
  // A capped link shows bots a page, so all kinds get the people alone.
  const people = VISITORS.filter(({ headers }) => headers["User-Agent"].startsWith("Mozilla"));

  /** @type {Record<string, import("../load.mjs").Contender>} */
  const contenders = {};
  for (const [kind, { fields, query = "", tenantEach, seconds = TURN_SECONDS }] of Object.entries(KINDS)) {
    const links = Array.from({ length: LINKS }, (_, index) => ({ slug: kind + index, url: url(kind + index), ...fields }));
    while (links.length > 0) {
      const tenant = tenantEach && (await stage.api("POST", "/v1/tenants", { body: { name: "Customer" } })).id;
      await stage.api("POST", "/v1/links/bulk", { body: { create: links.splice(0, tenantEach ? 1 : BULK_ITEMS) }, tenant });
      // Or an isolate with this many KV writes in hand would leave the rest to the cron.
      if (links.length % BULK_ITEMS === 0) await stage.drain();
    }
    const start = encodeURIComponent(kind);
    const senders = people.map(({ headers }) => ({ headers: fields.domain ? { ...headers, Host: HOST } : headers }));
    const traffic = { method: "GET", path: (/** @type {number} */ index) => `/${start}${link(index)}${query}`, senders, status: 302 };
    contenders[kind] = { stage, worker: "linkforge", traffic, seconds, lingerMillis: 1100 };
  }
  await stage.drain();
  const ruled = await fetch(`${stage.origins.linkforge}/rules7?beta=1`, { redirect: "manual" });
  assert.equal(ruled.headers.get("Location"), `${url("rule-8")}&beta=1`);

  heading("Link features: Zipf over 1,000 links");
  const figures = await interleave(contenders, quick ? 1 : 3);
  const share = (/** @type {string} */ kind) => figures[kind].rate / figures.plain.rate;
  table(Object.entries(KINDS).map(([kind, { title }]) => ({ Link: title, ...columns(figures[kind]), "of plain": share(kind) })));
  for (const [kind, { title, targeted }] of Object.entries(KINDS)) {
    if (targeted) target(`${title}, requests/s against a plain link`, share(kind), { atLeast: LEAST_OF_PLAIN });
  }
  await stage.close();
}
