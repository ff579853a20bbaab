// The list's search and filters, which live in the address.

import { Search } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { QueryOf, Schemas } from "../api/client";
import { useHostChoices, useTagNames } from "../api/lookups";
import { go, hrefWith, type Params, replaceParams } from "../route";
import { SelectField } from "../ui/form";
import { STATUSES } from "../ui/names";
import { useSettled } from "../ui/settled";
import { useShortcut } from "../ui/shortcuts";

export type LinkFilter = Pick<QueryOf<"list_links">, "q" | "tag" | "status" | "domain">;

export function filterOf({ q, tag, status, domain }: Params): LinkFilter {
  return { q, tag, status: status as Schemas["LinkStatus"] | undefined, domain };
}

/** A choice that is kept in the address. It shows a value there even if that is not on offer. */
export function ParamSelect({
  name,
  label,
  all,
  value = "",
  choices,
}: {
  name: string;
  label: string;
  all: string;
  value: string | undefined;
  choices: [string, string][];
}): ComponentChildren {
  const unknown: [string, string][] = value && !choices.some(([choice]) => choice === value) ? [[value, value]] : [];
  const choose = (choice: string): void => go(hrefWith({ [name]: choice || undefined }));
  return (
    <SelectField
      bare
      name={name}
      label={label}
      value={value}
      choices={[["", all], ...choices, ...unknown]}
      onChange={choose}
    />
  );
}

export function TagSelect({ value }: { value: string | undefined }): ComponentChildren {
  return (
    <ParamSelect name="tag" label="Tag" all="All tags" value={value} choices={useTagNames().map((tag) => [tag, tag])} />
  );
}

export function Filters({ filter }: { filter: LinkFilter }): ComponentChildren {
  const [typed, setTyped] = useState(filter.q ?? "");
  const settled = useSettled(typed);
  useEffect(() => {
    if (settled !== (filter.q ?? "")) replaceParams({ q: settled || undefined });
  }, [settled]);
  useEffect(() => {
    if (settled !== (filter.q ?? "")) setTyped(filter.q ?? "");
  }, [filter.q]);
  const search = useRef<HTMLInputElement>(null);
  useShortcut("/", () => search.current?.focus());

  const domains = useHostChoices();
  return (
    <search class="toolbar">
      <div class="search">
        <Search />
        <input
          ref={search}
          type="search"
          aria-label="Search links"
          placeholder="Search slugs, titles and URLs"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        {!typed && <kbd class="wide-only">/</kbd>}
      </div>
      <ParamSelect
        name="status"
        label="Status"
        all="Any status"
        value={filter.status}
        choices={Object.entries(STATUSES)}
      />
      <TagSelect value={filter.tag} />
      {domains.length > 1 && (
        <ParamSelect name="domain" label="Domain" all="All domains" value={filter.domain} choices={domains} />
      )}
    </search>
  );
}
