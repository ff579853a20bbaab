// A Worker beside the product that reads and writes its KV and D1 behind its back.

import { answerCall } from "./calls.mjs";

const calls = {
  async kv_get({ key }, { LINKS }) {
    const { value, metadata } = await LINKS.getWithMetadata(key);
    return value === null ? null : { value, metadata };
  },

  kv_put: ({ key, value, metadata }, { LINKS }) => LINKS.put(key, value, { metadata: metadata ?? undefined }),

  kv_delete: ({ key }, { LINKS }) => LINKS.delete(key),

  async kv_keys({ prefix }, { LINKS }) {
    const names = [];
    let page;
    do {
      page = await LINKS.list({ prefix, cursor: page?.cursor });
      names.push(...page.keys.map((key) => key.name));
    } while (!page.list_complete);
    return names;
  },

  // The keys whose value or metadata in KV is not that of their record in D1, or that only one of the two has.
  async kv_differences(_, env) {
    const strays = new Set([...(await calls.kv_keys({ prefix: "link" }, env)), ...(await calls.kv_keys({ prefix: "domain:" }, env))]);
    const different = [];
    for (const { key, value, metadata } of await calls.sql({ sql: "SELECT key, value, metadata FROM records" }, env)) {
      // The column has a tab for the value's newline.
      const wanted = { value: value.replace("\t", "\n"), metadata: JSON.parse(metadata) };
      if (JSON.stringify(await calls.kv_get({ key }, env)) !== JSON.stringify(wanted)) different.push(key);
      strays.delete(key);
    }
    return [...different, ...strays];
  },

  async sql({ sql, params = [] }, { DB }) {
    const { results } = await DB.prepare(sql).bind(...params).all();
    return results;
  },

  // Keeps the same ledger as `wrangler d1 migrations apply`.
  async migrate({ migrations }, { DB }) {
    const [, applied] = await DB.batch([
      DB.prepare(`CREATE TABLE IF NOT EXISTS d1_migrations (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT UNIQUE,
        applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)`),
      DB.prepare("SELECT name FROM d1_migrations"),
    ]);
    for (const { name, statements } of migrations) {
      if (applied.results.some((row) => row.name === name)) continue;
      const entry = DB.prepare("INSERT INTO d1_migrations (name) VALUES (?)").bind(name);
      await DB.batch([...statements.map((sql) => DB.prepare(sql)), entry]);
    }
  },
};

export default { fetch: (request, env) => answerCall(calls, request, env) };
