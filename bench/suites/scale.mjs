// Every route, the cron and the dashboard's screens, on a small instance and on a large one.

import { median } from "../load.mjs";
import { heading, table, target } from "../report.mjs";
import { CALLS } from "../routes/calls.mjs";
import { DASHBOARD, openBrowser, SCREENS } from "../routes/screens.mjs";
import { ready, titleOf } from "../routes/send.mjs";
import { openWorld, productOn } from "../routes/world.mjs";

/** @typedef {import("../routes/world.mjs").World} World */

/** The small one still fills a page of search. */
const SMALL = /** @type {const} */ ({ plan: "paid", links: 20_000, tenants: 10, clicks: 100_000 });
const LARGE = /** @type {const} */ ({ plan: "paid", links: 1_000_000, tenants: 1000, clicks: 10_000_000 });

/**
 * The median milliseconds in each world. They take turns, after one that is not counted.
 * @param {World[]} worlds
 * @param {number} rounds
 * @param {(world: World) => Promise<number>} time
 */
async function compare(worlds, rounds, time) {
  const times = worlds.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round <= rounds; round++) {
    for (const [index, world] of worlds.entries()) times[index].push(await time(world));
  }
  const [small, large] = times.map((all) => median(all.slice(1)));
  return { "small ms": small, "large ms": large, ratio: large / small };
}

/** @param {import("../main.mjs").Settings} settings */
export default async function scale({ quick }) {
  heading("Scale: every route on 20,000 links, 10 tenants and 100,000 clicks, and on 1,000,000, 1,000 and 10,000,000");
  const rounds = quick ? 1 : 5;
  const browser = await openBrowser();
  const extras = [productOn("paid", { name: DASHBOARD, dashboard: true })];
  const worlds = [await openWorld(SMALL, { extras }), await openWorld(LARGE, { extras })];

  const screens = [];
  for (const [Screen, pathIn] of Object.entries(SCREENS)) {
    screens.push({ Screen, ...(await compare(worlds, rounds, (world) => browser.millisToDraw(world, pathIn(world)))) });
  }
  await browser.close();
  table(screens);

  const rows = [];
  for (const call of CALLS) {
    const times = await compare(worlds, rounds, async (world) => (await ready(world, call))("linkforge"));
    const used = await worlds[1].stage.count("linkforge", await ready(worlds[1], call));
    rows.push({ Call: titleOf(call), ...times, "rows read": used.d1_rows_read ?? 0, "rows written": used.d1_rows_written ?? 0 });
  }
  for (const { stage } of worlds) await stage.close();

  table(rows);
  const [worst] = rows.filter((_, index) => !CALLS[index].grows).sort((a, b) => b.ratio - a.ratio);
  target(`The call that slows most though its work is the same, ${worst.Call}`, worst.ratio, { atMost: 2 });
}
