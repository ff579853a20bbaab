// Fills storage with many links in seconds. The product makes the first thousand, and their rows
// are then copied in SQLite under new slugs and numbers.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { globSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { scratchFolder } from "../tests/workerd/runtime.mjs";
import { openStage } from "./stage.mjs";

const ORIGINALS = 1000;
const BULK_ITEMS = 500;

/** The part of a slug that tells the copies apart. Nothing else in a row looks like it. */
const mark = (/** @type {number} */ copy) => `zq${String(copy).padStart(3, "0")}`;

/** @param {number} index Of a seeded link; 0 is among the newest. */
export const slugOf = (index) => `${mark(Math.floor(index / ORIGINALS))}x${String(index % ORIGINALS).padStart(3, "0")}`;

/** @param {number} index */
export const urlOf = (index) => `https://example.com/articles/2027/${slugOf(index)}?utm_source=newsletter&utm_medium=email`;

/** @param {number} index Each tag is on a tenth, or a hundredth, of the links. */
const linkOf = (index) => ({
  url: urlOf(index),
  slug: slugOf(index),
  title: `Article number ${index}`,
  tags: [`team-${index % 10}`, `campaign-${index % 100}`],
});

/**
 * Makes storage in which one tenant has `count` links.
 * @param {number} count A multiple of a thousand, up to a million.
 * @param {{ inKv: boolean }} settings Without `inKv`, only the first thousand are in KV.
 */
export async function seedLinks(count, { inKv }) {
  const folder = scratchFolder();
  const stage = await openStage(folder);
  const scopes = ["links:read", "links:create", "links:write", "stats:read"];
  /** @type {{ key: string }} */
  const { key } = await stage.api("POST", "/v1/keys", { body: { name: "Benchmark", scopes } });
  for (let first = 0; first < ORIGINALS; first += BULK_ITEMS) {
    const create = Array.from({ length: BULK_ITEMS }, (_, offset) => linkOf(first + offset));
    await stage.api("POST", "/v1/links/bulk", { body: { create }, key });
  }
  await stage.drain();
  await stage.close();

  const d1 = databaseIn(folder, "d1");
  copyLinks(d1, count / ORIGINALS);
  assert.equal(d1.prepare("SELECT count(*) AS links FROM links").get()?.links, count);
  if (inKv) fillKv(folder, d1);
  d1.close();
  return { folder, key };
}

/**
 * The SQLite file in which Miniflare keeps D1 or KV.
 * @param {string} folder
 * @param {"d1" | "kv"} kind
 */
function databaseIn(folder, kind) {
  const [path] = globSync(join(folder, kind, "*", "*.sqlite")).filter((file) => !file.endsWith("metadata.sqlite"));
  const database = new DatabaseSync(path);
  database.exec("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000");
  return database;
}

/**
 * @param {DatabaseSync} d1
 * @param {number} copies Counting the originals.
 */
function copyLinks(d1, copies) {
  d1.exec("BEGIN; UPDATE records SET dirty_at = NULL");
  const span = Number(d1.prepare("SELECT max(number) - min(number) + 1 AS span FROM links").get()?.span);
  for (const table of ["links", "link_tags", "records"]) {
    const values = d1.prepare(`PRAGMA table_info(${table})`).all().map(({ name, type }) => {
      if (name === "number") return "number - :shift";
      if (name === "metadata") return "json_set(metadata, '$.n', CAST(metadata ->> 'n' - :shift AS INTEGER))";
      return type === "TEXT" ? `replace(${name}, '${mark(0)}', :mark)` : name;
    });
    d1.exec(`CREATE TEMP TABLE original AS SELECT * FROM ${table}`);
    const insert = d1.prepare(`INSERT INTO ${table} SELECT ${values.join(", ")} FROM original`);
    for (let copy = copies - 1; copy > 0; copy--) insert.run({ shift: copy * span, mark: mark(copy) });
    d1.exec("DROP TABLE original");
  }
  for (const table of ["tenants", "tags"]) d1.exec(`UPDATE ${table} SET link_count = link_count * ${copies}`);
  d1.exec("COMMIT");
}

/**
 * Writes every record as Miniflare's KV would: a row for the key, and a file for the value.
 * @param {string} folder
 * @param {DatabaseSync} d1
 */
function fillKv(folder, d1) {
  const [blobs] = globSync(join(folder, "kv", "*", "blobs"));
  const kv = databaseIn(folder, "kv");
  const insert = kv.prepare("INSERT OR REPLACE INTO _mf_entries (key, blob_id, metadata) VALUES (?, ?, ?)");
  kv.exec("BEGIN");
  for (const { key, metadata, value } of d1.prepare("SELECT key, metadata, replace(value, char(9), char(10)) AS value FROM records").iterate()) {
    const blob = randomBytes(40).toString("hex");
    writeFileSync(join(blobs, blob), String(value));
    insert.run(key, blob, metadata);
  }
  kv.exec("COMMIT");
  kv.close();
}
