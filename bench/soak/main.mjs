// `npm run soak -- [minutes]` keeps the product under mixed traffic at a steady rate. It fails on a
// wrong answer, a line in the log, a count that is off, KV that differs from D1, or memory that grows.

import { setTimeout as sleep } from "node:timers/promises";
import { heading, summarise, table, target } from "../report.mjs";
import { openInstance } from "./instance.mjs";
import { openGauge, reportMemory } from "./memory.mjs";
import { Tenant } from "./tenant.mjs";

const DEFAULT_MINUTES = 10;
/** How often each tenant does each thing, a second. */
const RATES = /** @type {const} */ ({ visit: 250, miss: 1, edit: 3, create: 0.25, query: 2, import: 1 / 30 });
/** Of one kind and tenant. A machine that cannot keep up gets a lower rate, and not a growing queue. */
const MOST_IN_FLIGHT = 32;
const CRON_MILLIS = 60_000;
const SAMPLES = 15;
/** Clicks show within two seconds. */
const DELIVERY_MILLIS = 3000;
const FAILURES_SHOWN = 10;

const [given = DEFAULT_MINUTES, ...rest] = process.argv.slice(2);
const minutes = Number(given);
if (!(minutes >= 1 && Number.isFinite(minutes)) || rest.length > 0 || process.platform !== "linux") {
  console.error("Usage, on Linux: npm run soak -- [minutes, at least 1]");
  process.exit(1);
}

let failures = 0;
/** @param {unknown} cause */
function fail(cause) {
  if (++failures <= FAILURES_SHOWN) console.error(cause instanceof Error ? cause.message : cause);
}

const instance = await openInstance((line) => fail(`Logged: ${line}`));
const sample = await openGauge(instance.stage);
const tenants = ["north", "south"].map((name) => new Tenant(instance, name));
for (const tenant of tenants) await tenant.setUp();
const [start, cpuAtStart, millis] = [Date.now(), instance.stage.cpuMicros(), minutes * 60_000];

/**
 * Starts `work` at a steady pace until the run ends, and says how often.
 * @param {number} pauseMillis
 * @param {(turn: number) => Promise<unknown>} work
 */
async function every(pauseMillis, work) {
  const running = new Set();
  let turn = 0;
  for (; (turn + 0.5) * pauseMillis < millis && Date.now() < start + millis; turn++) {
    const wait = start + (turn + 0.5) * pauseMillis - Date.now();
    if (wait > 0) await sleep(wait);
    const task = work(turn).catch(fail).finally(() => running.delete(task));
    if (running.add(task).size === MOST_IN_FLIGHT) await Promise.race(running);
  }
  await Promise.all(running);
  return turn;
}

/** @type {import("./memory.mjs").Sample[]} */
const samples = [];
console.log(`Soaking for ${minutes} minutes.`);
const kinds = /** @type {(keyof typeof RATES)[]} */ (Object.keys(RATES));
const [done] = await Promise.all([
  Promise.all(kinds.map((kind) => Promise.all(tenants.map((tenant) => every(1000 / RATES[kind], (turn) => tenant[kind](turn)))))),
  every(CRON_MILLIS, instance.cron),
  every(millis / SAMPLES, async () => samples.push(await sample())),
]);

heading("Traffic");
const cpuShare = (instance.stage.cpuMicros() - cpuAtStart) / 1000 / millis;
table([{ ...Object.fromEntries(kinds.map((kind, index) => [kind, done[index].reduce((sum, turns) => sum + turns)])), "workerd's cores": cpuShare }]);
target("Wrong answers, 5xx and lines in the log", failures, { atMost: 0 });

heading("Counts and KV");
await sleep(DELIVERY_MILLIS);
await instance.cron();
const audits = await Promise.allSettled(tenants.map((tenant) => tenant.audit()));
const passed = audits.flatMap((audit) => (audit.status === "fulfilled" ? audit.value : (console.error(audit.reason.message), [])));
if (passed.length > 0) table(passed);
target("Tenants with a link or a count that is off", tenants.length - passed.length, { atMost: 0 });
const different = await instance.stage.storage("kv_differences", {});
if (different.length > 0) console.error(different.slice(0, FAILURES_SHOWN));
target("Keys at which KV and D1 differ", different.length, { atMost: 0 });

heading("Memory, in MiB");
reportMemory(samples, minutes);
process.exit(summarise() ? 0 : 1);
