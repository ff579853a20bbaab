// Who changed what in a link, with a way back to any version.

import { useInfiniteQuery, useMutation } from "@tanstack/preact-query";
import { RotateCcw } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { linksChanged, reread } from "../api/cache";
import { answer, api, asSeen, type Link, type Schemas } from "../api/client";
import { useMay } from "../api/session";
import { isEditable } from "../links/actions";
import { ago, instant } from "../ui/format";
import { Failed, Loading } from "../ui/states";
import { toast, toastError } from "../ui/toast";
import { describe } from "./conditions";
import { FIELD_NAMES } from "./draft";

const ACTIONS: Record<Schemas["LinkAction"], string> = {
  create: "Created",
  update: "Edited",
  delete: "Deleted",
  restore: "Restored",
  revert: "Reverted",
  take_down: "Taken down",
  reinstate: "Reinstated",
  retag: "Retagged",
};

function text(field: string, value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "boolean") return value ? "on" : "off";
  if (field === "rules")
    return (value as Schemas["Rule"][]).map(({ when, url }) => `${describe(when)} → ${url}`).join("\n");
  if (field === "variants")
    return (value as Schemas["Variant"][]).map(({ url, weight }) => `${url} (weight ${weight})`).join("\n");
  if (typeof value === "object")
    return Object.values(value)
      .filter(Boolean)
      .join(Array.isArray(value) ? ", " : "\n");
  return field.endsWith("_at") ? instant(String(value)) : String(value);
}

export function ChangeList({ changes }: { changes: Schemas["FieldChange"][] }): ComponentChildren {
  return (
    <dl class="changes">
      {changes.map(({ field, from, to }) => {
        const [before, after] = [text(field, from), text(field, to)];
        return (
          <div key={field}>
            <dt>{FIELD_NAMES[field] ?? field}</dt>
            <dd>
              {before && <del>{before}</del>}
              {after && <ins>{after}</ins>}
              {!before && !after && "changed"}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

export function History({ link }: { link: Link }): ComponentChildren {
  const history = useInfiniteQuery({
    queryKey: ["history", link.id, link.version],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/v1/links/{id}/history", { params: { path: { id: link.id }, query: { cursor } } })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
  });
  const revert = useMutation({
    mutationFn: (version: number) =>
      answer(api.POST("/v1/links/{id}/revert", { params: asSeen(link), body: { version } })),
    onSuccess(reverted, version) {
      linksChanged([reverted]);
      toast(`Went back to version ${version}.${reverted.has_password ? " The password has not changed." : ""}`);
    },
    onError(error) {
      reread("link", "history");
      toastError(error);
    },
  });
  const mayRevert = useMay("links:write") && isEditable(link);

  if (!history.data)
    return (
      <div class="card">{history.error ? <Failed error={history.error} retry={history.refetch} /> : <Loading />}</div>
    );
  return (
    <div class="card body">
      <ol class="timeline">
        {history.data.pages
          .flatMap((page) => page.data)
          .map(({ version, action, actor, at, changes }, index) => (
            <li key={version}>
              <div class="row">
                <div class="lines grow">
                  <span>
                    <strong>{ACTIONS[action]}</strong> by {actor.name}
                  </span>
                  <span class="note">
                    <time dateTime={at} title={instant(at)}>
                      {ago(at)}
                    </time>{" "}
                    · version {version}
                  </span>
                </div>
                {index === 0 ? (
                  <span class="chip">Current</span>
                ) : (
                  mayRevert &&
                  action !== "delete" &&
                  action !== "take_down" && (
                    <button
                      class="button small"
                      aria-label={`Revert to version ${version}`}
                      disabled={revert.isPending}
                      onClick={() => revert.mutate(version)}
                    >
                      <RotateCcw />
                      Revert
                    </button>
                  )
                )}
              </div>
              <ChangeList changes={changes} />
            </li>
          ))}
      </ol>
      {history.hasNextPage && (
        <button class="button" onClick={() => history.fetchNextPage()}>
          Show earlier versions
        </button>
      )}
    </div>
  );
}
