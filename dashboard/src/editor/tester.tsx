// Asks the API where a described visitor would go, and shows why.

import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { CircleCheck, CircleDashed, CircleX } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { answer, api, type Link, type Schemas } from "../api/client";
import { Form, SelectField, TextField, TimeField } from "../ui/form";
import { withoutScheme } from "../ui/format";
import { Card } from "../ui/layout";
import { CONTINENTS, countries, DEVICES, SYSTEMS, variantName, variantNumber } from "../ui/names";
import { useSettled } from "../ui/settled";
import { type ConditionName, CONDITIONS, describe } from "./conditions";

type Visit = Partial<Record<keyof Schemas["DescribedVisit"], string>>;
type DryRun = Schemas["DryRun"];

const REASONS: Record<DryRun["reason"], (run: DryRun, link: Link) => string> = {
  rule: ({ rule }) => `Rule ${(rule ?? 0) + 1} decides.`,
  variant: ({ variant }, link) =>
    `The split decides: this visitor gets ${variantName(variantNumber(link, variant ?? 0))}.`,
  url: ({ unmet }) =>
    unmet.length > 0 ? "No rule matches, so they go to the destination." : "They go to the destination.",
  not_started: () => "The link has not started yet.",
  expired: () => "The link has expired.",
  used_up: () => "The link has reached its click limit.",
  gone: () => "The link is disabled, deleted or taken down.",
};

export function Tester({ link }: { link: Link }): ComponentChildren {
  const [visit, setVisit] = useState<Visit>({});
  const described = useSettled(JSON.stringify(visit));
  const run = useQuery({
    queryKey: ["dry-run", link.id, link.version, described],
    queryFn: () =>
      answer(
        api.POST("/v1/links/{id}/dry-run", {
          params: { path: { id: link.id } },
          body: JSON.parse(described) as Schemas["DescribedVisit"],
        }),
      ),
    placeholderData: keepPreviousData,
  });

  const bound = (
    name: keyof Visit,
  ): { name: string; value: string; onChange: (value: string | null | undefined) => void } => ({
    name,
    value: visit[name] ?? "",
    onChange: (value) => setVisit({ ...visit, [name]: value || undefined }),
  });
  const choices = (names: Record<string, string>): [string, string][] => [["", "Unknown"], ...Object.entries(names)];
  return (
    <div class="halves tester">
      <Card title="Describe a visitor" text="This tests the saved link, and counts no click.">
        <Form error={run.error} onSubmit={run.refetch}>
          <div class="columns">
            <SelectField label="Country" choices={choices(countries())} {...bound("country")} />
            <SelectField label="Continent" choices={choices(CONTINENTS)} {...bound("continent")} />
            <SelectField label="Device" choices={choices(DEVICES)} {...bound("device")} />
            <SelectField label="System" choices={choices(SYSTEMS)} {...bound("os")} />
            {(["region", "language", "referrer", "query"] as const).map((name) => (
              <TextField
                key={name}
                label={CONDITIONS[name].label}
                placeholder={CONDITIONS[name].example}
                {...bound(name)}
              />
            ))}
            {link.forward_path && <TextField label="Path after the slug" {...bound("path")} />}
            {link.variants.length > 0 && (
              <TextField label="IP address" placeholder="203.0.113.7" hint="It picks the variant." {...bound("ip")} />
            )}
            <TimeField label="Time" hint="Now, if left empty." {...bound("at")} />
          </div>
        </Form>
      </Card>
      <Card title="Where they go">
        <div class="stack" aria-live="polite" aria-busy={run.isPlaceholderData}>
          {run.data && <Outcome link={link} run={run.data} />}
        </div>
      </Card>
    </div>
  );
}

function Outcome({ link, run }: { link: Link; run: DryRun }): ComponentChildren {
  return (
    <>
      <code class="block outcome">{run.url ?? "Nowhere: they see a page that says so."}</code>
      <p>
        {REASONS[run.reason](run, link)} {run.needs_password && "They are asked for the password first."}
      </p>
      <ol class="verdicts">
        {link.rules.map((rule, index) => {
          const unmet = run.unmet[index] as ConditionName | null | undefined;
          const decides = run.rule === index;
          return (
            <li key={index}>
              {decides ? <CircleCheck class="good" /> : unmet ? <CircleX /> : <CircleDashed />}
              <div class="lines">
                <span>
                  <strong>Rule {index + 1}</strong> {describe(rule.when)}
                </span>
                <span class="soft clip">{withoutScheme(rule.url)}</span>
              </div>
              <span class={decides ? "note good" : "note"}>
                {decides ? "Matches" : unmet ? `${CONDITIONS[unmet].label} does not match` : "Not used"}
              </span>
            </li>
          );
        })}
      </ol>
    </>
  );
}
