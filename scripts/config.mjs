// Reads the user's wrangler.toml, and adds to it as text, so that its comments stay.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ENDING_SIGNALS, Failure, FOLDER } from "./processes.mjs";

/** @typedef {Record<string, any>} Config */

export const CONFIG_PATH = join(FOLDER, "wrangler.toml");

/** Loaded late, since a fresh checkout has no packages yet. */
const toml = () => import("smol-toml");
const textOf = (/** @type {string} */ path) => new TextDecoder().decode(readFileSync(path));

/** @returns {Promise<Config>} */
export async function readConfig(path = CONFIG_PATH) {
  const { parse } = await toml();
  try {
    return parse(textOf(path));
  } catch (error) {
    throw new Failure(`Cannot read ${path}: ${error instanceof Error ? error.message : error}`);
  }
}

/**
 * The entries of a list such as `durable_objects.bindings`, or a table such as `vars` as a list of one.
 * @param {Config} config
 * @param {string} table
 * @returns {Config[]}
 */
export function entriesOf(config, table) {
  return [table.split(".").reduce((parent, name) => parent?.[name], config) ?? []].flat();
}

/**
 * Saves the text if it still parses and has the change, which a file laid out another way may not.
 * @param {string} text
 * @param {string} table
 * @param {Config} change
 */
async function save(text, table, change) {
  const { parse, stringify } = await toml();
  const hasChange = (/** @type {Config} */ entry) => isDeepStrictEqual({ ...entry, ...change }, { ...entry });
  const edited = await Promise.resolve(text).then(parse).catch(() => ({}));
  if (!entriesOf(edited, table).some(hasChange)) {
    throw new Failure(`Put this under ${table} in wrangler.toml, and run the command again:\n\n${stringify(change)}`);
  }
  writeFileSync(CONFIG_PATH, text);
}

/**
 * Sets a key in the first table of this name.
 * @param {string} table
 * @param {string} key
 * @param {string} value
 */
export async function setValue(table, key, value) {
  if (entriesOf(await readConfig(), table)[0]?.[key] === value) return;
  const line = `${key} = ${JSON.stringify(value)}`;
  const [section, current] = [`^(\\[\\[?${table}\\].*\\r?\\n)([^]*?)(?=^\\[|$(?![^]))`, `^${key}\\s*=.*`].map((source) => new RegExp(source, "m"));
  const edit = (/** @type {string} */ body) => (current.test(body) ? body.replace(current, line) : `${line}\n${body}`);
  await save(textOf(CONFIG_PATH).replace(section, (_, header, body) => header + edit(body)), table, { [key]: value });
}

/**
 * Adds an entry to a list of tables, unless one has the same `identity`.
 * @param {string} table
 * @param {string} identity
 * @param {Config} entry
 */
export async function addEntry(table, identity, entry) {
  if (entriesOf(await readConfig(), table).some((existing) => existing[identity] === entry[identity])) return;
  const nested = table.split(".").reduceRight((/** @type {any} */ inner, name) => ({ [name]: inner }), [entry]);
  await save(`${textOf(CONFIG_PATH).trimEnd()}\n\n${(await toml()).stringify(nested).trim()}\n`, table, entry);
}

/**
 * Runs `attempt`, and puts the config back as it was if that fails or is interrupted.
 * @template Result
 * @param {() => Promise<Result>} attempt
 */
export async function keepingEditsOnSuccess(attempt) {
  const before = readFileSync(CONFIG_PATH);
  const restore = () => writeFileSync(CONFIG_PATH, before);
  for (const signal of ENDING_SIGNALS) process.once(signal, restore);
  try {
    return await attempt();
  } catch (error) {
    restore();
    throw error;
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, restore);
  }
}
