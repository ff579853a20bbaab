// Search boxes, and the short list that one narrows.

import { Search } from "lucide-preact";
import type { ComponentChildren, Ref } from "preact";
import { count } from "./format";

export function SearchBox({
  label,
  placeholder,
  value,
  onChange,
  input,
  children,
}: {
  label: string;
  placeholder: string;
  value: string;
  onChange: (value: string) => void;
  input?: Ref<HTMLInputElement>;
  children?: ComponentChildren;
}): ComponentChildren {
  return (
    <div class="search">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={placeholder}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {children}
    </div>
  );
}

/** Goes below the one page that is shown of a list by name, unless that page is all there is. */
export function Unlisted({ page }: { page: { data: unknown[]; next_cursor: string | null } }): ComponentChildren {
  if (page.data.length === 0) return <p class="nothing">No name begins with that</p>;
  return (
    page.next_cursor && <p class="unlisted soft">These are the first {count(page.data.length)}. Search for the others.</p>
  );
}
