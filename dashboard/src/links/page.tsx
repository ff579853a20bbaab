// The links screen: the box that shortens, and the list, read page by page as it is scrolled.

import { keepPreviousData, useInfiniteQuery } from "@tanstack/preact-query";
import { Download, Link2, Plus, SearchX } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Link, Page } from "../api/client";
import { useMay, useSession } from "../api/session";
import { href, type Route } from "../route";
import { count } from "../ui/format";
import { PageHead } from "../ui/layout";
import { Empty, Failed, Loading } from "../ui/states";
import { filterOf, Filters, type LinkFilter } from "./filters";
import { PAGE_LINKS, readLinks } from "./search";
import { Shorten } from "./shorten";
import { LinkTable, useIsNear } from "./table";

/** A page that is not full has examined thousands of links, which D1 bills. After this many in a row, the list asks. */
const SPARSE_PAGES = 3;
/** Coming back to a longer list does not read it again, which takes a request for each page. */
const REREAD_PAGES = 4;

export function LinksPage({ params }: Route): ComponentChildren {
  const [mayRead, mayCreate] = [useMay("links:read"), useMay("links:create")];
  const filter = filterOf(params);
  return (
    <>
      <PageHead title="Links" note={count(useSession().tenant.link_count)}>
        {mayRead && (
          <a class="button wide-only" href={href("transfer", filter)}>
            <Download />
            Export
          </a>
        )}
        {mayCreate && (
          <a class="button" href={href("links/new")}>
            <Plus />
            New link
          </a>
        )}
      </PageHead>
      {mayCreate && <Shorten />}
      {mayRead ? (
        <>
          <Filters filter={filter} />
          <List filter={filter} />
        </>
      ) : (
        <p class="soft">Your key can make links, and cannot list them.</p>
      )}
    </>
  );
}

const isSparse = (page: Page<Link>): boolean => page.next_cursor !== null && page.data.length < PAGE_LINKS;

const isShort = (pages: Page<Link>[] = []): boolean => pages.length <= REREAD_PAGES;

function List({ filter }: { filter: LinkFilter }): ComponentChildren {
  const list = useInfiniteQuery({
    queryKey: ["links", filter],
    queryFn: ({ pageParam: cursor, signal }) => readLinks(filter, cursor, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
    refetchOnMount: ({ state: { data } }) => isShort(data?.pages),
    refetchOnWindowFocus: ({ state: { data } }) => isShort(data?.pages) && !data?.pages.some(isSparse),
  });

  const key = JSON.stringify(filter);
  const read = list.isPlaceholderData ? [] : (list.data?.pages ?? []);
  const [resumed, setResumed] = useState({ key, after: 0 });
  const since = read.slice(resumed.key === key && resumed.after <= read.length ? resumed.after : 0);
  const isHalted = since.length >= SPARSE_PAGES && since.slice(-SPARSE_PAGES).every(isSparse);

  // A search's pages can be empty, so this reads on while the end of the list is in sight.
  const end = useRef<HTMLDivElement>(null);
  const wantsMore = useIsNear(end) && list.hasNextPage && !isHalted && !list.isFetching && !list.isError;
  useEffect(() => {
    if (wantsMore) void list.fetchNextPage();
  }, [wantsMore, list.data]);

  const pages = list.data?.pages.map((page) => page.data).filter((links) => links.length > 0) ?? [];
  const isComing = list.isPending || list.hasNextPage || (list.isPlaceholderData && pages.length === 0);
  return (
    <section class="card" aria-label="Your links" aria-busy={list.isPlaceholderData}>
      {pages.length > 0 && <LinkTable key={key} pages={pages} />}
      <div ref={end}>
        {list.error ? (
          <Failed error={list.error} retry={list.isFetchNextPageError ? list.fetchNextPage : list.refetch} />
        ) : isHalted ? (
          <div class="unlisted">
            <span class="soft">
              {pages.length > 0 ? "Older links may match too." : "No match among the newer links."}
            </span>
            <button class="button" onClick={() => setResumed({ key, after: read.length })}>
              Search older links
            </button>
          </div>
        ) : isComing ? (
          <Loading rows={pages.length > 0 ? 2 : 8} />
        ) : (
          pages.length === 0 && <Nothing filtered={Object.values(filter).some(Boolean)} />
        )}
      </div>
    </section>
  );
}

function Nothing({ filtered }: { filtered: boolean }): ComponentChildren {
  const mayImport = useMay("links:write");
  return filtered ? (
    <Empty icon={SearchX} title="No link matches" text="Try other words, or fewer filters.">
      <a class="button" href={href("links")}>
        Clear filters
      </a>
    </Empty>
  ) : (
    <Empty
      icon={Link2}
      title="No links yet"
      text={
        mayImport
          ? "Paste a URL above, or bring your links from another shortener."
          : "Links will show here once they are made."
      }
    >
      {mayImport && (
        <a class="button" href={href("transfer")}>
          Import links
        </a>
      )}
    </Empty>
  );
}
