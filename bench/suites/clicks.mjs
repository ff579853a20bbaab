// What counting costs in rows and bytes, and figures beside SQL over a row for each click.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { ADMIN_TOKEN, script } from "../../tests/workerd/runtime.mjs";
import { batchOf, FROM, history, TO } from "../history.mjs";
import { median, turn } from "../load.mjs";
import { heading, table, target } from "../report.mjs";
import { seedLinks, slugOf } from "../seed.mjs";
import { linkforge, openStage } from "../stage.mjs";
import { VISITORS, zipf } from "../visitors.mjs";

/** @typedef {import("../stage.mjs").Stage} Stage */
/** @typedef {(index: number) => import("../history.mjs").Click} History */
/** @typedef {Record<"rowsRead" | "rowsWritten" | "storedBytes" | "wasmBytes" | "redirects", number>} Reading */

const LINKS = 100_000;
const MILLION = 1_000_000;
const BATCH_CLICKS = 5000;
const DAY_MILLIS = 86_400_000;
const QUIET_CLICKS_PER_DAY = 1000;
/** An isolate holds clicks back for a second. */
const CLICK_BATCH_MILLIS = 1100;
const BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
const RANGE = `from=${new Date(FROM).toISOString()}&to=${new Date(TO).toISOString()}&interval=day`;

const EXPORT_MEMORY = `
  export let memory;
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(...args) { super(...args); memory = this.exports.memory; }
  };`;

/** @type {Record<string, import("../stage.mjs").Recipe>} */
const WORKERS = {
  metered({ name }) {
    const worker = linkforge({ name, probed: false });
    const [[meter], [built, wasm]] = [script(name, "bench/baselines/meter.mjs"), worker].map(({ modules }) => {
      assert(Array.isArray(modules));
      return modules;
    });
    const entry = { ...meter, path: meter.path.replace(/product.js$/, "meter.js") };
    return { ...worker, modules: [entry, { ...built, contents: EXPORT_MEMORY + built.contents }, wasm] };
  },
  rows: ({ name }) => ({
    ...script(name, "bench/baselines/row-per-click.mjs"),
    durableObjects: { ROWS: { className: "Rows", useSQLite: true } },
  }),
};

/**
 * @param {string} url
 * @param {RequestInit} [init]
 * @returns {Promise<any>}
 */
async function call(url, init) {
  const response = await fetch(url, init);
  const text = await response.text();
  assert(response.ok && !text.startsWith('{"Err"'), `${url}: ${response.status} ${text}`);
  return JSON.parse(text);
}

/** @type {(stage: Stage, tenant?: string) => Promise<Reading>} */
const readMeter = (stage, tenant = "default") => call(`${stage.origins.metered}/__meter/${tenant}`);

/** @type {(stage: Stage, tenant: string, query: string) => Promise<any>} */
const stats = (stage, tenant, query) =>
  call(`${stage.origins.metered}/v1/stats?${query}`, { headers: { Authorization: `Bearer ${ADMIN_TOKEN}`, "X-Tenant": tenant } });

/**
 * @param {number} count
 * @param {History} click
 * @param {(clicks: import("../history.mjs").Click[]) => Promise<unknown>} send
 */
async function inBatches(count, click, send) {
  for (let first = 0; first < count; first += BATCH_CLICKS) {
    await send(Array.from({ length: BATCH_CLICKS }, (_, offset) => click(first + offset)));
  }
}

/** @type {(stage: Stage, tenant: string, count: number, click: History) => Promise<void>} */
const fill = (stage, tenant, count, click) =>
  inBatches(count, click, (clicks) => call(`${stage.origins.metered}/__meter/${tenant}`, { method: "POST", body: batchOf(clicks) }));

/**
 * workerd's CPU time for one run of each question: the median of rounds in which they take turns.
 * @param {Stage} stage
 * @param {number} rounds
 * @param {(() => Promise<unknown>)[]} questions
 */
async function cpuMillis(stage, rounds, questions) {
  /** @type {number[][]} */
  const times = questions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, ask] of questions.entries()) {
      // CPU time comes in steps of 10 ms, so a quick question is asked many times.
      const before = stage.cpuMicros();
      let runs = 0;
      for (; stage.cpuMicros() - before < MILLION / 2; runs++) await ask();
      times[index].push((stage.cpuMicros() - before) / runs / 1000);
    }
  }
  return times.map(median);
}

/** @param {import("../main.mjs").Settings} settings */
export default async function clicks({ quick }) {
  const { folder } = await seedLinks(LINKS, { inKv: false });
  const stage = await openStage(folder, WORKERS);
  /** @type {{ id: string }[]} */
  const rows = await stage.storage("sql", { sql: "SELECT printf('lnk_%014x', number) AS id FROM links", params: [] });
  const links = rows.map(({ id }) => id);
  await questions(stage, links, quick);
  await counting(stage, links, quick);
  await stage.close();
}

/**
 * @param {Stage} stage
 * @param {string[]} links
 * @param {boolean} quick
 */
