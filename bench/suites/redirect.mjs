// Redirects, with clicks counted, beside three JavaScript Workers that do less.

import assert from "node:assert/strict";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder, script } from "../../tests/workerd/runtime.mjs";
import { columns, interleave, turn } from "../load.mjs";
import { heading, table, target } from "../report.mjs";
import { seedLinks, slugOf, urlOf } from "../seed.mjs";
import { openStage } from "../stage.mjs";
import { VISITORS, zipf } from "../visitors.mjs";

const LINKS = 100_000;
/** The isolate cache's lifetime. A turn this long pays for refilling all that it uses. */
const CACHE_SECONDS = 10;
const TURN_SECONDS = 2;
/** An isolate holds clicks back for a second. */
const CLICK_BATCH_MILLIS = 1100;
const CHECKED_ANSWERS = 100;

/** @type {Record<string, import("../stage.mjs").Recipe>} */
const BASELINES = {
  A: ({ name, probed }) => script(name, "bench/baselines/no-op.mjs", { probed }),
  B: ({ name, probed }) => script(name, "bench/baselines/kv.mjs", { probed }),
  C: ({ name, probed }) => ({
    ...script(name, "bench/baselines/kv-and-object.mjs", { probed }),
    durableObjects: { CLICKS: { className: "Counter", useSQLite: true } },
  }),
};

/** @type {Record<string, string>} */
const LABELS = { linkforge: "LinkForge", A: "A: no-op", B: "B: KV", C: "C: KV and object" };

/**
 * @typedef {object} Scenario
 * @property {string} title
 * @property {(index: number) => number} link Which one each request is for.
 * @property {boolean} cached
 * @property {Record<string, number>} targets The least ratio to each baseline's requests/s.
 */

/** @type {Scenario[]} The uncached one goes first, so that no other has filled the cache. */
const SCENARIOS = [
  { title: "Every slug uncached", link: (index) => index % LINKS, cached: false, targets: { B: 0.85 } },
  { title: "Zipf over 1,000 links", link: zipf(1000), cached: true, targets: { A: 0.8, C: 10 } },
  { title: "Zipf over 100,000 links", link: zipf(LINKS), cached: true, targets: { C: 3 } },
];

/** @param {import("../main.mjs").Settings} settings */
export default async function redirect({ quick }) {
  const { folder } = await seedLinks(LINKS, { inKv: true });
  // Counting is what is compared, so Durable Objects write to a real disk, as under `wrangler dev`.
  rmSync(join(folder, "do"), { recursive: true, force: true });
  symlinkSync(scratchFolder({ onDisk: true }), join(folder, "do"));
  const stage = await openStage(folder, BASELINES);
  for (const scenario of SCENARIOS) await compare(stage, scenario, quick);
  await flood(stage, quick);
  await stage.close();
}

/**
 * @param {import("../stage.mjs").Stage} stage
 * @param {boolean} quick
 */
async function flood(stage, quick) {
  heading("Redirects: a flood of unknown slugs, each one new");
  const traffic = { method: "GET", path: (/** @type {number} */ index) => `/guess${index}`, senders: VISITORS, status: [404, 429] };
  // As long as the window in which fruitless lookups are budgeted.
  const ours = { stage, worker: "linkforge", traffic, seconds: 10 };
  const figures = await interleave({ ours, B: { stage, worker: "B", traffic, seconds: TURN_SECONDS } }, quick ? 1 : 3);
  let requests = 0;
  const used = await stage.count("linkforge", async (twin) => ({ requests } = await turn({ ...ours, worker: twin })));
  table([
    { Worker: LABELS.linkforge, ...columns(figures.ours), "of B": figures.ours.rate / figures.B.rate, "D1 queries per 1,000": ((used.d1_calls ?? 0) / requests) * 1000 },
    { Worker: LABELS.B, ...columns(figures.B), "of B": 1, "D1 queries per 1,000": 0 },
  ]);
}

/**
 * @param {import("../stage.mjs").Stage} stage
 * @param {Scenario} scenario
 * @param {boolean} quick
 */
async function compare(stage, { title, link, cached, targets }, quick) {
  heading(`Redirects: ${title}`);
  const traffic = { method: "GET", path: (/** @type {number} */ index) => `/${slugOf(link(index))}`, senders: VISITORS, status: 302 };
  /** @type {Record<string, import("../load.mjs").Contender>} */
  const contenders = {
    linkforge: { stage, worker: "linkforge", traffic, seconds: cached ? CACHE_SECONDS : TURN_SECONDS, lingerMillis: CLICK_BATCH_MILLIS },
  };
  for (const worker of Object.keys(targets)) contenders[worker] = { stage, worker, traffic, seconds: TURN_SECONDS };
  const figures = await interleave(contenders, quick ? 1 : cached ? 3 : 5);
  assert(cached || figures.linkforge.rate * CACHE_SECONDS < LINKS, "slugs came round again while still cached");

  const rows = [];
  for (const [worker, contender] of Object.entries(contenders)) {
    if (worker !== "A") await checkLocations(stage.origins[worker], link);
    // The twin is slower, so its cache saves less: these are upper bounds for the figures beside them.
    let requests = 0;
    const seconds = worker === "linkforge" && cached && !quick ? CACHE_SECONDS : 1;
    const used = await stage.count(worker, async (twin) => ({ requests } = await turn({ ...contender, worker: twin, seconds })));
    assert(!used.d1_calls, `${worker} asked D1`);
    assert(cached || (used.kv_reads ?? 0) >= requests * 0.99, `${worker} did not read KV for each request`);
    rows.push({
      Worker: LABELS[worker],
      ...columns(figures[worker]),
      "KV reads per 1,000": ((used.kv_keys_read ?? 0) / requests) * 1000,
      "object calls per 1,000": ((used.object_calls ?? 0) / requests) * 1000,
    });
  }
  table(rows);
  for (const [baseline, atLeast] of Object.entries(targets)) {
    target(`${title}, requests/s against ${baseline}`, figures.linkforge.rate / figures[baseline].rate, { atLeast });
  }
}

/**
 * wrk checks every status; this checks where a sample of the answers lead.
 * @param {string} origin
 * @param {(index: number) => number} link
 */
async function checkLocations(origin, link) {
  for (let sample = 0; sample < CHECKED_ANSWERS; sample++) {
    const index = link(sample * 997);
    const response = await fetch(`${origin}/${slugOf(index)}`, { redirect: "manual" });
    assert.equal(response.headers.get("Location"), urlOf(index));
  }
}
