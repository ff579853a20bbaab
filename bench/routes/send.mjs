// Makes one of the calls in calls.mjs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { post } from "../../tests/workerd/runtime.mjs";
import { CRON } from "./calls.mjs";

/** @typedef {import("./calls.mjs").Call} Call */
/** @typedef {import("./world.mjs").World} World */

const OPERATOR_ROUTES = /\/v1\/(admin|tenants)|^(POST|DELETE) \/v1\/domains/;

export const titleOf = (/** @type {Call} */ { route, detail }) => (route === CRON ? route : `\`${route}\``) + (detail && `: ${detail}`);

/**
 * Readies the call, on an instance with no backlog and the day's budgets unspent.
 * @param {World} world
 * @param {Call} call
 * @returns {Promise<(worker: string) => Promise<number>>} Makes it, and gives the milliseconds until its last byte.
 */
export async function ready(world, { route, prepare }) {
  const { stage, sql } = world;
  await sql("UPDATE records SET dirty_at = NULL, lane = 2 WHERE dirty_at IS NOT NULL");
  await sql("UPDATE projection SET spare_writes = 0");
  const { id = "", query, body, key, headers, status } = await prepare(world);
  await sql("UPDATE projection SET spare_writes = 0");
  await stage.drain();

  const [method, path] = route.split(" ");
  const bearer = key ?? (OPERATOR_ROUTES.test(route) ? world.operator : world.key);
  const text = typeof body === "string" ? body : JSON.stringify(body);

  /** @param {string} worker */
  async function overHttp(worker) {
    const url = stage.origins[worker] + path.replace(/\{.*\}/, id) + (query ? `?${query}` : "");
    const request = httpRequest(url, { method, agent: false, headers: headers ?? { Authorization: `Bearer ${bearer}` } });
    const [response] = await once(request.end(text), "response");
    const answer = Buffer.concat(await response.toArray());
    assert(status ? response.statusCode === status : response.statusCode < 300, `${route}: ${response.statusCode} ${answer.subarray(0, 500)}`);
    return answer;
  }

  /** @param {string} worker */
  const cron = (worker) => (worker.endsWith("-counted") ? post(`${stage.origins[worker]}/__probe/cron`, { isolate: 0 }) : stage.cron(worker));

  return async (worker) => {
    const started = performance.now();
    const answer = await (route === CRON ? cron(worker) : overHttp(worker));
    const millis = performance.now() - started;
    assert(!route.endsWith("/bulk") || !answer.includes('"error"'), `${route} refused an item`);
    return millis;
  };
}
