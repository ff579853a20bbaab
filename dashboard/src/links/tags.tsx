// Fields that take tags, and suggest those that begin with what has been typed.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useTags } from "../api/lookups";
import { go, hrefWith } from "../route";
import { ChipsField } from "../ui/chips";
import { type Bound, Field } from "../ui/form";
import { useSettled } from "../ui/settled";

function useSuggestions(): [tags: string[], onType: (text: string) => void] {
  const [typed, setTyped] = useState("");
  return [useTags(useSettled(typed)).data?.data.map((tag) => tag.name) ?? [], setTyped];
}

export function TagsField(field: Bound<string[]>): ComponentChildren {
  const [suggestions, onType] = useSuggestions();
  return <ChipsField placeholder="Type a tag and press Enter" {...{ ...field, suggestions, onType }} />;
}

/** Puts a tag in the address, for a tenant that has too many to choose from a list. */
export function TagSearch({ value }: { value: string | undefined }): ComponentChildren {
  const [suggestions, onType] = useSuggestions();
  return (
    <Field bare name="tag" label="Tag">
      {(control) => (
        <>
          <input
            {...control}
            key={value}
            list={`${control.id}-list`}
            autocomplete="off"
            autocapitalize="off"
            placeholder="All tags"
            defaultValue={value}
            onInput={(event) => onType(event.currentTarget.value)}
            onChange={(event) => go(hrefWith({ tag: event.currentTarget.value.trim() || undefined }))}
          />
          <datalist id={`${control.id}-list`}>
            {suggestions.map((tag) => (
              <option key={tag} value={tag} />
            ))}
          </datalist>
        </>
      )}
    </Field>
  );
}
