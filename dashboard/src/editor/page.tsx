// One link's screen, with its editor, analytics, tester and history; or the form for a new link.

import { ArrowLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Report } from "../analytics/report";
import type { Link } from "../api/client";
import { useLink } from "../api/lookups";
import { useMay } from "../api/session";
import { RESTORE, useAct } from "../links/actions";
import { Monogram, ShortName, Status } from "../links/marks";
import { LinkMenu } from "../links/menu";
import { lastHrefOf, type Params, type Route } from "../route";
import { CopyButton } from "../ui/copy";
import { shortName, withoutScheme } from "../ui/format";
import { PageHead, TabbedScreens, useTitle } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { CreateLink } from "./create";
import { EditLink } from "./edit";
import { History } from "./history";
import { Tester } from "./tester";

export function LinkPage({ path: [, id, tab = ""], params }: Route): ComponentChildren {
  const isNew = id === "new";
  const link = useLink(isNew ? params.like : id);
  return (
    <>
      <a class="back" href={lastHrefOf("links")}>
        <ArrowLeft />
        Links
      </a>
      {isNew && <PageHead title="New link" />}
      {isNew && !params.like ? (
        <CreateLink />
      ) : (
        <Loaded query={link}>
          {(found) => (isNew ? <CreateLink like={found} /> : <Existing link={found} tab={tab} params={params} />)}
        </Loaded>
      )}
    </>
  );
}

function Existing({ link, tab, params }: { link: Link; tab: string; params: Params }): ComponentChildren {
  useTitle(shortName(link.short_url));
  const { act } = useAct();
  const [mayWrite, maySeeStats] = [useMay("links:write"), useMay("stats:read")];
  const screens = [
    { path: "", label: "Details", screen: <EditLink link={link} /> },
    maySeeStats && { path: "analytics", label: "Analytics", screen: <Report params={params} link={link} /> },
    { path: "test", label: "Test", screen: <Tester link={link} /> },
    { path: "history", label: "History", screen: <History link={link} /> },
  ];
  return (
    <>
      <header class="page-head link-head">
        <div class="identity">
          <Monogram url={link.url} />
          <div class="lines">
            <div class="row">
              <h1 class="short-name">
                <ShortName url={link.short_url} />
              </h1>
              <Status link={link} />
            </div>
            <span class="soft clip">{link.title ?? withoutScheme(link.url)}</span>
          </div>
        </div>
        <div class="row">
          <CopyButton labelled text={link.short_url} label="Copy link" />
          <LinkMenu link={link} act={act} />
        </div>
      </header>
      {link.takedown && <Notice tone="bad">The operator has taken this link down. {link.takedown.reason}</Notice>}
      {link.status === "deleted" && (
        <Notice tone="warn">
          <div class="row">
            <span class="grow">This link is deleted, and visitors are told that it is gone.</span>
            {mayWrite && RESTORE.applies(link) && (
              <button class="button small" onClick={() => act(RESTORE, [link])}>
                Restore
              </button>
            )}
          </div>
        </Notice>
      )}
      <TabbedScreens label="This link" base={`links/${link.id}`} current={tab} screens={screens} />
    </>
  );
}
