// `npm run demo`: a scratch instance, filled with made-up links and clicks, that is gone when it stops.

import { randomBytes } from "node:crypto";
import { product, scratchFolder, startWorkerd } from "../tests/workerd/runtime.mjs";
import { fill } from "./demo-fill.mjs";
import { progress } from "./processes.mjs";

const CRON_INTERVAL_MILLIS = 60_000;

const token = randomBytes(24).toString("hex");
const { miniflare, origins } = await startWorkerd([product({ dashboard: true, vars: { ADMIN_TOKEN: token } })], {
  folder: scratchFolder(),
});
const origin = origins.linkforge;
progress("making up links and clicks");
const key = await fill(origin, token);

console.log(`
The demo is at ${origin}/app/ (Ctrl-C stops it, and nothing is kept). Sign in as

  the marketing team:  ${key}
  the operator:        ${token}

Links on ${new URL(origin).host} can be followed. Those on the made-up domain cannot.
`);
const cron = new URL("/cdn-cgi/local/scheduled", await miniflare.ready);
setInterval(() => void fetch(cron).catch(console.error), CRON_INTERVAL_MILLIS);
