// The reads that several screens share.

import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/preact-query";
import { cache } from "./cache";
import { answer, api, everyPage, type Link, type Page, type Schemas } from "./client";
import { useMay, useSession } from "./session";

/** How many tags or tenants are read and shown at a time. There may be thousands. */
export const NAMES_SHOWN = 50;

/** The first tags that begin with `prefix`. */
export function useTags(prefix: string): UseQueryResult<Page<Schemas["Tag"]>> {
  const query = { prefix: prefix.trim(), limit: NAMES_SHOWN };
  return useQuery({
    queryKey: ["tags", query],
    queryFn: ({ signal }) => answer(api.GET("/v1/tags", { params: { query }, signal })),
    placeholderData: keepPreviousData,
    enabled: useMay("links:read"),
  });
}

const DOMAINS = {
  queryKey: ["domains"],
  queryFn: () => everyPage((query) => answer(api.GET("/v1/domains", { params: { query } }))),
};

export function useDomains(): UseQueryResult<Schemas["Domain"][]> {
  return useQuery({ ...DOMAINS, enabled: useMay("links:read") });
}

/** Waits for them, if they have yet to come. */
export function readDomains(): Promise<Schemas["Domain"][]> {
  return cache.ensureQueryData(DOMAINS);
}

/** The domains that a link can be on, by value and label. The default one has the empty value. */
export function useDomainChoices(): [string, string][] {
  const own = useDomains().data ?? [];
  return [["", new URL(useSession().default_origin).host], ...own.map(({ host }): [string, string] => [host, host])];
}

/** The same, for parameters that take the default domain by its name. Loopback's is `localhost`. */
export function useHostChoices(): [string, string][] {
  const nameOf = (host: string): string => host.replace(/:\d+$/, "").replace(/^(127\.0\.0\.1|\[::1\])$/, "localhost");
  return useDomainChoices().map(([, host]) => [nameOf(host), host]);
}

export function readLink(id: string): Promise<Link> {
  return answer(api.GET("/v1/links/{id}", { params: { path: { id } } }));
}

export function useLink(id: string | undefined): UseQueryResult<Link> {
  const mayRead = useMay("links:read");
  return useQuery({ queryKey: ["link", id], queryFn: () => readLink(id ?? ""), enabled: mayRead && Boolean(id) });
}
