// Forms that show the API's refusal beside the field that it names. They check nothing themselves.

import { type ComponentChildren, type ComponentProps, createContext } from "preact";
import { useContext, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../api/client";
import { capitalized, localInput, withScheme } from "./format";
import { Notice } from "./states";

const Refusal = createContext<Error | null>(null);

/** A field in a closed fold can neither take the focus nor show what is wrong with it. */
function unfold(field: Element | null | undefined): void {
  field?.closest("details")?.setAttribute("open", "");
}

export function Form({
  error,
  busy,
  onSubmit,
  children,
  class: className = "stack",
}: {
  error: Error | null;
  busy?: boolean;
  onSubmit: () => void;
  children: ComponentChildren;
  class?: string;
}): ComponentChildren {
  const form = useRef<HTMLFormElement>(null);
  const [unplaced, setUnplaced] = useState<Error | null>(null);
  useLayoutEffect(() => {
    const field = form.current?.querySelector<HTMLElement>("[aria-invalid=true]");
    setUnplaced(field ? null : error);
    unfold(field);
    field?.focus();
  }, [error]);
  useLayoutEffect(() => {
    if (unplaced) form.current?.querySelector(".notice")?.scrollIntoView({ block: "center" });
  }, [unplaced]);

  const submit = (event: Event): void => {
    event.preventDefault();
    if (!busy) onSubmit();
  };
  return (
    <form
      ref={form}
      class={className}
      aria-busy={busy}
      onSubmit={submit}
      onInvalidCapture={({ target }) => unfold(target as Element)}
    >
      {unplaced && <Notice tone="bad">{unplaced.message}</Notice>}
      <Refusal.Provider value={error}>{children}</Refusal.Provider>
    </form>
  );
}

/** What is wrong with this field or an item of it, with the API's name for it left off. */
function useCause(name: string): string | undefined {
  const error = useContext(Refusal);
  if (!(error instanceof ApiError) || error.field?.replace(/\[\d+\]$/, "") !== name) return undefined;
  return error.message.startsWith(`${error.field} `)
    ? `${capitalized(error.message.slice(error.field.length + 1))}.`
    : error.message;
}

interface Labelled {
  /** The field as the API names it, such as `rules[0].url`. */
  name: string;
  label: string;
  hint?: string;
  /** Keeps the label for screen readers alone. */
  bare?: boolean;
}

interface Control {
  id: string;
  "aria-invalid": boolean;
  "aria-describedby": string | undefined;
}

export interface Bound<Value> extends Labelled {
  value: Value;
  onChange: (value: Value) => void;
}

export function Field({
  name,
  label,
  hint,
  bare,
  children,
}: Labelled & { children: (control: Control) => ComponentChildren }): ComponentChildren {
  const id = useId();
  const cause = useCause(name);
  const note = cause ?? hint;
  return (
    <div class="field">
      <label for={id} class={bare ? "unseen" : undefined}>
        {label}
      </label>
      {children({ id, "aria-invalid": Boolean(cause), "aria-describedby": note && `${id}-note` })}
      {note && (
        <p id={`${id}-note`} class={cause ? "note bad" : "note"}>
          {note}
        </p>
      )}
    </div>
  );
}

type Extras = Pick<
  ComponentProps<"input">,
  "placeholder" | "required" | "autocomplete" | "inputMode" | "disabled" | "onBlur"
>;

export function TextField({
  value,
  onChange,
  name,
  label,
  hint,
  bare,
  type = "text",
  ...extras
}: Bound<string> & Extras & { type?: "text" | "password" | "number" | "datetime-local" | "color" }): ComponentChildren {
  return (
    <Field {...{ name, label, hint, bare }}>
      {(control) => (
        <input
          autocomplete="off"
          autocapitalize="off"
          {...control}
          {...extras}
          type={type as "text"}
          value={value}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

export function UrlField(props: Bound<string> & Extras): ComponentChildren {
  const complete = (): void => {
    if (withScheme(props.value) !== props.value) props.onChange(withScheme(props.value));
  };
  return <TextField inputMode="url" placeholder="https://example.com/page" onBlur={complete} {...props} />;
}

export function NumberField({ value, onChange, ...rest }: Bound<number | null> & Extras): ComponentChildren {
  return (
    <TextField
      {...rest}
      type="number"
      value={String(value ?? "")}
      onChange={(text) => onChange(text === "" ? null : Number(text))}
    />
  );
}

/** An instant, typed in the viewer's zone. */
export function TimeField({
  value,
  onChange,
  ...rest
}: Bound<string | null | undefined> & { onChange: (value: string | null) => void }): ComponentChildren {
  // The text is kept as typed, since a year passes through 0002 on its way to 2031.
  const [typed, setTyped] = useState("");
  const instantOf = (text: string): string | null => new Date(text).toJSON();
  const shown = instantOf(typed) === (value ?? null) ? typed : value ? localInput(value) : "";
  return (
    <TextField
      {...rest}
      type="datetime-local"
      value={shown}
      onChange={(text) => {
        setTyped(text);
        onChange(instantOf(text));
      }}
    />
  );
}

export function SelectField<Value extends string>({
  value,
  onChange,
  choices,
  disabled,
  ...labelled
}: Bound<Value> & { choices: [Value, string][]; disabled?: boolean }): ComponentChildren {
  return (
    <Field {...labelled}>
      {(control) => (
        <select
          {...control}
          disabled={disabled}
          value={value}
          onChange={(event) => onChange(event.currentTarget.value as Value)}
        >
          {choices.map(([choice, text]) => (
            <option key={choice} value={choice}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Switch({ name, label, hint, value, onChange }: Bound<boolean>): ComponentChildren {
  return (
    <div class="switch">
      <Field {...{ name, label, hint }}>
        {(control) => (
          <input
            {...control}
            type="checkbox"
            role="switch"
            checked={value}
            onChange={(event) => onChange(event.currentTarget.checked)}
          />
        )}
      </Field>
    </div>
  );
}
