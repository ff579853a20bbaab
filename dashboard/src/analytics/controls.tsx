// Chooses a report's period and tag, and shows the filters that were added by clicking on a bar.

import { useMutation } from "@tanstack/preact-query";
import { Download, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { answer, api, type Schemas } from "../api/client";
import { useMay } from "../api/session";
import { TagSelect } from "../links/filters";
import { go, hrefWith, type Params, replaceParams } from "../route";
import { download } from "../ui/download";
import { Segments } from "../ui/layout";
import { toastError } from "../ui/toast";
import { DIMENSIONS, filtersOf, paramOf, type Selection } from "./dimensions";
import { customDays, dayInput, type Range, rangeOf, RANGES, spansOf } from "./period";

export function Controls({
  params,
  selection,
  stats,
  ofOneLink,
}: {
  params: Params;
  selection: Selection;
  stats: Schemas["Stats"] | undefined;
  ofOneLink: boolean;
}): ComponentChildren {
  const range = rangeOf(params);
  const mayReadTags = useMay("links:read");
  const filters = filtersOf(params);
  const exportClicks = useMutation({
    async mutationFn() {
      const query = { ...selection, ...spansOf(params).current };
      download("clicks.csv", await answer(api.GET("/v1/clicks/export", { params: { query }, parseAs: "blob" })));
    },
    onError: toastError,
  });
  return (
    <>
      <div class="toolbar">
        <Segments
          label="Period"
          choices={Object.entries(RANGES) as [Range, string][]}
          value={range}
          onChange={(range) => go(hrefWith({ range, from: undefined, to: undefined }))}
        />
        {range === "custom" &&
          customDays(params).map((date, index) => (
            <input
              key={index}
              type="date"
              aria-label={index === 0 ? "First day" : "Last day"}
              defaultValue={dayInput(date)}
              onChange={({ currentTarget: input }) =>
                input.value && input.validity.valid && replaceParams({ [index === 0 ? "from" : "to"]: input.value })
              }
              min="2000-01-01"
            />
          ))}
        <span class="grow wide-only" />
        {!ofOneLink && mayReadTags && <TagSelect value={params.tag} />}
        <button class="button" disabled={exportClicks.isPending} onClick={() => exportClicks.mutate()}>
          <Download />
          Export
        </button>
      </div>
      {filters.length > 0 && (
        <div class="row">
          {filters.map(([dimension, value]) => {
            const { label, name } = DIMENSIONS[dimension];
            const text = name(stats?.top[dimension].find((share) => share.value === value) ?? { value });
            return (
              <a
                key={dimension}
                class="filter"
                href={hrefWith({ [paramOf(dimension)]: undefined })}
                aria-label={`Remove the filter ${label} ${text}`}
              >
                {label} <strong class="clip">{text}</strong>
                <X />
              </a>
            );
          })}
        </div>
      )}
    </>
  );
}
