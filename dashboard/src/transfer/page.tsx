// The screen that takes a file of links in, lists past imports, and gives the links out.

import { useQuery } from "@tanstack/preact-query";
import { FileUp } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { answer, api, everyPage } from "../api/client";
import { useMay } from "../api/session";
import { filterOf } from "../links/filters";
import { href, type Route } from "../route";
import { capitalized, count, instant } from "../ui/format";
import { Card, PageHead, Table } from "../ui/layout";
import { Export } from "./export";
import { ImportScreen } from "./job";
import { LAYOUTS } from "./names";
import { Review } from "./review";

export function TransferPage({ path: [, id], params }: Route): ComponentChildren {
  const [mayImport, mayExport] = [useMay("links:write"), useMay("links:read")];
  const [file, setFile] = useState<File>();
  return (
    <>
      <PageHead title="Import & export" />
      {id ? (
        <ImportScreen id={id} />
      ) : file ? (
        <Review file={file} onCancel={() => setFile(undefined)} />
      ) : (
        <>
          {mayImport && <DropZone onFile={setFile} />}
          {mayExport && <Export filter={filterOf(params)} />}
          {mayImport && <PastImports />}
        </>
      )}
    </>
  );
}

/** The file input covers the zone, so the browser itself takes a drop, a click or a key. */
function DropZone({ onFile }: { onFile: (file: File | undefined) => void }): ComponentChildren {
  const [isOver, setIsOver] = useState(false);
  return (
    <Card
      title="Import"
      text="Slugs, tags, dates and click totals come along. You see a dry run before anything changes."
    >
      <div class={isOver ? "empty drop over" : "empty drop"}>
        <span class="tile">
          <FileUp />
        </span>
        <strong>Drop a file here, or choose one</strong>
        <p>
          A CSV, a list of URLs, or an export from Bitly, Dub, Shlink, Sink, Kutt, YOURLS or Cloudflare Bulk Redirects.
        </p>
        <input
          type="file"
          aria-label="File to import"
          onChange={(event) => onFile(event.currentTarget.files?.[0])}
          onDragEnter={() => setIsOver(true)}
          onDragLeave={() => setIsOver(false)}
          onDrop={() => setIsOver(false)}
        />
      </div>
    </Card>
  );
}

function PastImports(): ComponentChildren {
  const imports = useQuery({
    queryKey: ["imports"],
    queryFn: () => everyPage((query) => answer(api.GET("/v1/imports", { params: { query } }))),
  });
  const rows = (imports.data ?? [])
    .filter((job) => !job.dry_run)
    .map((job) => ({
      key: job.id,
      cells: [
        <a href={href(`transfer/${job.id}`)}>{instant(job.created_at)}</a>,
        LAYOUTS[job.layout],
        <span class={`status ${job.status}`}>{capitalized(job.status)}</span>,
        count(job.created + job.updated),
        count(job.failed),
      ],
    }));
  return (
    rows.length > 0 && (
      <Card flush title="Recent imports">
        <Table heads={["Started", "File", "Status", "Imported", "Failed"]} rows={rows} />
      </Card>
    )
  );
}
