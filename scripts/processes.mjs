// Runs other programs from the project's root, and reports their failures plainly.

import { spawn, spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const PACKAGE_BIN = join(ROOT, "node_modules", ".bin");

const ENVIRONMENT = {
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_SEND_METRICS: "false",
  ...process.env,
  PATH: [PACKAGE_BIN, process.env.PATH].join(delimiter),
};

/** An error whose message tells the user all there is to know, so it prints without a stack. */
export class Failure extends Error {}

/** @param {string} message */
export function progress(message) {
  console.error(`linkforge: ${message}`);
}

/**
 * What a program prints, or `undefined` if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 */
export function outputOf(program, args) {
  const result = spawnSync(program, args, { cwd: ROOT, env: ENVIRONMENT, encoding: "utf8" });
  return result.status === 0 ? result.stdout.trim() : undefined;
}

/**
 * Runs a program to its end. A signal to this process goes to the program, and then ends both.
 * @param {string} program
 * @param {string[]} args
 * @param {object} options
 * @param {Record<string, string>} [options.env]
 * @param {boolean} [options.quiet] Show its output only if it fails.
 * @param {RegExp} [options.hide] Leave this out of its output.
 * @returns {Promise<void>}
 */
export function run(program, args, { env = {}, quiet = false, hide } = {}) {
  const child = spawn(program, args, {
    cwd: ROOT,
    env: { ...ENVIRONMENT, ...env },
    stdio: quiet || hide ? ["ignore", "pipe", "pipe"] : "inherit",
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text) => {
      if (hide) process.stdout.write(text.replace(hide, ""));
      else output += text;
    });
  }

  const signals = /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]);
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => {
    child.once("exit", () => {
      stopForwarding();
      process.kill(process.pid, signal);
    });
    child.kill(signal === "SIGHUP" ? "SIGTERM" : signal);
  };
  const stopForwarding = () => signals.forEach((signal) => process.off(signal, forward));
  signals.forEach((signal) => process.on(signal, forward));

  return new Promise((resolve, reject) => {
    child.on("error", (error) => reject(new Failure(`Cannot run ${program}: ${error.message}`)));
    child.on("close", (code, signal) => {
      stopForwarding();
      if (code === 0) resolve();
      else reject(new Failure(`${output}${[program, ...args].join(" ")} failed (${code ?? signal}).`));
    });
  });
}
