// The ordered rules that send some visitors elsewhere.

import { ArrowDown, ArrowUp, Plus, Trash2, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Schemas } from "../api/client";
import { ChipsField } from "../ui/chips";
import { SelectField, TimeField, UrlField } from "../ui/form";
import { type ConditionName, CONDITIONS, conditionsOf, type When } from "./conditions";
import { type Editing, replaced } from "./draft";

type Rule = Schemas["Rule"];

export function Rules({ draft: { rules }, set }: Editing): ComponentChildren {
  const move = (rule: Rule, from: number, to: number): void =>
    set({ rules: rules.toSpliced(from, 1).toSpliced(to, 0, rule) });
  return (
    <>
      <p class="note">
        Rules are tried from the top. A visitor who matches none goes to the destination. Once saved, try them on the
        Test tab.
      </p>
      {rules.map((rule, index) => (
        <div key={index} class="rule stack" role="group" aria-label={`Rule ${index + 1}`}>
          <div class="row">
            <strong class="grow">Rule {index + 1}</strong>
            <button
              type="button"
              class="icon-button"
              aria-label="Move up"
              disabled={index === 0}
              onClick={() => move(rule, index, index - 1)}
            >
              <ArrowUp />
            </button>
            <button
              type="button"
              class="icon-button"
              aria-label="Move down"
              disabled={index === rules.length - 1}
              onClick={() => move(rule, index, index + 1)}
            >
              <ArrowDown />
            </button>
            <button
              type="button"
              class="icon-button"
              aria-label="Remove the rule"
              onClick={() => set({ rules: rules.toSpliced(index, 1) })}
            >
              <Trash2 />
            </button>
          </div>
          <Conditions
            name={`rules[${index}].when`}
            when={rule.when}
            onChange={(when) => set({ rules: replaced(rules, index, { when }) })}
          />
          <UrlField
            name={`rules[${index}].url`}
            label="Send them to"
            required
            value={rule.url}
            onChange={(url) => set({ rules: replaced(rules, index, { url }) })}
          />
        </div>
      ))}
      <div>
        <button type="button" class="button" onClick={() => set({ rules: [...rules, { when: {}, url: "" }] })}>
          <Plus />
          Add a rule
        </button>
      </div>
    </>
  );
}

function Conditions({
  name,
  when,
  onChange,
}: {
  name: string;
  when: When;
  onChange: (when: When) => void;
}): ComponentChildren {
  const unused = (Object.keys(CONDITIONS) as ConditionName[]).filter((condition) => !(condition in when));
  const remove = (condition: ConditionName): void =>
    onChange(Object.fromEntries(Object.entries(when).filter(([other]) => other !== condition)));
  return (
    <>
      {conditionsOf(when).map((condition) => {
        const { label, names, example, isTime } = CONDITIONS[condition];
        const field = {
          name: `${name}.${condition}`,
          onChange: (value: unknown) => onChange({ ...when, [condition]: value }),
        };
        return (
          <div key={condition} class="condition">
            {isTime ? (
              <TimeField {...field} label={label} value={when[condition] as string | null} />
            ) : (
              <ChipsField
                {...field}
                label={`${label} is`}
                names={names?.()}
                placeholder={example}
                value={when[condition] as string[]}
              />
            )}
            <button
              type="button"
              class="icon-button"
              aria-label={`Remove the condition ${label}`}
              onClick={() => remove(condition)}
            >
              <X />
            </button>
          </div>
        );
      })}
      <div class="row">
        <SelectField<ConditionName | "">
          bare
          name={name}
          label="Add a condition"
          value=""
          choices={[
            ["", "Add a condition…"],
            ...unused.map((condition): [ConditionName, string] => [condition, CONDITIONS[condition].label]),
          ]}
          onChange={(condition) =>
            condition && onChange({ ...when, [condition]: CONDITIONS[condition].isTime ? null : [] })
          }
        />
      </div>
    </>
  );
}
