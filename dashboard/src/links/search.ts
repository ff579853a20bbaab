// Reads a page of the list. A pasted short URL is looked up, where a search would examine every newer link first.

import { answer, api, ApiError, type Link, type Page, type QueryOf } from "../api/client";
import { shortParts, withScheme } from "../ui/format";
import type { LinkFilter } from "./filters";

export const PAGE_LINKS = 50;

function read(query: QueryOf<"list_links">, signal: AbortSignal): Promise<Page<Link>> {
  return answer(api.GET("/v1/links", { params: { query: { ...query, limit: PAGE_LINKS } }, signal }));
}

function hostAndSlug(text: string): [host: string, slug: string] | undefined {
  try {
    return shortParts(withScheme(text));
  } catch {
    return undefined;
  }
}

async function byShortUrl({ q = "", ...filter }: LinkFilter, signal: AbortSignal): Promise<Link[]> {
  const [host, slug] = hostAndSlug(q) ?? [];
  if (!host || !slug) return [];
  const page = await read({ ...filter, slug }, signal).catch((error: unknown) => {
    if (error instanceof ApiError && error.field === "slug") return undefined;
    throw error;
  });
  return page?.data.filter((link) => new URL(link.short_url).host === host) ?? [];
}

export async function readLinks(
  filter: LinkFilter,
  cursor: string | undefined,
  signal: AbortSignal,
): Promise<Page<Link>> {
  const named = cursor ? [] : await byShortUrl(filter, signal);
  return named.length > 0 ? { data: named, next_cursor: null } : read({ ...filter, cursor }, signal);
}
