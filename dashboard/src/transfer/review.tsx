// Shows what a file would do, by a dry run that starts again whenever the mapping or an option changes.

import { keepPreviousData, useMutation, useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import { cache } from "../api/cache";
import { answer, api, type QueryOf, type Schemas } from "../api/client";
import { go, href } from "../route";
import { Form, SelectField } from "../ui/form";
import { counted } from "../ui/format";
import { Card, Table } from "../ui/layout";
import { Failed, Loading } from "../ui/states";
import { cancelImport, type Import, Outcome, useImport } from "./job";
import { COLUMN_FIELDS, LAYOUTS } from "./names";
import { ImportOptions, type Options } from "./options";

type Started = Schemas["StartedImport"];
type Target = Schemas["ImportField"] | "ignore";
/** The choices that were made here, by the column's number from 1. The API decides the rest. */
type Mapping = Record<number, Target>;

const TARGETS = [["ignore", "Ignore"], ...Object.entries(COLUMN_FIELDS)] as [Target, string][];
const SAMPLE_CELLS = 2;

function upload(file: File, query: QueryOf<"start_import">): Promise<Started> {
  const headers = { "Content-Type": "application/octet-stream" };
  return answer(api.POST("/v1/imports", { params: { query }, headers, body: file.name, bodySerializer: () => file }));
}

/** A tenant may have only a few imports running, dry or not. */
function abandon(id: string): void {
  if ((cache.getQueryData<Import>(["import", id])?.status ?? "running") === "running")
    cancelImport(id).catch(() => undefined);
}

export function Review({ file, onCancel }: { file: File; onCancel: () => void }): ComponentChildren {
  const [options, setOptions] = useState<Options>({});
  const [mapping, setMapping] = useState<Mapping>({});
  const query = {
    ...options,
    mapping:
      Object.entries(mapping)
        .map((pair) => pair.join(":"))
        .join() || undefined,
  };

  const started = useQuery({
    queryKey: ["dry-import", useId(), query],
    async queryFn({ signal }) {
      const job = await upload(file, { ...query, dry_run: true });
      if (signal.aborted) abandon(job.id);
      return job;
    },
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
    retry: false,
  });
  const id = started.isPlaceholderData ? undefined : started.data?.id;
  useEffect(() => () => void (id && abandon(id)), [id]);
  const followed = useImport(id);
  const job = followed.data ?? started.data;

  const start = useMutation({
    mutationFn: () => upload(file, query),
    onSuccess({ id }) {
      go(href(`transfer/${id}`));
      onCancel();
    },
  });
  const writes = id && job?.status === "done" ? job.created + job.updated : undefined;
  const map = (column: number, target: Target): void => {
    const others = Object.entries(mapping).filter(([, other]) => other !== target || other === "ignore");
    setMapping({ ...Object.fromEntries(others), [column]: target });
  };
  const changeOptions = (next: Options): void => {
    if (next.delimiter !== options.delimiter) setMapping({});
    setOptions(next);
  };

  return (
    <Form error={start.error ?? started.error} busy={start.isPending} onSubmit={() => writes && start.mutate()}>
      {!started.isError && (
        <div aria-busy={started.isPlaceholderData}>
          <Card
            flush
            title={file.name}
            text={
              job
                ? `This is a dry run, and nothing is imported yet. Read as: ${LAYOUTS[job.layout]}.`
                : "Reading the file…"
            }
          >
            {followed.error ? (
              <Failed error={followed.error} retry={followed.refetch} />
            ) : job ? (
              <Outcome job={job} />
            ) : (
              <Loading />
            )}
          </Card>
        </div>
      )}
      {started.data && <Columns started={started.data} mapping={mapping} onChange={map} />}
      <ImportOptions options={options} onChange={changeOptions} isUnread={started.isError} />
      <footer class="save-bar">
        <span class="soft grow" role="status">
          {start.isPending
            ? "Sending the file. You can cancel the import once it has started."
            : "Rows that fail do not hold back the rest."}
        </span>
        {/* A file that is on its way cannot be called back: the server may have all of it already. */}
        <button type="button" class="button" disabled={start.isPending} onClick={onCancel}>
          Cancel
        </button>
        {started.isError ? (
          <button
            type="button"
            class="button primary"
            onClick={() => {
              setMapping({});
              void started.refetch();
            }}
          >
            Try again
          </button>
        ) : (
          <button class="button primary" disabled={!writes || start.isPending}>
            {writes === undefined ? "Import" : `Import ${counted(writes, "link")}`}
          </button>
        )}
      </footer>
    </Form>
  );
}

function Columns({
  started: { columns, sample },
  mapping,
  onChange,
}: {
  started: Started;
  mapping: Mapping;
  onChange: (column: number, target: Target) => void;
}): ComponentChildren {
  const rows = columns.map(({ name, field }, index) => ({
    key: String(index),
    cells: [
      <strong>{name}</strong>,
      <div class="lines soft sample">
        {sample.slice(0, SAMPLE_CELLS).map((row) => (
          <span class="clip">{row[index]}</span>
        ))}
      </div>,
      <SelectField
        bare
        name={`column ${index}`}
        label={`Import ${name} as`}
        choices={TARGETS}
        value={mapping[index + 1] ?? field ?? "ignore"}
        onChange={(target) => onChange(index + 1, target)}
      />,
    ],
  }));
  return (
    <Card flush title="Columns" text="They were matched by name. Change any that is wrong.">
      <div class="mapping">
        <Table heads={["In the file", "First rows", "Imports as"]} rows={rows} />
      </div>
    </Card>
  );
}
