// A field for a list of short values: Enter adds one, and so does leaving the field.

import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type Bound, Field } from "./form";

export function ChipsField({
  value,
  onChange,
  suggestions = [],
  onType,
  names,
  placeholder,
  ...labelled
}: Bound<string[]> & {
  suggestions?: string[];
  /** Hears the text that is not a value yet. */
  onType?: (text: string) => void;
  /** Makes it a choice among these values, shown by their names. */
  names?: Record<string, string>;
  placeholder?: string;
}): ComponentChildren {
  const [typed, setTyped] = useState("");
  const type = (text: string): void => {
    setTyped(text);
    onType?.(text);
  };
  const nameOf = (item: string): string | undefined => (names && Object.hasOwn(names, item) ? names[item] : item);
  const add = (text: string): void => {
    type("");
    if (text.trim() && !value.includes(text.trim())) onChange([...value, text.trim()]);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && typed && !event.isComposing) {
      event.preventDefault();
      add(typed);
    }
    // A key that is held down stops where the typed text ends.
    if (event.key === "Backspace" && !typed && !event.repeat) onChange(value.slice(0, -1));
  };
  return (
    <Field {...labelled}>
      {(control) => (
        <div class="chips">
          {value.map((item) => (
            <span key={item} class="chip">
              {nameOf(item)}
              <button
                type="button"
                aria-label={`Remove ${nameOf(item)}`}
                onClick={() => onChange(value.filter((other) => other !== item))}
              >
                <X />
              </button>
            </span>
          ))}
          {names ? (
            <select {...control} value="" onChange={(event) => add(event.currentTarget.value)}>
              <option value="">Add…</option>
              {Object.entries(names).map(
                ([code, name]) =>
                  !value.includes(code) && (
                    <option key={code} value={code}>
                      {name}
                    </option>
                  ),
              )}
            </select>
          ) : (
            <>
              <input
                {...control}
                list={`${control.id}-list`}
                autocomplete="off"
                autocapitalize="off"
                placeholder={value.length > 0 ? "" : placeholder}
                value={typed}
                onInput={(event) => type(event.currentTarget.value)}
                onKeyDown={onKeyDown}
                onBlur={() => add(typed)}
              />
              <datalist id={`${control.id}-list`}>
                {suggestions.map((text) => !value.includes(text) && <option key={text} value={text} />)}
              </datalist>
            </>
          )}
        </div>
      )}
    </Field>
  );
}
