// Fills an empty instance with the demo's data, through the public API alone.

import { setTimeout as sleep } from "node:timers/promises";
import { clicksOf } from "./demo-clicks.mjs";
import { DAY_MILLIS, DOMAIN, LINKS } from "./demo-links.mjs";

/** Well inside the API's limit for one line. */
const LINE_CLICKS = 8000;
const POLL_MILLIS = 100;

/**
 * @param {string} origin
 * @param {string} token The operator's.
 * @returns {Promise<string>} A key with every scope.
 */
export async function fill(origin, token) {
  /** @type {(route: string, body?: unknown, key?: string) => Promise<any>} */
  const call = async (route, body, key = token) => {
    const [method, path] = route.split(" ");
    const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
    const response = await fetch(origin + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${route}: ${response.status} ${await response.text()}`);
    return response.json();
  };

  await call("PATCH /v1/tenants/default", { name: "Fernway", link_quota: 1000 });
  await call("POST /v1/tenants", { name: "Fernway Wholesale", link_quota: 200 });
  await call("POST /v1/domains", { host: DOMAIN, root_url: "https://fernway.example/" });
  const { key } = await call("POST /v1/keys", { name: "Marketing team", scopes: ["admin"] });
  await call("POST /v1/keys", { name: "Agency reports", scopes: ["links:read", "stats:read"] });
  await call("POST /v1/keys", { name: "Newsletter robot", scopes: ["links:create"] });

  // Only an import can give a link a past.
  const rows = LINKS.map(({ link, age }) => ({ ...link, created_at: new Date(Date.now() - age * DAY_MILLIS) }));
  let job = await call("POST /v1/imports", rows, key);
  while (job.status === "running") job = await sleep(POLL_MILLIS).then(() => call(`GET /v1/imports/${job.id}`));
  if (job.created !== rows.length) throw new Error(`The demo's links were not all imported: ${JSON.stringify(job)}`);

  /** @type {{ data: { id: string, slug: string }[] }} */
  const { data } = await call(`GET /v1/links?limit=${rows.length}`);
  const ids = Object.fromEntries(data.map(({ slug, id }) => [slug, id]));
  await call(`PATCH /v1/links/${ids["trail-sale"]}`, { title: "Trail sale, week two", aliases: ["sale"] }, key);

  const clicks = LINKS.flatMap((demo) => clicksOf(ids[demo.link.slug], demo)).sort((a, b) =>
    a.time.localeCompare(b.time),
  );
  while (clicks.length > 0) await call("POST /v1/admin/clicks", { clicks: clicks.splice(0, LINE_CLICKS) });
  return key;
}
