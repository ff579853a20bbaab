// Runs other programs from the user's folder, and reports their failures plainly.

import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
/** The npm package comes built, and has no sources. */
export const IS_PACKAGE = !existsSync(join(ROOT, "Cargo.toml"));
/** Where the user's wrangler.toml, tokens and local data are. It is never inside the package. */
export const FOLDER = IS_PACKAGE ? process.cwd() : ROOT;
export const PACKAGE_BIN = IS_PACKAGE
  ? join(createRequire(import.meta.url).resolve("wrangler/package.json"), "..", "..", ".bin")
  : join(ROOT, "node_modules", ".bin");

export const ENDING_SIGNALS = /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]);

const ENVIRONMENT = {
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_CACHE_DIR: join(FOLDER, ".wrangler", "cache"),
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
 * Makes the programs in `folder` the first choice of all that is run from here on.
 * @param {string} folder
 */
export function preferProgramsIn(folder) {
  ENVIRONMENT.PATH = [folder, ENVIRONMENT.PATH].join(delimiter);
}

/**
 * Runs a program to its end, and gives its status and all that it printed.
 * @param {string} program
 * @param {string[]} args
 */
export function capture(program, args) {
  return spawnSync(program, args, { cwd: FOLDER, env: ENVIRONMENT, encoding: "utf8", maxBuffer: Infinity });
}

/**
 * What a program prints, or `undefined` if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 */
export function outputOf(program, args) {
  const result = capture(program, args);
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
    cwd: FOLDER,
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

  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => {
    child.once("exit", () => {
      stopForwarding();
      process.kill(process.pid, signal);
    });
    child.kill(signal === "SIGHUP" ? "SIGTERM" : signal);
  };
  const stopForwarding = () => ENDING_SIGNALS.forEach((signal) => process.off(signal, forward));
  ENDING_SIGNALS.forEach((signal) => process.on(signal, forward));

  return new Promise((resolve, reject) => {
    child.on("error", (error) => reject(new Failure(`Cannot run ${program}: ${error.message}`)));
    child.on("close", (code, signal) => {
      stopForwarding();
      if (code === 0) resolve();
      else reject(new Failure(`${output}${[program, ...args].join(" ")} failed (${code ?? signal}).`));
    });
  });
}