async function questions(stage, links, quick) {
  heading("Clicks: figures over 90 days and 100,000 links");
  const newTenant = async () => (await stage.api("POST", "/v1/tenants", { body: { name: "Benchmark" } })).id;
  const [large, spammed, million] = [await newTenant(), await newTenant(), history(MILLION, links)];
  await fill(stage, "default", MILLION, million);
  await inBatches(MILLION, million, (batch) => call(stage.origins.rows, { method: "POST", body: JSON.stringify(batch) }));
  await fill(stage, large, 10 * MILLION, history(10 * MILLION, links));

  const figures = [];
  for (const filters of ["", "country=DE&device=mobile", `link=${links[0]}`]) {
    const query = `${RANGE}&${filters}`;
    const [ours, theirs] = [() => stats(stage, "default", query), () => call(`${stage.origins.rows}/?${query}`)];
    const { rowsRead } = await readMeter(stage);
    assertSame(await ours(), await theirs());
    const read = (await readMeter(stage)).rowsRead - rowsRead;
    // Only the first tenant has the links in D1, which a filter by link checks.
    const tenfold = filters.startsWith("link") ? [] : [() => stats(stage, large, query)];
    const [small, sql, big] = await cpuMillis(stage, quick ? 1 : 3, [ours, theirs, ...tenfold]);
    figures.push({ filter: filters.replace(links[0], "the most clicked") || "none", small, sql, big, read });
  }
  table(
    figures.map(({ filter, small, sql, big, read }) => {
      return { Filter: filter, "SQL, 1 M: CPU ms": sql, "LinkForge, 1 M": small, "10 M": big ?? "", "rows read, 1 M": read };
    }),
  );
  for (const { filter, small, sql, big } of figures) {
    target(`Figures with filter ${filter}, speed against SQL`, sql / small, { atLeast: 20 });
    if (big) target(`Figures with filter ${filter}, time for ten times the clicks`, big / small, { atMost: 12 });
  }
  target("Bytes stored per click", (await readMeter(stage)).storedBytes / MILLION, { atMost: 35 });
  target("MB of wasm memory at 10 M clicks", (await readMeter(stage)).wasmBytes / MILLION, { atMost: 64 });

  // The worst that visitors can do: within one day, each is new and names a new referrer and source.
  await fill(stage, spammed, MILLION, (index) => {
    const referrer = index % 1000 === 0 ? "real.example" : `spam-${index}.example`;
    return { ...million(index), time: FROM + index, visitor: index, bot: false, referrer, utm_source: `spam-${index}` };
  });
  const { visitors, top } = await stats(stage, spammed, RANGE);
  assert.deepEqual([visitors, top.referrer[0]], [MILLION, { value: "real.example", clicks: 1000 }]);
  const [millis] = await cpuMillis(stage, 1, [() => stats(stage, spammed, RANGE)]);
  const { storedBytes, wasmBytes } = await readMeter(stage, spammed);
  table([{ History: "A million distinct referrers and sources", "CPU ms": millis, "bytes per click": storedBytes / MILLION }]);
  target("MB of wasm memory with a million distinct referrers", wasmBytes / MILLION, { atMost: 64 });
}

/**
 * @param {any} ours An answer of `/v1/stats`.
 * @param {any} theirs The baseline's.
 */
function assertSame(ours, theirs) {
  /** @type {(list: Record<string, number>[], key?: string) => number[]} */
  const counts = (list, key = "clicks") => list.map((item) => item[key]);
  const visitors = counts(theirs.days, "visitors").reduce((sum, day) => sum + day);
  assert.deepEqual([counts(ours.series), ours.visitors, ours.bot_clicks], [counts(theirs.days), visitors, theirs.bots]);
  for (const name of Object.keys(theirs.top)) assert.deepEqual(counts(ours.top[name]), counts(theirs.top[name]), name);
}

/**
 * Real redirects, for a tenant with a total for each of its 100,000 links.
 * @param {Stage} stage
 * @param {string[]} links
 * @param {boolean} quick
 */
async function counting(stage, links, quick) {
  heading("Clicks: counting");
  const past = history(LINKS, links);
  await fill(stage, "default", LINKS, (index) => ({ ...past(index), link: links[index], bot: false }));
  const since = `from=${new Date().toISOString()}`;
  /** @type {(millis: number, path: string, headers?: object) => Promise<Response>} */
  const later = (millis, path, headers) =>
    fetch(stage.origins.metered + path, { headers: { ...headers, "X-Millis-Later": String(millis) }, redirect: "manual" });
  /** @param {() => Promise<void>} visit The night after it is part of its cost. */
  const rowsPerClick = async (visit) => {
    const before = await readMeter(stage);
    await visit();
    await sleep(CLICK_BATCH_MILLIS);
    await stage.drain();
    await later(DAY_MILLIS, "/robots.txt");
    const after = await readMeter(stage);
    const { clicks, bot_clicks } = await stats(stage, "default", since);
    assert.equal(clicks + bot_clicks, after.redirects, "clicks counted, and redirects answered");
    console.log(`- ${after.redirects.toLocaleString("en")} redirects answered so far, and as many counted`);
    return (after.rowsWritten - before.rowsWritten) / (after.redirects - before.redirects);
  };

  const link = zipf(1000);
  const traffic = { method: "GET", path: (/** @type {number} */ index) => `/${slugOf(link(index))}`, senders: VISITORS, status: 302 };
  const busy = await rowsPerClick(async () => {
    const contender = { stage, worker: "metered", traffic, seconds: 10 };
    while ((await readMeter(stage)).redirects < (quick ? 1 : MILLION)) await turn(contender);
  });
  target("Rows written per click under load", busy, { atMost: 0.01 });

  // The meter's clock makes days pass, with their salts, alarms and compactions.
  const quiet = await rowsPerClick(async () => {
    for (let index = 0; index < (quick ? 1 : 5) * QUIET_CLICKS_PER_DAY; index++) {
      const visitor = { "CF-Connecting-IP": VISITORS[index % VISITORS.length].headers["CF-Connecting-IP"], "User-Agent": BROWSER };
      const { status } = await later(DAY_MILLIS / QUIET_CLICKS_PER_DAY, `/${slugOf((index * 7919) % LINKS)}`, visitor);
      assert.equal(status, 302);
    }
  });
  target("Rows written per click at 1,000 clicks a day", quiet, { atMost: 2.05 });
}
