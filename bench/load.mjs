// Puts Workers under load with wrk, in turns, and takes the medians.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { scratchFolder } from "../tests/workerd/runtime.mjs";

/**
 * @typedef {object} Traffic
 * @property {string} method
 * @property {(index: number) => string} path Of each request in an endless series.
 * @property {{ headers: Record<string, string>, body?: string }[]} senders These take turns.
 * @property {number | number[]} status That every answer must have, or one of which.
 * @property {number} [connections]
 *
 * @typedef {object} Contender
 * @property {import("./stage.mjs").Stage} stage
 * @property {string} worker
 * @property {Traffic} traffic
 * @property {number} seconds Of each turn.
 * @property {number} [lingerMillis] How long its background work may sleep before it uses the CPU.
 * @property {number} [sent] How far into the traffic it is. Each turn goes on from here.
 *
 * @typedef {{ requests: number, rate: number, p50Millis: number, p99Millis: number, cpuMicros: number }} Figures
 */

const CONNECTIONS = 32;
/** More than one workerd can answer. */
const PATHS_PER_SECOND = 60_000;
/** Long enough for V8 to have optimised the hot code. */
const WARM_UP_SECONDS = 2;
const folder = scratchFolder();

/**
 * One turn of load. Any wrong status or broken connection is an error.
 * @param {Contender} contender
 * @returns {Promise<Figures>}
 */
export async function turn(contender) {
  const { stage, worker, traffic, seconds, lingerMillis = 0, sent: first = 0 } = contender;
  const origin = new URL(stage.origins[worker]);
  const heads = Array.from({ length: seconds * PATHS_PER_SECOND }, (_, index) => {
    return `${traffic.method} ${traffic.path(first + index)} HTTP/1.1\r\n`;
  });
  const tails = traffic.senders.map(({ headers, body = "" }) => {
    const all = { Host: origin.host, ...headers, ...(body && { "Content-Length": Buffer.byteLength(body) }) };
    return `${Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`).join("")}\r\n${body}`;
  });
  const files = Object.entries({ heads, tails }).map(([name, pieces]) => {
    writeFileSync(join(folder, name), pieces.join("\0"));
    return join(folder, name);
  });

  const cpuBefore = stage.cpuMicros();
  const { stdout, stderr } = await promisify(execFile)("wrk", [
    ...["--threads=1", `--connections=${traffic.connections ?? CONNECTIONS}`, `--duration=${seconds}s`, "--timeout=60s"],
    ...[`--script=${join(import.meta.dirname, "load.lua")}`, origin.href, "--", ...files, String(traffic.status)],
  ]);
  await sleep(lingerMillis);
  await stage.drain();

  const { sent, answered, wrong, broken, micros, p50, p99 } = JSON.parse(stdout.slice(stdout.indexOf("{")));
  assert(answered > 0 && wrong + broken === 0, `${worker}: ${answered} answers, ${wrong} wrong, ${broken} broken. ${stderr}`);
  contender.sent = first + sent;
  return {
    // workerd also works on those that were in flight at the end. wrk never sends the first.
    requests: sent - 1,
    rate: (answered / micros) * 1e6,
    p50Millis: p50 / 1000,
    p99Millis: p99 / 1000,
    cpuMicros: (stage.cpuMicros() - cpuBefore) / (sent - 1),
  };
}

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Warms the contenders up, then gives each a turn in every round, so that drift in the machine's
 * speed falls on all alike.
 * @template {string} Name
 * @param {Record<Name, Contender>} contenders
 * @param {number} rounds
 * @returns {Promise<Record<Name, Figures>>} Medians.
 */
export async function interleave(contenders, rounds) {
  /** @type {[string, Contender][]} */
  const entries = Object.entries(contenders);
  for (const [, contender] of entries) {
    const warmUp = { ...contender, seconds: Math.min(contender.seconds, WARM_UP_SECONDS) };
    await turn(warmUp);
    contender.sent = warmUp.sent;
  }
  /** @type {Figures[][]} */
  const turns = entries.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, [, contender]] of entries.entries()) turns[index].push(await turn(contender));
  }
  const medians = turns.map((all) => {
    const kinds = /** @type {(keyof Figures)[]} */ (Object.keys(all[0]));
    return Object.fromEntries(kinds.map((kind) => [kind, median(all.map((figures) => figures[kind]))]));
  });
  return /** @type {Record<Name, Figures>} */ (Object.fromEntries(entries.map(([name], index) => [name, medians[index]])));
}

/**
 * Figures as columns of a table.
 * @param {Figures} figures
 */
export function columns({ rate, p50Millis, p99Millis, cpuMicros }) {
  return { "requests/s": rate, "p50 ms": p50Millis, "p99 ms": p99Millis, "CPU µs": cpuMicros };
}
