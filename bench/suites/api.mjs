// The link API: creates beside a bare Worker, and the same calls on a small and a large tenant.

import assert from "node:assert/strict";
import { post, script } from "../../tests/workerd/runtime.mjs";
import { columns, interleave } from "../load.mjs";
import { heading, table, target } from "../report.mjs";
import { seedLinks, slugOf, urlOf } from "../seed.mjs";
import { counted, linkforge, openStage } from "../stage.mjs";

/** @typedef {import("../stage.mjs").Stage} Stage */
/** @typedef {import("../load.mjs").Traffic} Traffic */

const SMALL = 10_000;
const LARGE = 1_000_000;
const BULK_ITEMS = 500;
const PAGE_ITEMS = 100;
/** Links to get and to edit, spread evenly over the tenant. */
const SAMPLED_LINKS = 250;
/** Prime, so that an edit does not meet its link again. */
const EDITS = 4999;
const NEW_LINK = { url: "https://example.com/articles/2027/a-new-one?utm_source=newsletter", title: "A new article" };

/** @param {import("../main.mjs").Settings} settings */
export default async function api({ quick }) {
  const rounds = quick ? 1 : 3;
  await compareCreates(rounds);
  await compareSizes(rounds);
}

/**
 * @param {string} key
 * @param {unknown[]} bodies
 * @returns {Traffic["senders"]}
 */
function sendersOf(key, bodies = [undefined]) {
  const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json", "CF-Connecting-IP": "198.18.0.1" };
  return bodies.map((body) => ({ headers, body: JSON.stringify(body) }));
}

/**
 * Sends a traffic's first request to a counted twin.
 * @param {Stage} stage
 * @param {string} worker
 * @param {Traffic} traffic
 * @param {Record<string, string>} extraHeaders
 */
async function sample(stage, worker, { method, path, senders: [{ headers, body }], status }, extraHeaders = {}) {
  /** @type {any} */
  let answer;
  const used = await stage.count(worker, async (twin) => {
    const response = await fetch(stage.origins[twin] + path(0), { method, headers: { ...headers, ...extraHeaders }, body });
    answer = await response.json();
    assert.equal(response.status, status, JSON.stringify(answer));
  });
  const operations = {
    "D1 round trips": used.d1_calls ?? 0,
    "rows read": used.d1_rows_read ?? 0,
    "rows written": used.d1_rows_written ?? 0,
    "KV writes": used.kv_writes ?? 0,
  };
  return { answer, operations };
}

/** @param {number} rounds */
async function compareCreates(rounds) {
  heading("API: creating links");
  const { folder, key } = await seedLinks(SMALL, { inKv: false });
  const single = { method: "POST", path: () => "/v1/links", senders: sendersOf(key, [NEW_LINK]), status: 201 };
  const create = Array.from({ length: BULK_ITEMS }, () => NEW_LINK);
  const bulk = { method: "POST", path: () => "/v1/links/bulk", senders: sendersOf(key, [{ create }]), status: 200, connections: 1 };

  const RECORDING = await recordCreate(folder, single);
  const stage = await openStage(folder, {
    bare: ({ name, probed }) => ({
      ...script(name, "bench/baselines/create.mjs", { probed }),
      bindings: { RECORDING },
      ratelimits: linkforge({ name, probed }).ratelimits,
    }),
  });
  const seconds = 2;
  const figures = await interleave(
    {
      bare: { stage, worker: "bare", traffic: single, seconds },
      single: { stage, worker: "linkforge", traffic: single, seconds },
      // Long enough that the request left unanswered at the end is a small part.
      bulk: { stage, worker: "linkforge", traffic: bulk, seconds: 2 * seconds },
    },
    rounds,
  );
  const used = {
    bare: await checkCreate(stage, "bare", single, key),
    single: await checkCreate(stage, "linkforge", single, key),
    bulk: await checkCreate(stage, "linkforge", bulk, key),
  };
  assert.deepEqual(used.bare, used.single, "the bare Worker's storage calls differ from the product's");
  await stage.close();

  /** @type {(name: string, figures: import("../load.mjs").Figures, links: number, operations: object) => Record<string, any>} */
  const row = (name, measured, links, operations) => ({ Creates: name, "links/s": measured.rate * links, ...columns(measured), ...operations });
  table([
    row("Single, bare JavaScript", figures.bare, 1, used.bare),
    row("Single", figures.single, 1, used.single),
    row("Bulk", figures.bulk, BULK_ITEMS, used.bulk),
  ]);
  target("Single creates against the bare Worker", figures.single.rate / figures.bare.rate, { atLeast: 0.85 });
  target("Links committed in bulk against one by one", (figures.bulk.rate * BULK_ITEMS) / figures.single.rate, { atLeast: 10 });
}

