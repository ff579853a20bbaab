// The reads that several screens share.

import { useQuery, type UseQueryResult } from "@tanstack/preact-query";
import { answer, api, everyPage, type Link, type Schemas } from "./client";
import { useMay, useSession } from "./session";

export function useTags(): UseQueryResult<Schemas["Tag"][]> {
  return useQuery({
    queryKey: ["tags"],
    queryFn: () => everyPage((query) => answer(api.GET("/v1/tags", { params: { query } }))),
    enabled: useMay("links:read"),
  });
}

export function useTagNames(): string[] {
  return useTags().data?.map((tag) => tag.name) ?? [];
}

export function useDomains(): UseQueryResult<Schemas["Domain"][]> {
  return useQuery({
    queryKey: ["domains"],
    queryFn: () => everyPage((query) => answer(api.GET("/v1/domains", { params: { query } }))),
    enabled: useMay("links:read"),
  });
}

/** The domains that a link can be on, by value and label. The default one has the empty value. */
export function useDomainChoices(): [string, string][] {
  const own = useDomains().data ?? [];
  return [["", new URL(useSession().default_origin).host], ...own.map(({ host }): [string, string] => [host, host])];
}

/** The same, for parameters that take the default domain by its name. */
export function useHostChoices(): [string, string][] {
  return useDomainChoices().map(([, host]) => [host.replace(/:\d+$/, ""), host]);
}

export function readLink(id: string): Promise<Link> {
  return answer(api.GET("/v1/links/{id}", { params: { path: { id } } }));
}

export function useLink(id: string | undefined): UseQueryResult<Link> {
  const mayRead = useMay("links:read");
  return useQuery({ queryKey: ["link", id], queryFn: () => readLink(id ?? ""), enabled: mayRead && Boolean(id) });
}
