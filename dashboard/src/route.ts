// The screen and its filters, kept after the `#`. So the server needs no fallback page, which
// would swallow short links, and never logs what was searched for.

import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export type Params = Record<string, string | undefined>;

export interface Route {
  path: string[];
  params: Params;
}

function current(): Route {
  const [, path = "", query = ""] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean), params: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(path: string, params: Params = {}): string {
  const given = Object.entries(params).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return `#/${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

export function go(address: string): void {
  location.hash = address;
}

/** This screen with some parameters changed. `undefined` removes one. */
export function hrefWith(changes: Params): string {
  const { path, params } = current();
  return href(path.join("/"), { ...params, ...changes });
}

/** Changes parameters without adding to the browser's history. */
export function replaceParams(changes: Params): void {
  location.replace(hrefWith(changes));
}

const scrolledTo = new Map<string, number>();
const lastHrefs = new Map<string, string>();

/** A screen with the filters that it had when it was left. */
export function lastHrefOf(path: string): string {
  return lastHrefs.get(path) ?? href(path);
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = (event: HashChangeEvent): void => {
      scrolledTo.set(new URL(event.oldURL).hash, scrollY);
      setRoute(current());
    };
    history.scrollRestoration = "manual";
    addEventListener("hashchange", follow);
    setRoute(current());
    return () => removeEventListener("hashchange", follow);
  }, []);
  lastHrefs.set(route.path.join("/"), href(route.path.join("/"), route.params));
  useLayoutEffect(() => scrollTo(0, scrolledTo.get(location.hash) ?? 0), [route.path.join("/")]);
  return route;
}
