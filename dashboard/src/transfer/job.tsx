// Follows an import or its dry run: progress, counts, notes and failed rows.

import { useMutation, useQuery, type UseQueryResult } from "@tanstack/preact-query";
import { Download } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { cache, linksAdded, reread } from "../api/cache";
import { answer, api, type Schemas } from "../api/client";
import { href } from "../route";
import { download } from "../ui/download";
import { capitalized, count, counted, instant } from "../ui/format";
import { Card, Figure } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { toastError } from "../ui/toast";
import { LAYOUTS } from "./names";

export type Import = Schemas["Import"];

const POLL_MILLIS = { moving: 700, slow: 5000, still: 60_000 };
/** How long a job must have stayed the same to count as each. */
const UNCHANGED_MILLIS = { slow: 10_000, still: 120_000 };

/** When each job's `updated_at` was first seen. It is timed here, since this clock and the server's may differ. */
const moved = new Map<string, { updated: string; seen: number }>();

function pollMillis({ id, updated_at: updated, paused_until: paused }: Import): number {
  const last = moved.get(id);
  const seen = last?.updated === updated ? last.seen : Date.now();
  moved.set(id, { updated, seen });
  if (paused || Date.now() - seen > UNCHANGED_MILLIS.still) return POLL_MILLIS.still;
  return Date.now() - seen > UNCHANGED_MILLIS.slow ? POLL_MILLIS.slow : POLL_MILLIS.moving;
}

export function useImport(id: string | undefined): UseQueryResult<Import> {
  return useQuery({
    queryKey: ["import", id],
    queryFn: () => answer(api.GET("/v1/imports/{id}", { params: { path: { id: id ?? "" } } })),
    enabled: id !== undefined,
    refetchInterval: ({ state: { data } }) => data?.status === "running" && pollMillis(data),
  });
}

export async function cancelImport(id: string): Promise<void> {
  cache.setQueryData(["import", id], await answer(api.POST("/v1/imports/{id}/cancel", { params: { path: { id } } })));
}

export function ImportScreen({ id }: { id: string }): ComponentChildren {
  const job = useImport(id);
  const cancel = useMutation({ mutationFn: cancelImport, onError: toastError });
  useEffect(() => {
    linksAdded();
    reread("imports");
  }, [job.data?.status]);
  return (
    <Loaded query={job}>
      {(data) => (
        <Card
          flush
          title={
            { running: "Importing", done: "Import finished", failed: "Import failed", cancelled: "Import cancelled" }[
              data.status
            ]
          }
          text={
            data.status === "running"
              ? "It goes on if you leave this page."
              : `${LAYOUTS[data.layout]}, started ${instant(data.created_at)}`
          }
          actions={
            data.status === "running" ? (
              <button class="button" onClick={() => cancel.mutate(id)}>
                Cancel the rest
              </button>
            ) : (
              <div class="row">
                <a class="button" href={href("transfer")}>
                  Import another
                </a>
                <a class="button primary" href={href("links")}>
                  See the links
                </a>
              </div>
            )
          }
        >
          <Outcome job={data} />
        </Card>
      )}
    </Loaded>
  );
}

export function Outcome({ job }: { job: Import }): ComponentChildren {
  const handled = job.created + job.updated + job.unchanged + job.failed;
  const saveFailed = useMutation({
    mutationFn: async () =>
      download(
        "failed-rows.csv",
        await answer(api.GET("/v1/imports/{id}/failed-rows", { params: { path: { id: job.id } }, parseAs: "blob" })),
      ),
    onError: toastError,
  });
  return (
    <>
      <dl class="figures tally">
        <Figure label={job.dry_run ? "To create" : "Created"} value={count(job.created)} />
        <Figure label={job.dry_run ? "To update" : "Updated"} value={count(job.updated)} />
        <Figure label="Unchanged" value={count(job.unchanged)} />
        <Figure label={job.dry_run ? "Will fail" : "Failed"} value={count(job.failed)} />
      </dl>
      <div class="body stack">
        <div class="stack progress">
          <progress aria-label="Rows handled" max={job.total || 1} value={handled} />
          <span class="note" role="status">
            {count(handled)} of {counted(job.total, "row")} {job.dry_run ? "checked" : "handled"}
          </span>
        </div>
        {job.error && <Notice tone="bad">{job.error}</Notice>}
        {job.paused_until && (
          <Notice tone="warn">
            Today's allowance is spent. The import goes on by itself at {instant(job.paused_until)}.
          </Notice>
        )}
        {job.notes.map(({ detail, rows, lines }) => (
          <Notice key={detail} tone="info">
            {capitalized(detail)}{" "}
            {rows > 0 && (
              <span class="soft">
                {counted(rows, "row")}: line {lines.join(", ")}
                {rows > lines.length && "…"}
              </span>
            )}
          </Notice>
        ))}
        {job.failed > 0 && (
          <>
            <div class="row">
              <strong class="grow">
                {job.failed > job.problems.length
                  ? `The first ${job.problems.length} rows that fail`
                  : "Rows that fail"}
              </strong>
              {job.status !== "running" && (
                <button type="button" class="button small" onClick={() => saveFailed.mutate()}>
                  <Download />
                  Download failed rows
                </button>
              )}
            </div>
            <ol class="problems" tabIndex={0} aria-label="Rows that fail">
              {job.problems.map(({ line, detail }, index) => (
                <li key={index}>
                  <span class="soft">Line {line}</span>
                  <span>{detail}</span>
                </li>
              ))}
            </ol>
          </>
        )}
      </div>
    </>
  );
}
