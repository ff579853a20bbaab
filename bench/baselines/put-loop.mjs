// A bare loop of KV writes, shaped like an import's and as many at once as a Worker may make.

const CONNECTIONS = 6;

/** @type {ExportedHandler<{ LINKS: KVNamespace }>} */
export default {
  async fetch(request, env) {
    /** @type {[string, string][]} */
    const entries = await request.json();
    const metadata = { t: "default", s: "active", n: Date.now() * 100, r: Date.now() };
    const queue = entries.values();
    const lane = async () => {
      for (const [key, url] of queue) await env.LINKS.put(key, url, { metadata });
    };
    await Promise.all(Array.from({ length: CONNECTIONS }, lane));
    return Response.json(entries.length);
  },
};
