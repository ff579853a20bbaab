// The latest clicks, read again every few seconds. A new one brings the figures up to date.

import { useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { cache } from "../api/cache";
import { answer, api } from "../api/client";
import { ShortName } from "../links/marks";
import { ago, instant } from "../ui/format";
import { Card } from "../ui/layout";
import { countryName, flag } from "../ui/names";
import { Loaded } from "../ui/states";
import { DIMENSIONS, type Selection } from "./dimensions";

const CLICKS_SHOWN = 7;
/** A screen that is left open slows down, or it would spend a fifth of the Free plan's daily requests. */
const POLL_MILLIS = { eager: 4000, idle: 30_000 };
const EAGER_MILLIS = 120_000;

export function LiveClicks({ selection, wide }: { selection: Selection; wide: boolean }): ComponentChildren {
  const opened = useRef(Date.now());
  const latest = useQuery({
    queryKey: ["clicks", selection],
    queryFn: ({ signal }) =>
      answer(api.GET("/v1/clicks", { params: { query: { ...selection, limit: CLICKS_SHOWN } }, signal })),
    refetchInterval: () => (Date.now() - opened.current < EAGER_MILLIS ? POLL_MILLIS.eager : POLL_MILLIS.idle),
    // Each reading draws the list anew, so that "2m ago" moves on.
    notifyOnChangeProps: "all",
  });

  const newest = latest.data && (latest.data.data[0]?.time ?? "");
  const seen = useRef(newest);
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== newest)
      void cache.invalidateQueries({ queryKey: ["stats", "current"] }, { cancelRefetch: false });
    seen.current = newest;
  }, [newest]);

  return (
    <div class={wide ? "whole" : "half"}>
      <Card flush title="Latest clicks" actions={!latest.isError && <span class="status active">Live</span>}>
        <Loaded query={latest}>
          {({ data: clicks }) =>
            clicks.length === 0 ? (
              <p class="nothing">Waiting for the first click</p>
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
