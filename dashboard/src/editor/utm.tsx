// Edits the UTM parameters in the destination, and leaves every other byte of it as it is.

import type { ComponentChildren } from "preact";
import { TextField } from "../ui/form";
import type { Editing } from "./draft";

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

export const utmValues = (url: string): string[] => PARAMETERS.map(([name]) => read(url, name));

export function UtmBuilder({ draft, set }: Editing): ComponentChildren {
  return (
    <>
      <div class="columns">
        {PARAMETERS.map(([name, label, example]) => (
          <TextField
            key={name}
            name={name}
            label={label}
            placeholder={example}
            disabled={!draft.url}
            value={read(draft.url, name)}
            onChange={(value) => set({ url: written(draft.url, name, value) })}
          />
        ))}
      </div>
      {draft.url ? <code class="block">{draft.url}</code> : <p class="note">Give the destination first.</p>}
    </>
  );
}
