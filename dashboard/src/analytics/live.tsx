// The latest clicks, read again every few seconds. A new one brings the figures up to date.

import { useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { cache } from "../api/cache";
import { answer, api } from "../api/client";
import { ShortName } from "../links/marks";
import type { Params } from "../route";
import { ago, instant } from "../ui/format";
import { Card } from "../ui/layout";
import { countryName, flag } from "../ui/names";
import { Loaded } from "../ui/states";
import { DIMENSIONS, isCostly, type Selection } from "./dimensions";
import { spansOf } from "./period";

const CLICKS_SHOWN = 7;
/** A screen that is left open slows down, or it would spend a fifth of the Free plan's daily requests. */
const POLL_MILLIS = { eager: 4000, idle: 30_000 };
const EAGER_MILLIS = 120_000;
/** The period before moves on with the clock alone. */
const PREVIOUS_FRESH_MILLIS = 60_000;

function refreshFigures(): void {
  void cache.invalidateQueries(
    {
      queryKey: ["stats"],
      predicate: ({ queryKey, state }) =>
        queryKey[1] === "current" || Date.now() - state.dataUpdatedAt > PREVIOUS_FRESH_MILLIS,
    },
    { cancelRefetch: false },
  );
}

export function LiveClicks({
  selection,
  params,
  wide,
}: {
  selection: Selection;
  params: Params;
  wide: boolean;
}): ComponentChildren {
  const { to } = spansOf(params).current;
  const isLive = !isCostly(selection) && (to === undefined || Date.parse(to) > Date.now());
  const opened = useRef(Date.now());
  const latest = useQuery({
    queryKey: ["clicks", selection, params.range, params.from, params.to],
    queryFn({ signal }) {
      const query = { ...selection, ...spansOf(params).current, limit: CLICKS_SHOWN };
      return answer(api.GET("/v1/clicks", { params: { query }, signal }));
    },
    refetchInterval: () =>
      isLive && (Date.now() - opened.current < EAGER_MILLIS ? POLL_MILLIS.eager : POLL_MILLIS.idle),
    refetchOnWindowFocus: isLive,
    // Each reading draws the list anew, so that "2m ago" moves on.
    notifyOnChangeProps: "all",
  });

  const newest = latest.data && (latest.data.data[0]?.time ?? "");
  const seen = useRef(newest);
  useEffect(() => {
    if (isLive && seen.current !== undefined && seen.current !== newest) refreshFigures();
    seen.current = newest;
  }, [newest]);

  const refresh = (): void => {
    void latest.refetch();
    refreshFigures();
  };
  const actions = isLive ? (
    !latest.isError && <span class="status active">Live</span>
  ) : (
    <button class="button small" disabled={latest.isFetching} onClick={refresh}>
      Refresh
    </button>
  );
  return (
    <div class={wide ? "whole" : "half"}>
      <Card flush title="Latest clicks" actions={actions}>
        <Loaded query={latest}>
          {({ data: clicks }) =>
            clicks.length === 0 ? (
              <p class="nothing">
                {isLive ? "Waiting for the first click of this period" : "No clicks in this period"}
              </p>
            ) : (
              <ol class="feed">
                {clicks.map((click, index) => (
                  <li key={index}>
                    {wide && (
                      <span class="short-name">
                        {click.short_url ? <ShortName url={click.short_url} /> : click.link_id}
                      </span>
                    )}
                    <span class="clip">
                      {flag(click.country)} {click.city || countryName(click.country) || "Unknown place"}
                    </span>
                    {wide && (
                      <span class="soft clip wide-only">
                        {DIMENSIONS.browser.name({ value: click.browser })} on {DIMENSIONS.os.name({ value: click.os })}
                      </span>
                    )}
                    <span class="soft clip wide-only">
                      {click.qr ? "QR scan" : DIMENSIONS.referrer.name({ value: click.referrer })}
                    </span>
                    <time class="soft" dateTime={click.time} title={instant(click.time)}>
                      {ago(click.time)}
                    </time>
                  </li>
                ))}
              </ol>
            )
          }
        </Loaded>
      </Card>
    </div>
  );
}
