// Runs the dashboard's tests in a browser that is already installed.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { progress, run } from "./processes.mjs";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const ON_MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

export function findChromium() {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  return process.env.CHROMIUM || [...onPath, ON_MACOS].find((path) => existsSync(path));
}

/** @param {string[]} args Passed on to `node --test`. */
export async function testInBrowser(args) {
  const browser = findChromium();
  if (!browser)
    return progress("SKIPPED the browser tests: found no Chromium. Install it, or set CHROMIUM to its path.");
  await run("node", ["--test", "--test-concurrency=1", ...args, "tests/browser/*.test.mjs"], {
    env: { CHROMIUM: browser },
  });
}
