// Wraps the real KV, D1 and Durable Object bindings, to count their use and to make them fail.

import { askForKill } from "./kill.mjs";

const HELD_POLL_MILLIS = 10;

/** `real` with some methods replaced. It keeps its constructor, by which the SDK knows a binding. */
function override(real, methods) {
  return new Proxy(real, {
    get(_, name) {
      if (Object.hasOwn(methods, name)) return methods[name];
      const value = real[name];
      return typeof value === "function" && name !== "constructor" ? value.bind(real) : value;
    },
  });
}

/** The fault that this call meets, if any. */
export function strike(faults, target, subject) {
  const fault = faults.find((f) => f.target === target && f.times !== 0 && subject.includes(f.matching));
  if (!fault || fault.skip-- > 0) return undefined;
  if (fault.times !== null) fault.times -= 1;
  return fault;
}

/** Runs `operation`, through the fault that it meets. */
async function attempt(faults, target, subject, operation) {
  const fault = strike(faults, target, subject);
  if (!fault) return operation();
  if (fault.delay_millis) await scheduler.wait(fault.delay_millis);
  while (fault.held && faults.includes(fault)) await scheduler.wait(HELD_POLL_MILLIS);
  const landed = fault.after_landing ? await operation() : undefined;
  askForKill(fault);
  if (fault.message !== null) throw new Error(fault.message);
  return fault.after_landing ? landed : operation();
}

function watchKv(kv, count, faults) {
  const read = (method) => (keys, options) => {
    count("kv_reads");
    count("kv_keys_read", [keys].flat().length);
    return attempt(faults, "kv_read", String(keys), () => kv[method](keys, options));
  };
  const write = (method, counter) => (key, ...rest) => {
    count(counter, 1, { [method]: [key, ...rest] });
    return attempt(faults, "kv_write", key, () => attempt(faults, `kv_${method}`, key, () => kv[method](key, ...rest)));
  };
  return override(kv, {
    get: read("get"),
    getWithMetadata: read("getWithMetadata"),
    put: write("put", "kv_writes"),
    delete: write("delete", "kv_deletes"),
    list(options) {
      count("kv_lists");
      return attempt(faults, "kv_read", "", () => kv.list(options));
    },
  });
}

/** Serves a database and its sessions alike. */
function watchD1(database, count, faults) {
  const sources = new WeakMap();
  const roundTrip = (batch, send) => {
    count("d1_calls", 1, { batch: batch.map(({ sql, params }) => ({ sql, params })) });
    const sql = batch.map((statement) => statement.sql).join(";\n");
    return attempt(faults, "d1", sql, async () => {
      const results = await send();
      for (const result of [results].flat()) {
        count("d1_rows_read", result?.meta?.rows_read ?? 0);
        count("d1_rows_written", result?.meta?.rows_written ?? 0);
      }
      return results;
    });
  };
  const watchStatement = (real, sql, params = []) => {
    const senders = ["all", "first", "raw", "run"].map((method) => [
      method,
      (...args) => roundTrip([{ sql, params }], () => real[method](...args)),
    ]);
    const bind = (...values) => watchStatement(real.bind(...values), sql, values);
    const statement = override(real, { ...Object.fromEntries(senders), bind });
    sources.set(statement, { real, sql, params });
    return statement;
  };
  return override(database, {
    withSession: (constraint) => watchD1(database.withSession(constraint), count, faults),
    prepare: (sql) => watchStatement(database.prepare(sql), sql),
    batch(statements) {
      const batch = statements.map((statement) => sources.get(statement));
      return roundTrip(batch, () => database.batch(batch.map(({ real }) => real)));
    },
  });
}

function watchObjects(namespace, send) {
  const watchStub = (stub) => override(stub, { fetch: (input, init) => send(input.url ?? String(input), () => stub.fetch(input, init)) });
  return override(namespace, {
    get: (...args) => watchStub(namespace.get(...args)),
    getByName: (...args) => watchStub(namespace.getByName(...args)),
  });
}

const watchClicks = (namespace, count, faults) =>
  watchObjects(namespace, (url, call) => {
    count("object_calls");
    return attempt(faults, "object", url, call);
  });

const watchTransfers = (namespace, _, faults) => watchObjects(namespace, (url, call) => attempt(faults, "transfers", url, call));

/** Lets a fatal fault strike after a statement of a click store, inside whatever transaction it is in. */
export function watchStoreSql(sql, faults) {
  const exec = sql.exec.bind(sql);
  sql.exec = (query, ...params) => {
    const cursor = exec(query, ...params);
    const fault = strike(faults, "store_sql", query);
    if (fault) askForKill(fault);
    return cursor;
  };
}

/** `env` with its storage watched. `count(name, amount, call)` is told of every operation. */
export function watchBindings(env, count, faults) {
  const watched = { ...env };
  for (const [name, watch] of Object.entries({ LINKS: watchKv, DB: watchD1, CLICKS: watchClicks, TRANSFERS: watchTransfers })) {
    if (env[name]) watched[name] = watch(env[name], count, faults);
  }
  return watched;
}