/**
 * Checks that a request makes every link that it asks for, and says what it asked of storage.
 * @param {Stage} stage
 * @param {string} worker
 * @param {Traffic} traffic
 * @param {string} key
 */
async function checkCreate(stage, worker, traffic, key) {
  const { answer, operations } = await sample(stage, worker, traffic);
  /** @type {{ id: string, slug: string }[]} */
  const made = answer.results?.map((/** @type {any} */ result) => result.link) ?? [answer];
  assert.equal(new Set(made.map((link) => link.slug)).size, answer.results ? BULK_ITEMS : 1);
  assert.equal((await stage.api("GET", `/v1/links/${made[0].id}`, { key })).slug, made[0].slug);
  return operations;
}

/**
 * The storage calls of one create, for the bare Worker to repeat.
 * @param {string} folder
 * @param {Traffic} traffic
 */
async function recordCreate(folder, traffic) {
  const stage = await openStage(folder);
  const origin = { isolate: 0, trace: 1, transcribed: true };
  const { answer } = await sample(stage, "linkforge", traffic, { "X-Probe": JSON.stringify(origin) });
  const calls = await post(`${stage.origins[counted("linkforge")]}/__probe/transcript`, origin);
  await stage.close();
  return { slug: answer.slug, id: answer.id, calls };
}

/**
 * A tenant of `size` links, and each call to time on it with a test of its answer.
 * @param {number} size
 */
async function tenantOf(size) {
  const { folder, key } = await seedLinks(size, { inKv: false });
  const stage = await openStage(folder);
  /** @type {string[]} */
  const ids = [];
  for (let index = 0; index < size; index += size / SAMPLED_LINKS) {
    ids.push((await stage.api("GET", `/v1/links?slug=${slugOf(index)}`, { key })).data[0].id);
  }
  const link = (/** @type {number} */ index) => `/v1/links/${ids[index % ids.length]}`;
  const edits = Array.from({ length: EDITS }, (_, index) => ({ url: `https://example.com/edited/${index}` }));
  const read = { method: "GET", senders: sendersOf(key), status: 200, connections: 1 };
  const list = (/** @type {string} */ filter) => ({ ...read, path: () => `/v1/links?limit=${PAGE_ITEMS}${filter}` });

  /** @type {Record<string, { traffic: Traffic, isRight: (answer: any) => boolean }>} */
  const calls = {
    Get: { traffic: { ...read, path: link }, isRight: ({ url }) => url === urlOf(0) },
    Edit: { traffic: { ...read, method: "PATCH", path: link, senders: sendersOf(key, edits) }, isRight: ({ url }) => url === edits[0].url },
    List: { traffic: list(""), isRight: ({ data }) => data.length === PAGE_ITEMS },
    "Tag filter": {
      traffic: list("&tag=campaign-7"),
      isRight: ({ data }) => data.filter((/** @type {any} */ { tags }) => tags.includes("campaign-7")).length === PAGE_ITEMS,
    },
    // The worst case: too few matches to end the page early.
    Search: { traffic: list(`&q=${slugOf(5000)}`), isRight: ({ data }) => data.length === 1 && data[0].slug === slugOf(5000) },
  };
  return { size, stage, calls };
}

/** @param {number} rounds */
async function compareSizes(rounds) {
  heading(`API: one call at a time, at ${SMALL.toLocaleString("en")} and ${LARGE.toLocaleString("en")} links`);
  const tenants = { small: await tenantOf(SMALL), large: await tenantOf(LARGE) };
  const rows = [];
  const ratios = new Map();
  for (const call of Object.keys(tenants.small.calls)) {
    const contenderOf = (/** @type {typeof tenants.small} */ { stage, calls }) => {
      return { stage, worker: "linkforge", traffic: calls[call].traffic, seconds: 1 };
    };
    const figures = await interleave({ small: contenderOf(tenants.small), large: contenderOf(tenants.large) }, rounds);
    for (const which of /** @type {const} */ (["small", "large"])) {
      const { size, stage, calls } = tenants[which];
      const { answer, operations } = await sample(stage, "linkforge", calls[call].traffic);
      assert(calls[call].isRight(answer), `${call} at ${size} links gave ${JSON.stringify(answer).slice(0, 500)}`);
      rows.push({ Call: call, links: size, ...columns(figures[which]), ...operations });
    }
    ratios.set(call, figures.large.p50Millis / figures.small.p50Millis);
  }
  for (const { stage } of Object.values(tenants)) await stage.close();

  table(rows);
  for (const [call, ratio] of ratios) target(`${call}, p50 on the large tenant against the small`, ratio, { atMost: 2 });
}
