// What clicks are ranked and filtered by, and what to call each value.

import type { QueryOf, Schemas } from "../api/client";
import type { Params } from "../route";
import { shortName } from "../ui/format";
import { countryName, DEVICES, flag, SYSTEMS, variantName } from "../ui/names";

export type Dimension = keyof Schemas["Top"];
export type Share = Pick<Schemas["Share"], "value" | "short_url">;
export type Selection = Pick<QueryOf<"get_stats">, Exclude<Dimension, "link"> | "link_id" | "tag">;

const BROWSERS: Record<Schemas["Browser"], string> = {
  chrome: "Chrome",
  safari: "Safari",
  firefox: "Firefox",
  edge: "Edge",
  opera: "Opera",
  samsung: "Samsung Internet",
  ie: "Internet Explorer",
  yandex: "Yandex",
  duckduckgo: "DuckDuckGo",
  uc: "UC Browser",
  facebook: "Facebook app",
  instagram: "Instagram app",
  tiktok: "TikTok app",
  snapchat: "Snapchat app",
  linkedin: "LinkedIn app",
  wechat: "WeChat app",
  google: "Google app",
  webview: "Another app",
  other: "Other",
};

const among =
  (names: Record<string, string>) =>
  ({ value }: Share): string =>
    names[value] ?? value;

export const DIMENSIONS: Record<Dimension, { label: string; name: (share: Share) => string }> = {
  link: { label: "Link", name: ({ value, short_url }) => (short_url ? shortName(short_url) : `Link ${value}`) },
  country: { label: "Country", name: ({ value }) => `${flag(value)} ${countryName(value)}`.trim() || "Unknown" },
  city: { label: "City", name: ({ value }) => value || "Unknown" },
  referrer: { label: "Referrer", name: ({ value }) => value || "Direct" },
  utm_source: { label: "UTM source", name: ({ value }) => value || "None" },
  qr: { label: "QR or link", name: ({ value }) => (value === "true" ? "QR scan" : "Link click") },
  device: { label: "Device", name: among(DEVICES) },
  os: { label: "System", name: among(SYSTEMS) },
  browser: { label: "Browser", name: among(BROWSERS) },
  variant: { label: "Variant", name: ({ value }) => (value ? variantName(Number(value)) : "Outside the split") },
};

/** Each question about a tag reads all of its links in D1, so none is repeated unasked. */
export const isCostly = (selection: Selection): boolean => selection.tag !== undefined;

export const paramOf = (dimension: Dimension): keyof Selection => (dimension === "link" ? "link_id" : dimension);

/** The dimensions that the address filters by. An empty value is a filter too. */
export function filtersOf(params: Params): [Dimension, string][] {
  return (Object.keys(DIMENSIONS) as Dimension[]).flatMap((dimension): [Dimension, string][] => {
    const value = params[paramOf(dimension)];
    return value === undefined ? [] : [[dimension, value]];
  });
}

export function selectionOf(params: Params): Selection {
  return {
    tag: params.tag,
    ...Object.fromEntries(filtersOf(params).map(([dimension, value]) => [paramOf(dimension), value])),
  };
}
