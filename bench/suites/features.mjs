// Redirects of links with features, beside plain links in the same Worker.

import assert from "node:assert/strict";
import { scratchFolder } from "../../tests/workerd/runtime.mjs";
import { columns, interleave } from "../load.mjs";
import { heading, table, target } from "../report.mjs";
import { openStage } from "../stage.mjs";
import { VISITORS, zipf } from "../visitors.mjs";

const LINKS = 1000;
const BULK_ITEMS = 500;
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

/** @type {Record<string, { title: string, fields: Record<string, unknown>, targeted?: boolean, seconds?: number }>} */
const KINDS = {
  plain: { title: "Plain", fields: {} },
  rules: { title: "Ten rules", fields: { rules: TEN_RULES }, targeted: true },
  hosted: { title: "Custom domain", fields: { domain: HOST }, targeted: true },
  split: { title: "Split of two", fields: { variants: ["a", "b"].map((name) => ({ url: url(name), weight: 1 })) } },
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
  for (const [kind, { fields, seconds = TURN_SECONDS }] of Object.entries(KINDS)) {
    for (let first = 0; first < LINKS; first += BULK_ITEMS) {
      const slugs = Array.from({ length: BULK_ITEMS }, (_, offset) => `${kind}${first + offset}`);
      await stage.api("POST", "/v1/links/bulk", { body: { create: slugs.map((slug) => ({ slug, url: url(slug), ...fields })) } });
    }
    const senders = people.map(({ headers }) => ({ headers: fields.domain ? { ...headers, Host: HOST } : headers }));
    const traffic = { method: "GET", path: (/** @type {number} */ index) => `/${kind}${link(index)}`, senders, status: 302 };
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
