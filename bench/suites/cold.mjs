// The first redirect of a fresh isolate, beside baseline B's.

import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { gzipSync } from "node:zlib";
import { product, script, startWorkerd } from "../../tests/workerd/runtime.mjs";
import { median } from "../load.mjs";
import { figure, heading, table, target } from "../report.mjs";
import { seedLinks, slugOf, urlOf } from "../seed.mjs";
import { linkforge } from "../stage.mjs";
import { VISITORS } from "../visitors.mjs";

/** @typedef {import("../../tests/workerd/runtime.mjs").Worker} Worker */

const MOST_TIMES_B = 4;
/** Enough for the local KV, which is JavaScript too, to be as warm as production's. */
const WARM_UP_VISITS = 200;

const baseline = (/** @type {string} */ name) => script(name, "bench/baselines/kv.mjs");

/**
 * @param {string} origin
 * @param {number} index Of the link.
 */
async function visit(origin, index) {
  const started = performance.now();
  const [response] = await once(get(`${origin}/${slugOf(index)}`, { agent: false, headers: VISITORS[0].headers }), "response");
  const millis = performance.now() - started;
  const body = (await response.toArray()).join("");
  return body ? JSON.parse(body) : { millis, location: response.headers.location };
}

/**
 * Visits each origin once, in an order that turns with the round.
 * @param {Record<string, number[]>} times By Worker.
 * @param {Record<string, string>} origins
 * @param {number} round
 * @param {number} pauseMillis For work that the last visit left, such as counting its click.
 */
async function visitEach(times, origins, round, pauseMillis) {
  for (const name of round % 2 ? Object.keys(times) : Object.keys(times).reverse()) {
    const { millis, location } = await visit(origins[name], round);
    assert.equal(location, urlOf(round));
    times[name].push(millis);
    await new Promise((resolve) => setTimeout(resolve, pauseMillis));
  }
}

/** @param {string} origin */
async function warmUp(origin) {
  for (let index = 0; index < WARM_UP_VISITS; index++) await visit(origin, index);
}

/**
 * @param {string} title
 * @param {Record<string, number[]>} times
 */
function report(title, times) {
  heading(`Cold start: ${title}`);
  table(Object.entries(times).map(([name, all]) => ({ Worker: name === "B" ? "B: KV" : "LinkForge", "median ms": median(all), "least ms": Math.min(...all) })));
  target(`Cold start, ${title}, against B`, median(times.linkforge) / median(times.B), { atMost: MOST_TIMES_B });
}

/**
 * The Worker inside bench/baselines/loader.mjs.
 * @param {Worker} worker
 * @returns {Worker}
 */
function loaded({ name, modules, compatibilityDate = "" }) {
  const [source, wasm] = /** @type {{ contents: any }[]} */ (modules).map(({ contents }) => contents);
  return {
    ...script(name, "bench/baselines/loader.mjs"),
    workerLoaders: { LOADER: {} },
    bindings: { DATE: compatibilityDate, SCRIPT: source },
    dataBlobBindings: wasm ? { WASM: wasm } : {},
  };
}

/** @param {import("../main.mjs").Settings} settings */
export default async function cold({ quick }) {
  const { folder } = await seedLinks(1000, { inKv: true });
  const settings = { folder, migrate: false, onLog: () => {} };

  /** @type {Record<string, number[]>} */
  const first = { linkforge: [], B: [] };
  for (let round = 0; round < (quick ? 3 : 15); round++) {
    const workers = [linkforge({ name: "linkforge", probed: false }), baseline("B"), baseline("warm")];
    const { miniflare, origins } = await startWorkerd(workers, settings);
    await warmUp(origins.warm);
    await visitEach(first, origins, round, 200);
    await miniflare.dispose();
  }
  report("the first request to a started Worker", first);

  /** @type {Record<string, number[]>} */
  const whole = { linkforge: [], B: [] };
  const { miniflare, origins } = await startWorkerd([loaded(product()), loaded(baseline("B")), baseline("warm")], settings);
  await warmUp(origins.warm);
  for (let round = 0; round < (quick ? 11 : 41); round++) await visitEach(whole, origins, round, 50);
  await miniflare.dispose();
  report("starting the isolate and its first request", whole);

  const [source, wasm] = /** @type {{ contents: any }[]} */ (product().modules).map(({ contents }) => contents);
  console.log(`- The wasm is ${figure(wasm.length / 1000)} kB, or ${figure(gzipSync(wasm).length / 1000)} kB gzipped. Its script is ${figure(source.length / 1000)} kB.`);
}
