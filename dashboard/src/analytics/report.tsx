// The figures for a selection of clicks: totals, the chart, the rankings and the latest clicks.

import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/preact-query";
import { TrendingDown, TrendingUp } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { answer, api, type Link, type Schemas } from "../api/client";
import { useLink } from "../api/lookups";
import type { Params } from "../route";
import { count, percent, ZONE } from "../ui/format";
import { Figure } from "../ui/layout";
import { Failed, Loading, Notice } from "../ui/states";
import { Chart } from "./chart";
import { Controls } from "./controls";
import { isCostly, type Selection, selectionOf } from "./dimensions";
import { LiveClicks } from "./live";
import { rangeOf, spansOf } from "./period";
import { Ranking, VariantShares } from "./ranking";

type Stats = Schemas["Stats"];

const TOP_VALUES = 100;

function useStats(selection: Selection, params: Params, which: "current" | "previous"): UseQueryResult<Stats> {
  const shape = {
    tz: ZONE,
    limit: which === "current" ? TOP_VALUES : 1,
    interval: rangeOf(params) === "12m" ? ("month" as const) : undefined,
  };
  return useQuery({
    queryKey: ["stats", which, selection, rangeOf(params), params.from, params.to],
    queryFn: ({ signal }) =>
      answer(
        api.GET("/v1/stats", { params: { query: { ...selection, ...spansOf(params)[which], ...shape } }, signal }),
      ),
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: !isCostly(selection),
  });
}

/** With `link`, the report is of that link alone. */
export function Report({ params, link }: { params: Params; link?: Link }): ComponentChildren {
  const selection = { ...selectionOf(params), ...(link && { link_id: link.id }) };
  const current = useStats(selection, params, "current");
  const previous = useStats(selection, params, "previous");
  const subject = useLink(selection.link_id).data;

  const stats = current.data;
  const before = previous.isPlaceholderData === current.isPlaceholderData ? previous.data : undefined;
  return (
    <>
      <Controls params={params} selection={selection} stats={stats} ofOneLink={Boolean(link)} />
      {subject?.track === false && <Notice tone="info">Counting is turned off for this link.</Notice>}
      {current.error ? (
        <div class="card">
          <Failed error={current.error} retry={current.refetch} />
        </div>
      ) : !stats ? (
        <div class="card">
          <Loading rows={7} />
        </div>
      ) : (
        <div class="stack" aria-busy={current.isPlaceholderData}>
          <section class="card" aria-label="Totals">
            <dl class="figures">
              <Figure label="Clicks" value={count(stats.clicks)}>
                <Trend now={stats.clicks} before={before?.clicks} />
              </Figure>
              <Figure label="Visitors" about="Each day's distinct visitors, added up" value={count(stats.visitors)}>
                <Trend now={stats.visitors} before={before?.visitors} />
              </Figure>
              <Figure label="Bots" value={count(stats.bot_clicks)}>
                <span class="note">Not in any other figure</span>
              </Figure>
            </dl>
            <Chart stats={stats} before={before} />
          </section>
          {subject && subject.variants.length > 0 && <VariantShares link={subject} stats={stats} />}
          <div class="halves">
            {!link && <Ranking title="Top links" dimensions={["link"]} stats={stats} />}
            <Ranking title="Sources" dimensions={["referrer", "utm_source", "qr"]} stats={stats} />
            <Ranking title="Places" dimensions={["country", "city"]} stats={stats} />
            <Ranking title="Technology" dimensions={["device", "os", "browser"]} stats={stats} />
            <LiveClicks key={JSON.stringify(params)} selection={selection} params={params} wide={!link} />
          </div>
        </div>
      )}
    </>
  );
}

function Trend({ now, before }: { now: number; before: number | undefined }): ComponentChildren {
  if (before === undefined) return <span class="note">&nbsp;</span>;
  if (before === 0 || now === before)
    return <span class="note">{before === 0 ? "None in" : "Same as"} the period before</span>;
  const Icon = now > before ? TrendingUp : TrendingDown;
  return (
    <span class="note trend">
      <span class={now > before ? "good" : "bad"}>
        <Icon />
        {now > before ? "+" : "−"}
        {percent(Math.abs(now - before), before)}
      </span>
      <span class="wide-only">from {count(before)}</span>
    </span>
  );
}
