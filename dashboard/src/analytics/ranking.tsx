// Ranked bars for a few dimensions, and a split's variants side by side. A click adds a filter.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Link, Schemas } from "../api/client";
import { hrefWith } from "../route";
import { count, percent, withoutScheme } from "../ui/format";
import { Card, Segments } from "../ui/layout";
import { variantName, variantNumber } from "../ui/names";
import { type Dimension, DIMENSIONS, paramOf } from "./dimensions";

const FIRST_BARS = 7;

export function Ranking({
  title,
  dimensions,
  stats,
}: {
  title: string;
  dimensions: [Dimension, ...Dimension[]];
  stats: Schemas["Stats"];
}): ComponentChildren {
  const [dimension, setDimension] = useState(dimensions[0]);
  const [showsAll, setShowsAll] = useState(false);
  const shares = stats.top[dimension];
  const most = shares[0]?.clicks ?? 1;
  const choices = dimensions.map((choice): [Dimension, string] => [choice, DIMENSIONS[choice].label]);
  return (
    <Card
      flush
      title={title}
      actions={
        dimensions.length > 1 && (
          <Segments label={`Rank ${title} by`} choices={choices} value={dimension} onChange={setDimension} />
        )
      }
    >
      {shares.length === 0 && <p class="nothing">No clicks in this period</p>}
      <ol class="bars">
        {shares.slice(0, showsAll ? undefined : FIRST_BARS).map((share) => (
          <li key={share.value}>
            <a href={hrefWith({ [paramOf(dimension)]: share.value })} title="Show only these clicks">
              <span class="bar" style={{ "--share": `${(100 * share.clicks) / most}%` }}>
                {DIMENSIONS[dimension].name(share)}
              </span>
              <strong>{count(share.clicks)}</strong>
              <span class="note">{percent(share.clicks, stats.clicks)}</span>
            </a>
          </li>
        ))}
      </ol>
      {shares.length > FIRST_BARS && (
        <button class="more" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `Show ${shares.length - FIRST_BARS} more`}
        </button>
      )}
    </Card>
  );
}

export function VariantShares({
  link,
  stats,
}: {
  link: Link;
  stats: Schemas["Stats"];
}): ComponentChildren {
  const numbers = link.variants.map((_, index) => String(variantNumber(link, index)));
  const split = stats.top.variant.filter(({ value }) => numbers.includes(value));
  const clicks = split.reduce((sum, share) => sum + share.clicks, 0);
  const weights = link.variants.reduce((sum, { weight }) => sum + weight, 0);
  return (
    <Card title="A/B split">
      <div class="variants">
        {link.variants.map(({ url, weight }, index) => {
          const number = variantNumber(link, index);
          const own = split.find(({ value }) => value === String(number))?.clicks ?? 0;
          return (
            <a key={index} class="lines" href={hrefWith({ variant: String(number) })}>
              <strong>{variantName(number)}</strong>
              <span class="soft clip">{withoutScheme(url)}</span>
              <span class="large">{count(own)}</span>
              <progress max={clicks || 1} value={own} aria-hidden />
              <span class="note">
                {percent(own, clicks)} of clicks, set to {percent(weight, weights)}
              </span>
            </a>
          );
        })}
      </div>
    </Card>
  );
}
