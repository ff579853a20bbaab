// Downloads the tenant's links, in as many parts as the API gives them.

import { useMutation } from "@tanstack/preact-query";
import { Download } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { answer, api, type QueryOf } from "../api/client";
import { useMay } from "../api/session";
import { Filters, type LinkFilter } from "../links/filters";
import { download } from "../ui/download";
import { Card } from "../ui/layout";
import { Notice } from "../ui/states";

interface Part {
  query: QueryOf<"export_links">;
  number: number;
}

/** Naming a limit tells the API that a part will do. */
const LARGEST_PART = 250_000;
const TAIL_BYTES = 200;
/** How the last line of a part names the next one, in CSV and in NDJSON. */
const NEXT_CURSOR = /(?:cursor=|"next_cursor":")(\w+)"?\}?\s*$/;

export function Export({ filter }: { filter: LinkFilter }): ComponentChildren {
  const [next, setNext] = useState<Part>();
  const save = useMutation({
    async mutationFn({ query, number }: Part) {
      const file = await answer(api.GET("/v1/export", { params: { query: { ...query, limit: LARGEST_PART } }, parseAs: "blob" }));
      const cursor = NEXT_CURSOR.exec(await file.slice(-TAIL_BYTES).text())?.[1];
      download(`links${cursor || number > 1 ? `-part-${number}` : ""}.${query.format}`, file);
      setNext(cursor ? { query: { ...query, cursor }, number: number + 1 } : undefined);
    },
  });
  const button = (label: string, part: Part): ComponentChildren => (
    <button class="button" disabled={save.isPending} onClick={() => save.mutate(part)}>
      <Download />
      {label}
    </button>
  );
  return (
    <Card
      title="Export"
      text={`Every field of the links that match${useMay("admin") ? ", with their password hashes" : ""}. Either file can be imported again.`}
    >
      <Filters filter={filter} />
      <div class="row">
        {button("CSV for spreadsheets", { query: { ...filter, format: "csv" }, number: 1 })}
        {button("NDJSON for backups", { query: { ...filter, format: "ndjson" }, number: 1 })}
        <span class="soft" role="status">
          {save.isPending && "Exporting…"}
        </span>
      </div>
      {save.error && <Notice tone="bad">{save.error.message}</Notice>}
      {next && (
        <Notice tone="warn">
          <div class="row">
            <span class="grow">There are more links than one file holds.</span>
            {button(`Download part ${next.number}`, next)}
          </div>
        </Notice>
      )}
    </Card>
  );
}
