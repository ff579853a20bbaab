// Edits the UTM parameters in a link's destinations, and leaves every other byte of them as it is.

import type { ComponentChildren } from "preact";
import { TextField } from "../ui/form";
import type { Draft, Editing } from "./draft";

const PARAMETERS = [
  ["utm_source", "Source", "newsletter"],
  ["utm_medium", "Medium", "email"],
  ["utm_campaign", "Campaign", "spring-sale"],
  ["utm_term", "Term", "running shoes"],
  ["utm_content", "Content", "header-button"],
] as const;

function split(url: string): { start: string; query: string; fragment: string } {
  const [, start = "", query = "", fragment = ""] = /^([^?#]*)\??([^#]*)(.*)$/s.exec(url) ?? [];
  return { start, query, fragment };
}

const read = (url: string, name: string): string => new URLSearchParams(split(url).query).get(name) ?? "";

/** `URLSearchParams` would spell the other pairs anew, which some sites mind. */
function written(url: string, name: string, value: string): string {
  const { start, query, fragment } = split(url);
  const pairs = query ? query.split("&") : [];
  const isIt = (pair: string): boolean => new URLSearchParams(pair).has(name);
  const at = pairs.some(isIt) ? pairs.findIndex(isIt) : pairs.length;
  const next = pairs
    .filter((pair) => !isIt(pair))
    .toSpliced(at, 0, ...(value ? [`${name}=${encodeURIComponent(value)}`] : []));
  return `${start}${next.length > 0 ? "?" : ""}${next.join("&")}${fragment}`;
}

const isWeb = (url: string): boolean => /^https?:/i.test(url);

/** Where visitors are sent. A split takes the place of the link's own URL, and an app's address takes no UTM. */
function destinations({ url, variants, rules }: Draft): string[] {
  return [...(variants.length > 0 ? variants : [{ url }]), ...rules].map((way) => way.url).filter(isWeb);
}

/** Undefined if the destinations disagree. */
function shared(draft: Draft, name: string): string | undefined {
  const [first = "", ...others] = destinations(draft).map((url) => read(url, name));
  return others.every((other) => other === first) ? first : undefined;
}

function everywhere({ url, variants, rules }: Draft, name: string, value: string): Partial<Draft> {
  const tagged = <Way extends { url: string }>(way: Way): Way =>
    isWeb(way.url) ? { ...way, url: written(way.url, name, value) } : way;
  return { ...tagged({ url }), variants: variants.map(tagged), rules: rules.map(tagged) };
}

export const utmValues = (draft: Draft): string[] =>
  PARAMETERS.map(([name, label]) => shared(draft, name) ?? `${label} varies`);

export function UtmBuilder({ draft, set }: Editing): ComponentChildren {
  const urls = destinations(draft);
  return (
    <>
      <div class="columns">
        {PARAMETERS.map(([name, label, example]) => (
          <TextField
            key={name}
            name={name}
            label={label}
            placeholder={shared(draft, name) === undefined ? "Varies by destination" : example}
            disabled={urls.length === 0}
            value={shared(draft, name) ?? ""}
            onChange={(value) => set(everywhere(draft, name, value))}
          />
        ))}
      </div>
      {urls.length === 0 && <p class="note">Give a web address as the destination first.</p>}
      {urls.map((url, index) => (
        <code key={index} class="block">
          {url}
        </code>
      ))}
    </>
  );
}
