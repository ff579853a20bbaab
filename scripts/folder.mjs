// Makes the current folder an instance of the installed package, or upgrades the one that it is.
// Plain `npx wrangler` commands work there afterwards.

import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addEntry, CONFIG_PATH, entriesOf, readConfig } from "./config.mjs";
import { Failure, FOLDER, progress, ROOT } from "./processes.mjs";

/** A copy of the release, so that the config does not point into node_modules or npx's cache. */
const RELEASE = ".linkforge";
/** What holds tokens, local data or copies. */
const UNTRACKED = ["/.admin-token", "/.dev.vars", `/${RELEASE}`, "/.wrangler", "/node_modules"];
/** The lists that a later release may add to, each with what tells its entries apart. */
const GROWING_LISTS = { "durable_objects.bindings": "name", migrations: "tag", ratelimits: "name" };

export async function adoptFolder() {
  const shipped = join(ROOT, "wrangler.toml");
  const other = ["wrangler.json", "wrangler.jsonc"].find((name) => existsSync(join(FOLDER, name)));
  if (other || (existsSync(CONFIG_PATH) && !(await readConfig()).main?.startsWith(`${RELEASE}/`))) {
    throw new Failure(`This folder has another Worker's ${other ?? "wrangler.toml"}. Run linkforge in a folder of its own.`);
  }
  if (!existsSync(CONFIG_PATH)) {
    progress("writing wrangler.toml");
    writeFileSync(CONFIG_PATH, withoutBuilding(readFileSync(shipped, "utf8")));
  }
  const needed = await readConfig(shipped);
  for (const [table, identity] of Object.entries(GROWING_LISTS)) {
    for (const entry of entriesOf(needed, table)) await addEntry(table, identity, entry);
  }

  rmSync(join(FOLDER, RELEASE), { recursive: true, force: true });
  for (const part of ["build", "migrations"]) cpSync(join(ROOT, part), join(FOLDER, RELEASE, part), { recursive: true });
  keepOutOfGit();
}

/**
 * The checkout's config, pointed at the copy of the release.
 * @param {string} config
 */
function withoutBuilding(config) {
  return config.replace(/^\[build\][^]*?\n\s*\n/m, "").replace(/= "(build\/|migrations")/g, `= "${RELEASE}/$1`);
}

function keepOutOfGit() {
  const path = join(FOLDER, ".gitignore");
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  const unlisted = UNTRACKED.filter((line) => !text.split(/\r?\n/).includes(line));
  if (unlisted.length > 0) appendFileSync(path, `${/[^\n]$/.test(text) ? "\n" : ""}${unlisted.join("\n")}\n`);
}
