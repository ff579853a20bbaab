// How far KV, which serves the redirects, is behind D1; and the means to catch it up.

import { useMutation, useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { cache } from "../api/cache";
import { answer, api, type Schemas } from "../api/client";
import { FormDialog } from "../ui/dialog";
import { ago, count, counted, instant } from "../ui/format";
import { Card, Figure } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { toast, toastError } from "../ui/toast";

function report({ projection, run }: Schemas["ProjectionProgress"]): void {
  cache.setQueryData(["projection"], projection);
  toast(`Compared ${counted(run.compared, "record")} and wrote ${count(run.written)}. ${count(run.failed)} failed.`, {
    failed: run.failed > 0,
  });
}

export function Health(): ComponentChildren {
  const projection = useQuery({
    queryKey: ["projection"],
    queryFn: () => answer(api.GET("/v1/admin/projection")),
    // Counting the backlog reads a row of D1 for each record in it.
    refetchOnWindowFocus: false,
  });
  const run = useMutation({
    mutationFn: () => answer(api.POST("/v1/admin/projection/run")),
    onSuccess: report,
    onError: toastError,
  });
  const [rebuilding, setRebuilding] = useState(false);
  const actions = (
    <div class="row">
      <button class="button" disabled={projection.isFetching} onClick={() => projection.refetch()}>
        Refresh
      </button>
      <button class="button" disabled={run.isPending} onClick={() => run.mutate()}>
        Run now
      </button>
      <button class="button" onClick={() => setRebuilding(true)}>
        Rebuild KV
      </button>
    </div>
  );
  return (
    <Card
      flush
      title="Projection"
      text="Redirects are served from KV, a copy of D1 that is checked and repaired each minute."
      actions={actions}
    >
      {projection.isRefetchError && (
        <div class="body">
          <Notice tone="bad">{projection.error.message}</Notice>
        </div>
      )}
      <Loaded query={projection}>{(state) => <State state={state} />}</Loaded>
      {rebuilding && (
        <FormDialog
          title="Rebuild KV?"
          verb="Rebuild"
          run={() => answer(api.POST("/v1/admin/projection/rebuild")).then(report)}
          onClose={() => setRebuilding(false)}
        >
          <p>
            Every record is compared, and whatever is missing or wrong is written again. Links keep working meanwhile.
          </p>
        </FormDialog>
      )}
    </Card>
  );
}

function State({ state }: { state: Schemas["Projection"] }): ComponentChildren {
  const { sweep, oldest_age_seconds: oldest, spare_writes_left: spare } = state;
  return (
    <>
      <dl class="figures">
        <Figure label="Unconfirmed" value={count(state.backlog)}>
          <span class="note">Not yet seen in KV</span>
        </Figure>
        <Figure label="Edits" value={count(state.edits)}>
          <span class="note">May still give an older answer</span>
        </Figure>
        <Figure label="Waiting" value={count(state.waiting)}>
          <span class="note">For a KV write</span>
        </Figure>
      </dl>
      <div class="body stack">
        {state.paused_until && (
          <Notice tone="warn">
            KV has reached its daily cap, and takes no writes until {instant(state.paused_until)}.
          </Notice>
        )}
        <dl class="facts spread">
          <dt>Oldest record</dt>
          <dd>{oldest === null ? "None is unconfirmed" : `Attended to ${counted(oldest, "second")} ago`}</dd>
          <dt>Sweep</dt>
          <dd>{sweep.running ? (sweep.rebuilding ? "Rebuilding" : "Under way") : "Idle"}</dd>
          <dt>Last whole pass</dt>
          <dd>{sweep.finished_at ? ago(sweep.finished_at) : "None yet"}</dd>
          {spare !== null && (
            <>
              <dt>Spare KV writes</dt>
              <dd>{count(spare)} left today</dd>
            </>
          )}
        </dl>
      </div>
    </>
  );
}
