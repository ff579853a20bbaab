// Baseline B: one KV read for each visit, and no counting.

/** @typedef {{ t: string, s: string, e?: number }} Metadata */

/**
 * @param {Request} request
 * @param {KVNamespace} links
 */
export async function findLink(request, links) {
  const slug = new URL(request.url).pathname.slice(1);
  /** @type {KVNamespaceGetWithMetadataResult<string, Metadata>} */
  const { value, metadata } = await links.getWithMetadata(`link:${slug}`, { cacheTtl: 30 });
  const isLive = value !== null && metadata?.s === "active" && Date.now() < (metadata.e ?? Infinity);
  return isLive ? { slug, url: value, tenant: metadata.t } : undefined;
}

/** @param {{ url: string } | undefined} link */
export function answer(link) {
  return link ? new Response(null, { status: 302, headers: { Location: link.url } }) : new Response(null, { status: 404 });
}

/** @type {ExportedHandler<{ LINKS: KVNamespace }>} */
export default {
  fetch: async (request, env) => answer(await findLink(request, env.LINKS)),
};
