// Each route's CPU time at the Free plan's sizes, against the 10 ms that Free allows.

import assert from "node:assert/strict";
import { median } from "../load.mjs";
import { heading, table, target } from "../report.mjs";
import { CALLS } from "../routes/calls.mjs";
import { profilerOf } from "../routes/profiler.mjs";
import { ready, titleOf } from "../routes/send.mjs";
import { openWorld, productOn } from "../routes/world.mjs";

const ALLOWED_MILLIS = 10;
const LATER_CALLS = 5;

/**
 * A Worker that has run nothing yet. V8 would share compiled code among equal modules, so each one
 * gets a custom section of its own.
 * @param {number} index
 */
function unused(index) {
  const worker = productOn("free", { name: `route-${index}` });
  const [source, wasm] = worker.modules;
  assert(wasm.contents instanceof Uint8Array);
  return { ...worker, modules: [source, { ...wasm, contents: new Uint8Array([...wasm.contents, 0, 3, 1, 110, index]) }] };
}

/** @param {import("../main.mjs").Settings} settings */
export default async function free({ quick }) {
  heading("Free: each route's CPU time, and what it asks of storage");
  const extras = CALLS.map((_, index) => unused(index));
  const world = await openWorld({ plan: "free", links: 20_000, tenants: 250, clicks: 500_000 }, { extras, inspect: true });
  const { stage } = world;

  const rows = [];
  for (const [index, call] of CALLS.entries()) {
    const { name } = extras[index];
    const profiler = await profilerOf(await stage.inspectorUrl(), name);
    const times = [];
    while (times.length <= (quick ? 2 : LATER_CALLS)) {
      const send = await ready(world, call);
      times.push(await profiler.millisOf(() => send(name).then(stage.drain)));
    }
    profiler.close();
    const used = await stage.count("linkforge", await ready(world, call));
    rows.push({
      Call: titleOf(call),
      "first ms": times[0],
      "later ms": median(times.slice(1)),
      "D1 round trips": used.d1_calls ?? 0,
      "rows read": used.d1_rows_read ?? 0,
      "rows written": used.d1_rows_written ?? 0,
      "KV reads": used.kv_keys_read ?? 0,
      "KV writes": used.kv_writes ?? 0,
    });
  }
  await stage.close();

  table(rows);
  const [slowest] = rows.toSorted((a, b) => b["later ms"] - a["later ms"]);
  target(`The slowest call on Free, ${slowest.Call}, against its 10 ms`, slowest["later ms"] / ALLOWED_MILLIS, { atMost: 1 });
}
