// What stands in for content that is loading, has failed or does not exist.

import type { UseQueryResult } from "@tanstack/preact-query";
import { CircleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

export function Empty({
  icon: Icon,
  title,
  text,
  children,
}: {
  icon: LucideIcon;
  title: string;
  text: string;
  children?: ComponentChildren;
}): ComponentChildren {
  return (
    <div class="empty">
      <span class="tile">
        <Icon />
      </span>
      <strong>{title}</strong>
      <p>{text}</p>
      {children && <div class="row">{children}</div>}
    </div>
  );
}

export function Failed({
  error,
  retry,
  children,
}: {
  error: Error;
  retry: () => unknown;
  children?: ComponentChildren;
}): ComponentChildren {
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title="This could not be loaded" text={error.message}>
        <button type="button" class="button" onClick={() => retry()}>
          Try again
        </button>
        {children}
      </Empty>
    </div>
  );
}

export function Loading({ rows = 4 }: { rows?: number }): ComponentChildren {
  return (
    <div class="skeleton" role="progressbar" aria-label="Loading">
      {Array.from({ length: rows }, () => (
        <span />
      ))}
    </div>
  );
}

export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ComponentChildren;
}): ComponentChildren {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failed error={query.error} retry={query.refetch} /> : <Loading />;
}

export function Notice({
  tone,
  children,
}: {
  tone: "info" | "warn" | "bad";
  children: ComponentChildren;
}): ComponentChildren {
  return (
    <div class={`notice ${tone}`} role={tone === "info" ? undefined : "alert"}>
      <CircleAlert />
      <div>{children}</div>
    </div>
  );
}
