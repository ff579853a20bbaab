// Runs the shortener on loopback under `wrangler dev`, with its data kept in .wrangler/.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
// Not by name: that would keep the entry from loading on a Node before 20.12.
import util from "node:util";
import { Failure, FOLDER, progress, run } from "./processes.mjs";

const HOST = "127.0.0.1";
const DEFAULT_PORT = "8787";
const CRON_PATH = "/cdn-cgi/local/scheduled";
const CRON_INTERVAL_MILLIS = 60_000;
/** wrangler's warning that it fires no crons, and its line for each one that we fire. */
const CRON_CHATTER = /.*Scheduled Workers are not[^]*?For more details.*\n+|.*\/cdn-cgi\/local\/scheduled.*\n/g;
const READY_POLL_MILLIS = 100;

/** @param {string[]} args Passed on to `wrangler dev`. */
export async function start(args) {
  const port = process.env.PORT || DEFAULT_PORT;
  await checkPortIsFree(port);
  const token = devVar("ADMIN_TOKEN", randomBytes(24).toString("hex"));
  // The Free plan's caps do not exist locally.
  devVar("PLAN", "paid");
  // Or short URLs would name the deployed domain.
  devVar("DEFAULT_HOST", "");

  progress("applying migrations");
  await run("wrangler", ["d1", "migrations", "apply", "DB", "--local"], { quiet: true });

  const origin = `http://${HOST}:${port}`;
  const server = run("wrangler", ["dev", "--ip", HOST, "--port", port, ...args], { hide: CRON_CHATTER });
  void attend(origin, token);
  await server;
}

/** @param {string} port */
async function checkPortIsFree(port) {
  if (!/^[1-9]\d*$/.test(port) || Number(port) > 65535) {
    throw new Failure(`PORT is "${port}", and must be a number from 1 to 65535.`);
  }
  const server = createServer().listen(Number(port), HOST);
  await once(server, "listening").catch((error) => {
    throw new Failure(`Cannot listen on port ${port} (${error.code}). Choose another with the variable PORT.`);
  });
  await once(server.close(), "close");
}

/**
 * The value of a variable in .dev.vars, which gets `initial` if it has none.
 * @param {string} name
 * @param {string} initial
 */
function devVar(name, initial) {
  const path = join(FOLDER, ".dev.vars");
  const text = existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "";
  const value = util.parseEnv(text)[name];
  if (value !== undefined) return value;
  appendFileSync(path, `${/[^\n]$/.test(text) ? "\n" : ""}${name}=${initial}\n`, { mode: 0o600 });
  return initial;
}

/**
 * Greets the user once the server answers, then stands in for the cron, which wrangler never fires.
 * Its timers do not keep the process alive.
 * @param {string} origin
 * @param {string} token
 */
async function attend(origin, token) {
  /** @param {string} path */
  const answers = (path) =>
    fetch(origin + path)
      .then((response) => response.arrayBuffer())
      .then(() => true, () => false);

  while (!(await answers("/v1/health"))) await sleep(READY_POLL_MILLIS, undefined, { ref: false });
  // Before the greeting, so that this run cannot take over a rebuild that is asked for at once.
  await answers(CRON_PATH);
  console.log(`
LinkForge is running at ${origin} (Ctrl-C stops it).

Open the dashboard at ${origin}/app/ and sign in with ${token}

Or make a link from here:

  curl ${origin}/v1/links -H 'Authorization: Bearer ${token}' -H 'Content-Type: application/json' -d '{"url": "https://example.com/", "slug": "hello"}'

Then open ${origin}/hello
`);
  for (;;) {
    await sleep(CRON_INTERVAL_MILLIS, undefined, { ref: false });
    await answers(CRON_PATH);
  }
}
