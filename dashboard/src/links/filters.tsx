// The list's search and filters, which live in the address.

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { QueryOf, Schemas } from "../api/client";
import { useHostChoices, useTags } from "../api/lookups";
import { go, hrefWith, type Params, replaceParams } from "../route";
import { SelectField } from "../ui/form";
import { STATUSES } from "../ui/names";
import { SearchBox } from "../ui/search";
import { useSettled } from "../ui/settled";
import { useShortcut } from "../ui/shortcuts";
import { TagSearch } from "./tags";

export type LinkFilter = Pick<QueryOf<"list_links">, "q" | "tag" | "status" | "domain">;

export function filterOf({ q, tag, status, domain }: Params): LinkFilter {
  return { q, tag, status: status as Schemas["LinkStatus"] | undefined, domain };
}

/** A choice that is kept in the address. It shows a value there even if that is not on offer. */
function ParamSelect({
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
  const first = useTags("").data;
  if (first?.next_cursor) return <TagSearch value={value} />;
  const choices = first?.data.map(({ name }): [string, string] => [name, name]) ?? [];
  return <ParamSelect name="tag" label="Tag" all="All tags" value={value} choices={choices} />;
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
      <SearchBox
        input={search}
        label="Search links"
        placeholder="Search slugs, titles and URLs"
        value={typed}
        onChange={setTyped}
      >
        {!typed && <kbd class="wide-only">/</kbd>}
      </SearchBox>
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
