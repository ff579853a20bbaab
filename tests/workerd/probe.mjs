// The Worker that tests talk to. It hands each request to the unchanged product with watched
// bindings, and answers the calls under /__probe/ itself.
//
// An "isolate" here is one evaluation of the product's script, with its own wasm memory. That is
// all the state that the product has in a real isolate, and it takes milliseconds to make.

import { strike, watchBindings, watchStoreSql } from "./bindings.mjs";
import { answerCall } from "./calls.mjs";
import evaluate from "./evaluate.js";
import product, * as exported from "./product.js";

export * from "./product.js";

const POLL_MILLIS = 5;
const WAIT_UNTIL_MILLIS = 30_000;

/** What some invocations have done, and what they have left running. */
const newTally = () => ({ operations: {}, transcript: [], tasks: new Set() });
const newIsolate = (entry, vars) => ({ entry, vars, faults: [], ...newTally() });

const isolates = new Map([[0, newIsolate(product, {})]]);
const traces = new Map();

function invoke(handler, event, env, ctx, { isolate: id, trace, transcribed }) {
  const isolate = isolates.get(id);
  const tallies = [isolate];
  if (trace) tallies.push(traces.set(trace, newTally()).get(trace));

  const count = (name, amount = 1, call) => {
    if (call && transcribed) traces.get(trace).transcript.push(call);
    for (const { operations } of tallies) operations[name] = (operations[name] ?? 0) + amount;
  };
  const waitUntil = ctx.waitUntil.bind(ctx);
  ctx.waitUntil = (task) => {
    // The runtime then drops the task's timers and calls once the request has been answered.
    if (strike(isolate.faults, "background", "")) return;
    for (const { tasks } of tallies) tasks.add(task);
    waitUntil(task.finally(() => tallies.forEach(({ tasks }) => tasks.delete(task))));
  };
  const present = Object.entries({ ...env, ...isolate.vars }).filter(([, value]) => value !== null);
  const watched = watchBindings(Object.fromEntries(present), count, isolate.faults);

  const { entry } = isolate;
  return typeof entry === "function" ? new entry(ctx, watched)[handler](event) : entry[handler](event, watched, ctx);
}

/** The most that one alarm of a transfer object has done, and how many keys each object stores. */
const transfers = { peak: {}, stored: {} };

/** The product's object, under the faults of the first isolate. */
export class Transfer {
  constructor(state, env) {
    const count = (name, amount = 1) => (this.operations[name] = (this.operations[name] ?? 0) + amount);
    this.state = state;
    this.operations = {};
    this.object = new exported.Transfer(state, watchBindings(env, count, isolates.get(0).faults));
  }

  fetch(request) {
    return this.object.fetch(request).finally(() => this.takeStock());
  }

  async alarm() {
    this.operations = {};
    await this.object.alarm();
    for (const [name, amount] of Object.entries(this.operations)) transfers.peak[name] = Math.max(transfers.peak[name] ?? 0, amount);
    await this.takeStock();
  }

  async takeStock() {
    transfers.stored[this.state.id] = (await this.state.storage.list({ limit: 3 })).size;
  }
}

/** The product's store, likewise. */
export class ClickStore {
  constructor(state, env) {
    watchStoreSql(state.storage.sql, isolates.get(0).faults);
    this.object = new exported.ClickStore(state, env);
  }

  fetch(request) {
    return this.object.fetch(request);
  }

  alarm() {
    return this.object.alarm();
  }
}

const calls = {
  transfers: () => ({ peak: transfers.peak, hold_files: Object.values(transfers.stored).some(Boolean) }),

  open_isolate({ isolate, vars }) {
    isolates.set(isolate, newIsolate(evaluate().default, vars));
  },

  close_isolate({ isolate }) {
    isolates.delete(isolate);
  },

  fail({ isolate, fault }) {
    isolates.get(isolate).faults.push(fault);
  },

  heal({ isolate }) {
    isolates.get(isolate).faults.length = 0;
  },

  async cron(origin, env, ctx) {
    const controller = { cron: "* * * * *", scheduledTime: Date.now(), noRetry() {} };
    await invoke("scheduled", controller, env, ctx, origin);
  },

  // Polls, because one request must not await another's promise. On the first isolate, which is
  // shared and may never fall idle, it waits only for the tasks that have already begun.
  async operations({ isolate, trace }) {
    const tally = trace ? (traces.get(trace) ?? newTally()) : isolates.get(isolate);
    const begun = [...tally.tasks];
    const busy = () => (trace || isolate ? tally.tasks.size > 0 : begun.some((task) => tally.tasks.has(task)));
    const deadline = Date.now() + WAIT_UNTIL_MILLIS;
    while (busy()) {
      if (Date.now() > deadline) throw new Error("background work outlasted waitUntil");
      await scheduler.wait(POLL_MILLIS);
    }
    return tally.operations;
  },

  // The D1 batches and KV writes of a request that asked to be `transcribed`.
  transcript: ({ trace }) => traces.get(trace).transcript,

  log({ line }) {
    console.log(line);
  },
};

export default {
  fetch(request, env, ctx) {
    if (request.url.includes("/__probe/")) return answerCall(calls, request, env, ctx);
    const origin = JSON.parse(request.headers.get("X-Probe") ?? '{"isolate": 0}');
    const event = origin.https ? new Request(request.url.replace("http:", "https:"), request) : request;
    return invoke("fetch", event, env, ctx, origin);
  },
};
