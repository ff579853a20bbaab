#!/usr/bin/env node
// The one entry point behind `npx linkforge`, `npm start`, `npm test` and the rest.
// It has to load on an old Node with nothing installed, so it imports no package.

import { testInBrowser } from "./browser.mjs";
import { build } from "./build.mjs";
import { generateClient } from "./dashboard.mjs";
import { deploy, deployOptions } from "./deploy.mjs";
import { adoptFolder } from "./folder.mjs";
import { Failure, IS_PACKAGE, run } from "./processes.mjs";
import { start } from "./start.mjs";
import { setUpNode } from "./toolchain.mjs";

/** One for each runtime, since their globals differ. */
const TYPESCRIPT_PROJECTS = [".", "tsconfig.workers.json", "dashboard"];

/** @typedef {Record<string, (args: string[]) => Promise<void>>} Commands */

/** Readies the user's folder: a checkout is built, and the package lays out its config. */
const setUp = IS_PACKAGE ? adoptFolder : build;

/** @type {Commands} */
const PACKAGE_COMMANDS = {
  async dev(args) {
    await setUp();
    await start(args);
  },
  async deploy(args) {
    const options = deployOptions(args);
    await setUp();
    await deploy(options);
  },
};

/** @type {Commands} */
const CHECKOUT_COMMANDS = {
  ...PACKAGE_COMMANDS,
  build,
  async test(args) {
    await build();
    await run("cargo", ["test", "--locked", ...args]);
    // Arguments pick among the Rust tests.
    if (args.length === 0) await testInBrowser([]);
  },
  async "test:browser"(args) {
    await build();
    await testInBrowser(args);
  },
  /** Apart from `test`, since it installs the tarball's dependencies from the registry. */
  async "test:package"(args) {
    await build();
    await run("node", ["--test", ...args, "tests/package/package.test.mjs"]);
  },
  async demo() {
    await build();
    await run("node", ["scripts/demo.mjs"]);
  },
  async bench(args) {
    await build();
    await run("node", ["bench/main.mjs", ...args]);
  },
  async soak(args) {
    await build();
    await run("node", ["bench/soak/main.mjs", ...args]);
  },
  async lint() {
    await generateClient();
    await run("eslint", ["--max-warnings=0", "."]);
    for (const project of TYPESCRIPT_PROJECTS) await run("tsc", ["--project", project]);
  },
};

const COMMANDS = IS_PACKAGE ? PACKAGE_COMMANDS : CHECKOUT_COMMANDS;
const [name = "", ...args] = process.argv.slice(2);
// npm runs `prepare` after the `npm ci` that set-up itself starts.
if (process.env.LINKFORGE_INSTALLING) process.exit();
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
