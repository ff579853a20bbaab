// The Worker's entry. worker-build's own wraps every request in a new entrypoint object and two
// proxies, which costs a tenth of a redirect. Requests go through those only after a panic, when
// they start the wasm afresh.

import Entrypoint from "worker-build-output";

export * from "worker-build-output";

/* global __worker_init_state */
const state = __worker_init_state;
const { fetch } = Entrypoint.prototype;

/** @type {ExportedHandler} */
export default {
  fetch: (request, env, ctx) =>
    state.criticalError ? new Entrypoint(ctx, env).fetch(request) : fetch.call({ env, ctx }, request),
  scheduled: (controller, env, ctx) => new Entrypoint(ctx, env).scheduled(controller),
};
