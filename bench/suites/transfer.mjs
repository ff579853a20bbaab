// Imports beside single creates and a bare loop of KV writes, at two sizes; exports beside imports.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { ADMIN_TOKEN, post, scratchFolder, script } from "../../tests/workerd/runtime.mjs";
import { columns, median, turn } from "../load.mjs";
import { heading, table, target } from "../report.mjs";
import { openStage, weighed } from "../stage.mjs";
import { VISITORS } from "../visitors.mjs";

/** @typedef {import("../stage.mjs").Stage} Stage */

const SMALL = 10_000;
const LARGE = 100_000;
const WARM_UP = 2000;
/** As many as one alarm of an import writes. */
const PUTS_PER_REQUEST = 800;
const POLL_MILLIS = 20;
const AUTHORIZED = { Authorization: `Bearer ${ADMIN_TOKEN}`, "CF-Connecting-IP": "198.18.0.1" };

const urlOf = (/** @type {number} */ index) => `https://example.com/articles/2027/${index}?utm_source=newsletter&utm_medium=email`;

/**
 * @param {string} prefix Of the slugs.
 * @param {number} rows
 */
function fileOf(prefix, rows) {
  const row = (/** @type {number} */ index) => `${prefix}${index},${urlOf(index)},Article number ${index},team-${index % 10},2026-03-04 10:15:00,${index % 500}\n`;
  return `slug,url,title,tags,created_at,clicks\n${Array.from({ length: rows }, (_, index) => row(index)).join("")}`;
}

/**
 * Wall and CPU seconds.
 * @param {Stage} stage
 * @param {() => Promise<unknown>} work
 */
async function timed(stage, work) {
  const [started, cpuBefore] = [performance.now(), stage.cpuMicros()];
  await work();
  return { seconds: (performance.now() - started) / 1000, cpuSeconds: (stage.cpuMicros() - cpuBefore) / 1e6 };
}

/** @param {Stage} stage */
function clientOf(stage) {
  const origin = stage.origins.weighed;
  return {
    /** From the first byte sent until every row is live. @type {(file: string) => Promise<void>} */
    async import(file) {
      /** @type {any} */
      let job = await (await fetch(`${origin}/v1/imports`, { method: "POST", headers: AUTHORIZED, body: file })).json();
      while (job.status === "running") {
        await sleep(POLL_MILLIS);
        job = await stage.api("GET", `/v1/imports/${job.id}`, { worker: "weighed" });
      }
      assert.equal(job.created, job.total, JSON.stringify(job).slice(0, 500));
    },
    /** Keys are written in the order of their slices, and within one in that of the alphabet. @type {(key: string) => Promise<void>} */
    async untilInKv(key) {
      while (!(await stage.storage("kv_get", { key }))) await sleep(5 * POLL_MILLIS);
    },
    /** @type {(format: string, links: number) => Promise<void>} */
    async export(format, links) {
      const text = await (await fetch(`${origin}/v1/export?format=${format}&limit=${links}`, { headers: AUTHORIZED })).text();
      assert.equal(text.split("\n").length, links + 3);
    },
  };
}

/**
 * One import into a warm instance that holds little else, and all that is compared with it.
 * @param {number} rows
 */
async function round(rows) {
  const stage = await openStage(scratchFolder(), { weighed, bare: ({ name }) => script(name, "bench/baselines/put-loop.mjs") });
  const client = clientOf(stage);
  await client.import(fileOf("warm", WARM_UP));
  await stage.drain();

  const file = fileOf("s", rows);
  /** @type {Record<string, { links: number, seconds: number, cpuSeconds: number }>} */
  const steps = { "Import, until live": { links: rows, ...(await timed(stage, () => client.import(file))) } };
  steps["Import, KV fill"] = { links: rows, ...(await timed(stage, () => client.untilInKv(`link:s${rows - 1}`))) };
  await stage.drain();
  assert.equal((await stage.storage("kv_keys", { prefix: "link:s" })).length, rows);
  for (const format of ["csv", "ndjson"]) {
    steps[`Export, ${format}`] = { links: rows, ...(await timed(stage, () => client.export(format, rows))) };
  }
  const wasmBytes = await post(`${stage.origins.weighed}/__wasm`, {});
  return { stage, client, steps, wasmBytes };
}

