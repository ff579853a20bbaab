// Makes a link, once and on the usual domain, and puts it on the clipboard.

import { linksAdded } from "../api/cache";
import { answer, api, type Link, type Schemas } from "../api/client";
import { copy } from "../ui/copy";

const LAST_DOMAIN = "linkforge.domain";

/** The request that has yet to succeed. It may have made its link, so it is repeated under the same key. */
let unanswered: { json: string; key: string } | undefined;

async function create(body: Schemas["NewLink"]): Promise<Link> {
  const json = JSON.stringify(body);
  if (unanswered?.json !== json) unanswered = { json, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const link = await answer(api.POST("/v1/links", { body, params: { header: { "Idempotency-Key": unanswered.key } } }));
  unanswered = undefined;
  return link;
}

/** Must be called during the user's gesture, or the browser keeps the clipboard shut. So the body may come later. */
export async function createAndCopy(
  body: Schemas["NewLink"] | Promise<Schemas["NewLink"]>,
): Promise<{ link: Link; copied: boolean }> {
  const creating = Promise.resolve(body).then(create);
  const [link, copied] = await Promise.all([creating, copy(creating.then(({ short_url }) => short_url))]);
  localStorage.setItem(LAST_DOMAIN, link.domain ?? "");
  linksAdded();
  return { link, copied };
}

/**
 * The domain of the last link made here if the tenant has it, or else the default one, which is empty.
 * Undefined while that depends on domains that have yet to be read.
 */
export function usualDomain(domains: Schemas["Domain"][] | undefined): string | undefined {
  const last = localStorage.getItem(LAST_DOMAIN);
  return last ? domains && (domains.find(({ host }) => host === last)?.host ?? "") : "";
}
