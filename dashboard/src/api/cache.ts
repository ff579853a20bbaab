// What has been read from the API, and how a write brings it up to date.

import { type InfiniteData, MutationCache, QueryCache, QueryClient } from "@tanstack/preact-query";
import { ApiError, type Link, type Page } from "./client";

const FRESH_MILLIS = 5000;
const RETRIES = 2;

/** A 401 anywhere means that the sign-in has ended. */
function noteSignOut(error: Error): void {
  if (error instanceof ApiError && error.status === 401) cache.setQueryData(["session"], null);
}

export const cache = new QueryClient({
  queryCache: new QueryCache({ onError: noteSignOut }),
  mutationCache: new MutationCache({ onError: noteSignOut }),
  defaultOptions: {
    queries: {
      staleTime: FRESH_MILLIS,
      networkMode: "always",
      retry: (failures, error) =>
        failures < RETRIES && error instanceof ApiError && (error.status === 0 || error.status >= 500),
    },
    // A write made offline fails at once, and is not sent by surprise later.
    mutations: { networkMode: "always" },
  },
});

export function reread(...names: string[]): void {
  for (const name of names) void cache.invalidateQueries({ queryKey: [name] });
}

type Pages = InfiniteData<Page<Link>>;

/** Changes rows where they stand, since reading a long list again costs a request for each page. */
export function linksChanged(links: Link[]): void {
  const byId = new Map(links.map((link) => [link.id, link]));
  const patch = (page: Page<Link>): Page<Link> => ({
    ...page,
    data: page.data.map((link) => byId.get(link.id) ?? link),
  });
  cache.setQueriesData<Pages>({ queryKey: ["links"] }, (list) => list && { ...list, pages: list.pages.map(patch) });
  cache.removeQueries({
    queryKey: ["links"],
    type: "inactive",
    predicate: ({ queryKey }) => Object.values(queryKey[1] ?? {}).some(Boolean),
  });
  for (const link of links) cache.setQueryData<Link>(["link", link.id], (known) => known && link);
  reread("session", "tags", "domains", "history");
}

/** Starts every list again from its first page. */
export function linksAdded(): void {
  const firstPage = (list: Pages): Pages => ({
    pages: list.pages.slice(0, 1),
    pageParams: list.pageParams.slice(0, 1),
  });
  cache.setQueriesData<Pages>({ queryKey: ["links"] }, (list) => list && firstPage(list));
  reread("links", "link", "session", "tags", "domains");
}