/** @param {Awaited<ReturnType<typeof round>>} imported */
async function addBaselines({ stage, steps }) {
  const putAll = async () => {
    for (let first = 0; first < SMALL; first += PUTS_PER_REQUEST) {
      const entries = Array.from({ length: Math.min(PUTS_PER_REQUEST, SMALL - first) }, (_, offset) => [`link:bare${first + offset}`, urlOf(offset)]);
      await post(stage.origins.bare, entries);
    }
  };
  steps["Bare put loop"] = { links: SMALL, ...(await timed(stage, putAll)) };
  const body = JSON.stringify({ url: urlOf(0), title: "Article number 0", tags: ["team-0"] });
  const traffic = { method: "POST", path: () => "/v1/links", senders: [{ headers: AUTHORIZED, body }], status: 201 };
  const contender = { stage, worker: "weighed", traffic, seconds: 1 };
  await turn(contender);
  const { requests, rate, cpuMicros } = await turn({ ...contender, seconds: 3 });
  steps["Single creates"] = { links: requests, seconds: requests / rate, cpuSeconds: (cpuMicros * requests) / 1e6 };
}

/** @param {Awaited<ReturnType<typeof round>>} imported */
async function redirectsBeside({ stage, client }) {
  const traffic = { method: "GET", path: (/** @type {number} */ index) => `/s${index % 1000}`, senders: VISITORS, status: 302, connections: 4 };
  const contender = { stage, worker: "weighed", traffic, seconds: 3 };
  await turn({ ...contender, seconds: 1 });
  const alone = await turn(contender);
  const [beside] = await Promise.all([turn(contender), client.import(fileOf("beside", 3 * SMALL))]);
  const row = (/** @type {typeof alone} */ figures) => Object.entries(columns(figures)).slice(0, 3);
  return Object.entries({ Alone: alone, "During an import": beside }).map(([Redirects, figures]) => ({ Redirects, ...Object.fromEntries(row(figures)) }));
}

/** @param {import("../main.mjs").Settings} settings */
export default async function transfer({ quick }) {
  /** @type {Awaited<ReturnType<typeof round>>[]} */
  const small = [];
  /** @type {Record<string, string | number>[]} */
  let redirects = [];
  for (let left = quick ? 1 : 3; left > 0; left--) {
    const imported = await round(SMALL);
    await addBaselines(imported);
    if (left === 1) redirects = await redirectsBeside(imported);
    await imported.stage.close();
    small.push(imported);
  }
  const large = await round(LARGE);
  await large.stage.close();

  const rowsOf = (/** @type {typeof small} */ rounds) =>
    Object.keys(rounds[0].steps).map((Step) => {
      const steps = rounds.map(({ steps }) => steps[Step]);
      const rate = median(steps.map(({ links, seconds }) => links / seconds));
      return { Step, "links/s": rate, "CPU µs a link": median(steps.map(({ links, cpuSeconds }) => (cpuSeconds * 1e6) / links)) };
    });
  const [few, many] = [rowsOf(small), rowsOf([large])];
  for (const [size, rows] of /** @type {const} */ ([[SMALL, few], [LARGE, many]])) {
    heading(`Import and export of ${size.toLocaleString("en")} links`);
    table(rows);
  }
  table(redirects);
  const [live, fill, , , bare, single] = few.map((row) => row["links/s"]);
  const [manyLive, , csv, ndjson] = many.map((row) => row["links/s"]);
  target("Rows made live against single creates", live / single, { atLeast: 10 });
  target("KV fill against the bare put loop", fill / bare, { atLeast: 0.7 });
  target("Time for ten times the rows", (LARGE / manyLive) / (SMALL / live), { atMost: 12 });
  target("Wasm memory after the large import and export, in MB", large.wasmBytes / 1e6, { atMost: 64 });
  target("The slower export against the import", Math.min(csv, ndjson) / manyLive, { atLeast: 1 });
}
