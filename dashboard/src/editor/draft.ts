// A link as the form holds it, and the patch that it amounts to.

import type { Link, Schemas } from "../api/client";

/** Each field of a link that can be written. */
export type Draft = Pick<Link, Exclude<keyof Schemas["LinkPatch"], "password" | "status">> & {
  /** Undefined keeps the password, and null removes it. */
  password: string | null | undefined;
};

/** What each part of the form is given. */
export interface Editing {
  draft: Draft;
  set: (changes: Partial<Draft>) => void;
}

export const BLANK: Draft = {
  url: "",
  slug: "",
  domain: null,
  title: null,
  tags: [],
  aliases: [],
  rules: [],
  variants: [],
  card: null,
  password: undefined,
  starts_at: null,
  expires_at: null,
  max_clicks: null,
  fallback_url: null,
  redirect_status: 302,
  forward_query: true,
  forward_path: false,
  track: true,
};

const FIELDS = Object.keys(BLANK) as (keyof Draft)[];

export const FIELD_NAMES: Record<keyof Draft, string> & Record<string, string | undefined> = {
  url: "Destination",
  slug: "Slug",
  domain: "Domain",
  title: "Title",
  tags: "Tags",
  aliases: "Aliases",
  rules: "Rules",
  variants: "Split",
  card: "Social preview",
  password: "Password",
  has_password: "Password",
  starts_at: "Start",
  expires_at: "Expiry",
  max_clicks: "Click limit",
  fallback_url: "Fallback",
  redirect_status: "Redirect type",
  forward_query: "Query forwarding",
  forward_path: "Path forwarding",
  track: "Click counting",
  status: "Status",
  takedown: "Takedown",
};

export function draftOf(link: Link): Draft {
  const fields: Partial<Draft> = link;
  return Object.fromEntries(FIELDS.map((field) => [field, fields[field]])) as Draft;
}

/** Only these are sent, so a field that was not touched keeps its very bytes. */
export function changesOf(before: Draft, after: Draft): Partial<Draft> {
  const changed = FIELDS.filter((field) => JSON.stringify(before[field]) !== JSON.stringify(after[field]));
  return Object.fromEntries(changed.map((field) => [field, after[field]]));
}

export function replaced<Item>(items: Item[], index: number, changes: Partial<Item>): Item[] {
  return items.map((item, at) => (at === index ? { ...item, ...changes } : item));
}
