// The table of links. Only pages near the viewport have rows, so its length does not slow it.

import { CornerDownRight, MousePointerClick } from "lucide-preact";
import type { ComponentChildren, RefObject } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Link } from "../api/client";
import { useMay } from "../api/session";
import { href, hrefWith } from "../route";
import { CopyButton } from "../ui/copy";
import { ago, count, instant, withoutScheme } from "../ui/format";
import { type Act, useAct } from "./actions";
import { BulkBar } from "./bulk";
import { Features, Monogram, ShortName, Status, Tag } from "./marks";
import { LinkMenu } from "./menu";

const NEAR = "1500px";
const TAGS_SHOWN = 2;

/** Rows differ in height, since a slug wraps and is never cut off. So each page's is measured. */
const heights = new WeakMap<Link[], number>();

/** Undefined until the browser has looked. */
export function useIsNear(element: RefObject<Element | null>): boolean | undefined {
  const [isNear, setIsNear] = useState<boolean>();
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setIsNear(Boolean(entries.at(-1)?.isIntersecting)), {
      rootMargin: NEAR,
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return isNear;
}

interface Picking {
  picked: ReadonlySet<string>;
  /** Absent for a key that cannot change links. */
  pick: ((link: Link, throughLast: boolean) => void) | undefined;
  act: Act;
}

export function LinkTable({ pages }: { pages: Link[][] }): ComponentChildren {
  const [picked, setPicked] = useState<ReadonlySet<string>>(new Set());
  const last = useRef<string>(undefined);
  const { act, busy } = useAct();
  const mayWrite = useMay("links:write");

  const pick = (link: Link, throughLast: boolean): void => {
    const ids = pages.flat().map(({ id }) => id);
    const ends = [ids.indexOf(link.id), throughLast ? ids.indexOf(last.current ?? link.id) : -1].filter(
      (index) => index >= 0,
    );
    const next = new Set(picked);
    for (const id of ids.slice(Math.min(...ends), Math.max(...ends) + 1))
      next[picked.has(link.id) ? "delete" : "add"](id);
    last.current = link.id;
    setPicked(next);
  };
  const chosen = picked.size > 0 ? pages.flat().filter(({ id }) => picked.has(id)) : [];
  const all = chosen.length === pages.reduce((sum, page) => sum + page.length, 0);
  const pickAll = (): void => setPicked(new Set(all ? [] : pages.flat().map(({ id }) => id)));

  return (
    <>
      {/* It comes first, because the Tab key would never reach the end of a list that keeps loading. */}
      {chosen.length > 0 && <BulkBar links={chosen} act={act} busy={busy} onDone={() => setPicked(new Set())} />}
      <table class="links">
        <thead>
          <tr>
            <th class="pick">
              {mayWrite ? (
                <input
                  type="checkbox"
                  aria-label="Select every link that is loaded"
                  checked={all}
                  indeterminate={!all && chosen.length > 0}
                  onClick={pickAll}
                />
              ) : (
                <span class="unseen">Site</span>
              )}
            </th>
            <th>Link</th>
            <th class="tags">Tags</th>
            <th class="state">Status</th>
            <th class="clicks">Clicks</th>
            <th class="created">Created</th>
            <th class="actions">
              <span class="unseen">Actions</span>
            </th>
          </tr>
        </thead>
        {pages.map((links, index) => (
          <Rows key={index} links={links} picked={picked} pick={mayWrite ? pick : undefined} act={act} />
        ))}
      </table>
    </>
  );
}

function Rows({ links, ...picking }: Picking & { links: Link[] }): ComponentChildren {
  const body = useRef<HTMLTableSectionElement>(null);
  const measured = useRef<number>(undefined);
  const height = (measured.current = heights.get(links) ?? measured.current);
  const hasRows = (useIsNear(body) ?? height === undefined) || body.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (hasRows && body.current) heights.set(links, body.current.offsetHeight);
  }, [links, hasRows]);
  // A page that arrives does not draw its neighbours again.
  const rows = useMemo(
    () => hasRows && links.map((link) => <Row key={link.id} link={link} {...picking} />),
    [links, hasRows, picking.picked],
  );
  return <tbody ref={body}>{rows || <tr class="spacer" aria-hidden style={{ height: `${height}px` }} />}</tbody>;
}

function Row({ link, picked, pick, act }: Picking & { link: Link }): ComponentChildren {
  const page = `links/${link.id}`;
  const clicks = (
    <>
      <MousePointerClick />
      {link.clicks === null ? "–" : count(link.clicks)}
    </>
  );
  const moreTags = link.tags.slice(TAGS_SHOWN);
  return (
    <tr class={`is-${link.status}${picked.has(link.id) ? " picked" : ""}`}>
      <td class="pick">
        {pick && (
          <input
            type="checkbox"
            aria-label={`Select ${link.slug}`}
            checked={picked.has(link.id)}
            onClick={(event) => pick(link, event.shiftKey)}
          />
        )}
      </td>
      <td class="name">
        <div class="identity">
          <Monogram url={link.url} />
          <div class="lines">
            <div class="headline">
              <a class="short-name" href={href(page)}>
                <ShortName url={link.short_url} />
              </a>
              <Features link={link} />
            </div>
            <div class="destination soft" title={link.url}>
              <CornerDownRight />
              <span class="clip">
                {link.title && (
                  <>
                    <bdi class="title">{link.title}</bdi> ·{" "}
                  </>
                )}
                {withoutScheme(link.url)}
              </span>
            </div>
          </div>
        </div>
      </td>
      <td class="tags">
        <div>
          {link.tags.slice(0, TAGS_SHOWN).map((tag) => (
            <Tag key={tag} name={tag} href={hrefWith({ tag })} />
          ))}
          {moreTags.length > 0 && (
            <span class="note" title={moreTags.join(", ")}>
              +{moreTags.length}
            </span>
          )}
        </div>
      </td>
      <td class="state">
        <Status link={link} />
      </td>
      <td class="clicks">
        {useMay("stats:read") ? (
          <a href={href(`${page}/analytics`)} title="See its analytics">
            {clicks}
          </a>
        ) : (
          <span>{clicks}</span>
        )}
      </td>
      <td class="created soft" title={instant(link.created_at)}>
        {ago(link.created_at)}
      </td>
      <td class="actions">
        <CopyButton text={link.short_url} label={`Copy ${link.slug}`} />
        <LinkMenu link={link} act={act} />
      </td>
    </tr>
  );
}
