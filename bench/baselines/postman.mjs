// Hands ready-made batches of clicks straight to the default tenant's store.

/** @type {ExportedHandler<{ CLICKS: DurableObjectNamespace }>} */
export default {
  fetch: (request, env) => env.CLICKS.getByName("default").fetch(request),
};
