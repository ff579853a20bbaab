// Renames, merges and removes tags across all of the tenant's links.

import { Tags as TagsIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { linksAdded } from "../api/cache";
import { answer, api, type Schemas } from "../api/client";
import { useTags } from "../api/lookups";
import { useMay } from "../api/session";
import { Tag } from "../links/marks";
import { href } from "../route";
import { FormDialog } from "../ui/dialog";
import { TextField } from "../ui/form";
import { count } from "../ui/format";
import { Card, Table } from "../ui/layout";
import { SearchBox, Unlisted } from "../ui/search";
import { useSettled } from "../ui/settled";
import { Empty, Loaded } from "../ui/states";

/** One request changes a bounded number of links. */
async function untilDone(send: () => Promise<Schemas["Retagged"]>): Promise<void> {
  try {
    while (!(await send()).done);
  } finally {
    linksAdded();
  }
}

export function Tags(): ComponentChildren {
  const [typed, setTyped] = useState("");
  const prefix = useSettled(typed);
  const [tags, mayWrite, maySeeStats] = [useTags(prefix), useMay("links:write"), useMay("stats:read")];
  const [renaming, setRenaming] = useState<{ tag: string; name: string }>();
  const [removing, setRemoving] = useState<string>();
  const rename = (tag: string, name: string): Promise<void> =>
    untilDone(() => answer(api.PATCH("/v1/tags/{tag}", { params: { path: { tag } }, body: { name } })));
  const remove = (tag: string): Promise<void> =>
    untilDone(() => answer(api.DELETE("/v1/tags/{tag}", { params: { path: { tag } } })));

  const cells = ({ name: tag, link_count: links }: Schemas["Tag"]): ComponentChildren[] => [
    <Tag name={tag} href={href("links", { tag })} />,
    count(links),
    <div class="row end">
      {maySeeStats && (
        <a class="button small" aria-label={`Analytics of ${tag}`} href={href("analytics", { tag })}>
          Analytics
        </a>
      )}
      {mayWrite && (
        <button class="button small" aria-label={`Rename ${tag}`} onClick={() => setRenaming({ tag, name: tag })}>
          Rename
        </button>
      )}
      {mayWrite && (
        <button class="button small" aria-label={`Remove ${tag}`} onClick={() => setRemoving(tag)}>
          Remove
        </button>
      )}
    </div>,
  ];
  return (
    <Card
      flush
      title="Tags"
      text="A tag gathers links into a campaign, with analytics of its own."
      actions={<SearchBox label="Search tags" placeholder="Name begins with" value={typed} onChange={setTyped} />}
    >
      <Loaded query={tags}>
        {(page) =>
          page.data.length === 0 && !prefix && !tags.isPlaceholderData ? (
            <Empty
              icon={TagsIcon}
              title="No tags yet"
              text="Add one in a link's editor, or select several links and tag them together."
            />
          ) : (
            <>
              <Table
                heads={["Tag", "Links", ""]}
                rows={page.data.map((tag) => ({ key: tag.name, cells: cells(tag) }))}
              />
              <Unlisted page={page} />
            </>
          )
        }
      </Loaded>
      {renaming && (
        <FormDialog
          title={`Rename ${renaming.tag}`}
          verb="Rename"
          run={() => rename(renaming.tag, renaming.name)}
          onClose={() => setRenaming(undefined)}
        >
          <TextField
            name="name"
            label="New name"
            hint="The name of another tag merges the two."
            required
            value={renaming.name}
            onChange={(name) => setRenaming({ ...renaming, name })}
          />
        </FormDialog>
      )}
      {removing && (
        <FormDialog
          danger
          title={`Remove ${removing}?`}
          verb="Remove tag"
          run={() => remove(removing)}
          onClose={() => setRemoving(undefined)}
        >
          <p>The tag comes off all of its links. The links themselves stay.</p>
        </FormDialog>
      )}
    </Card>
  );
}
