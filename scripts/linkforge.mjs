#!/usr/bin/env node
// The one entry point behind `npm start`, `npm run build`, `npm test` and the rest.
// It has to load on an old Node with nothing installed, so it imports no package.

import { build } from "./build.mjs";
import { Failure, run } from "./processes.mjs";
import { start } from "./start.mjs";
import { setUpNode } from "./toolchain.mjs";

/** One for each runtime, since their globals differ. */
const TYPESCRIPT_PROJECTS = [".", "tsconfig.workers.json"];

/** @type {Record<string, (args: string[]) => Promise<void>>} */
const COMMANDS = {
  build,
  async start(args) {
    await build();
    await start(args);
  },
  async test(args) {
    await build();
    await run("cargo", ["test", "--locked", ...args]);
  },
  async bench(args) {
    await build();
    await run("node", ["bench/main.mjs", ...args]);
  },
  async lint() {
    await run("eslint", ["--max-warnings=0", "."]);
    for (const project of TYPESCRIPT_PROJECTS) await run("tsc", ["--project", project]);
  },
};

const [name = "", ...args] = process.argv.slice(2);
try {
  const command = new Map(Object.entries(COMMANDS)).get(name);
  if (!command) throw new Failure(`Usage: linkforge <${Object.keys(COMMANDS).join("|")}>`);
  await setUpNode();
  await command(args);
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
