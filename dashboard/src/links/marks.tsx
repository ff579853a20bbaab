// The small marks by which a link is recognised: its name, status, tags and features.

import { CalendarClock, Gauge, Lock, type LucideIcon, Signpost, Split } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Link } from "../api/client";
import { counted, instant, shortParts } from "../ui/format";
import { STATUSES } from "../ui/names";

/** The same colour for the same text, with nothing stored. */
function hueOf(text: string): Record<string, number> {
  const hash = [...text].reduce((sum, letter) => Math.imul(sum ^ (letter.codePointAt(0) ?? 0), 0x9e3779b1) >>> 0, 0);
  return { "--hue": Math.round((360 * hash) / 2 ** 32) };
}

export function ShortName({ url }: { url: string }): ComponentChildren {
  const [host, slug] = shortParts(url);
  return (
    <>
      <span class="host">{host}/</span>
      <wbr />
      {slug}
    </>
  );
}

/** Stands in for the destination's icon, which would take a request to another site. */
export function Monogram({ url }: { url: string }): ComponentChildren {
  const site = /^https?:\/\/(?:www\.)?([^/]+)/.exec(url)?.[1] ?? url;
  return (
    <span class="monogram" style={hueOf(site)} aria-hidden>
      {site[0]}
    </span>
  );
}

export function Status({ link }: { link: Link }): ComponentChildren {
  if (link.status === "active" && link.max_clicks !== null && (link.used_clicks ?? 0) >= link.max_clicks)
    return <span class="status used-up">Used up</span>;
  return <span class={`status ${link.status}`}>{STATUSES[link.status]}</span>;
}

export function Tag({ name, href }: { name: string; href: string }): ComponentChildren {
  return (
    <a class="tag" style={hueOf(name)} href={href} title={name}>
      {name}
    </a>
  );
}

export function Features({ link }: { link: Link }): ComponentChildren {
  const features: [LucideIcon, string | false | null][] = [
    [Lock, link.has_password && "Needs a password"],
    [Signpost, link.rules.length > 0 && counted(link.rules.length, "rule")],
    [Split, link.variants.length > 0 && `Split between ${counted(link.variants.length, "variant")}`],
    [Gauge, link.max_clicks !== null && `Closes after ${counted(link.max_clicks, "click")}`],
    [CalendarClock, link.expires_at && `Expiry: ${instant(link.expires_at)}`],
  ];
  return features.map(
    ([Icon, text]) =>
      text && (
        <span key={text} class="feature" role="img" aria-label={text} title={text}>
          <Icon />
        </span>
      ),
  );
}
