// Edits a link. A save names the version that the edit began on, so nobody's change is lost unseen.

import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { linksChanged } from "../api/cache";
import { answer, api, ApiError, asSeen, type Link } from "../api/client";
import { readLink } from "../api/lookups";
import { useMay } from "../api/session";
import { isEditable } from "../links/actions";
import { Qr } from "../links/qr";
import { Form } from "../ui/form";
import { count, instant } from "../ui/format";
import { Card } from "../ui/layout";
import { Notice } from "../ui/states";
import { toast } from "../ui/toast";
import { SocialPreview } from "./card";
import { changesOf, type Draft, draftOf, FIELD_NAMES } from "./draft";
import { Fields } from "./fields";
import { ChangeList } from "./history";
import { useUnsaved } from "./unsaved";

interface Work {
  base: Link;
  changes: Partial<Draft>;
}

const isStale = (error: Error | null): boolean => error instanceof ApiError && error.code === "version_mismatch";

export function EditLink({ link }: { link: Link }): ComponentChildren {
  const [work, setWork] = useUnsaved<Work>(link.id);
  const base = work?.base ?? link;
  const draft = { ...draftOf(base), ...work?.changes };
  const keep = (on: Link, changes: Partial<Draft>): void =>
    setWork(Object.keys(changes).length > 0 ? { base: on, changes } : undefined);
  const set = (edits: Partial<Draft>): void => keep(base, changesOf(draftOf(base), { ...draft, ...edits }));

  const save = useMutation({
    mutationFn: ({ base: over, changes: body }: Work) =>
      answer(api.PATCH("/v1/links/{id}", { params: asSeen(over), body })),
    onSuccess(saved, sent) {
      linksChanged([saved]);
      // What was typed while the save was on its way is still unsaved.
      keep(saved, changesOf({ ...draftOf(base), ...sent.changes }, draft));
      toast("Saved.");
    },
    async onError(error) {
      if (isStale(error)) linksChanged([await readLink(link.id)]);
    },
  });
  const discard = (): void => {
    setWork(undefined);
    save.reset();
  };

  const mayEdit = useMay("links:write") && isEditable(link);
  const isOvertaken = work !== undefined && link.version !== base.version;
  return (
    <div class="editor">
      <Form
        error={isOvertaken && isStale(save.error) ? null : save.error}
        busy={save.isPending}
        onSubmit={() => work && save.mutate(work)}
      >
        <fieldset class="stack" disabled={!mayEdit}>
          <Fields draft={draft} set={set} link={base} />
        </fieldset>
        {work && (
          <footer class="save-bar">
            {isOvertaken && <Overtaken work={work} now={link} />}
            <span class="soft grow">Unsaved changes</span>
            <button type="button" class="button" onClick={discard}>
              {isOvertaken ? "Discard mine" : "Discard"}
            </button>
            {isOvertaken ? (
              <button
                key="over"
                type="button"
                class="button primary"
                disabled={save.isPending}
                onClick={() => save.mutate({ ...work, base: link })}
              >
                Save mine on top
              </button>
            ) : (
              <button class="button primary">Save changes</button>
            )}
          </footer>
        )}
      </Form>
      <aside class="stack">
        <Card title="QR code">
          <Qr link={link} />
        </Card>
        {draft.card && <SocialPreview draft={draft} />}
        <div class="card body stack">
          <dl class="facts">
            <dt>Clicks</dt>
            <dd>{link.clicks === null ? "–" : count(link.clicks)}</dd>
            <dt>Created</dt>
            <dd>{instant(link.created_at)}</dd>
            <dt>Changed</dt>
            <dd>{instant(link.updated_at)}</dd>
          </dl>
          {link.propagating && link.version > 1 && (
            <p class="note">
              The last change is still spreading. For a minute or so, some visitors may get the version before it.
            </p>
          )}
        </div>
      </aside>
    </div>
  );
}

function Overtaken({ work, now }: { work: Work; now: Link }): ComponentChildren {
  const before: Record<string, unknown> = {
    ...draftOf(work.base),
    status: work.base.status,
    has_password: work.base.has_password,
  };
  const after: Record<string, unknown> = now;
  const theirs = Object.keys(before)
    .map((field) => ({ field, from: before[field], to: after[field] }))
    .filter(({ from, to }) => JSON.stringify(from) !== JSON.stringify(to));
  const clashes = theirs
    .filter(({ field }) => field.replace("has_", "") in work.changes)
    .map(({ field }) => FIELD_NAMES[field]);
  return (
    <Notice tone="warn">
      <strong>This link was changed while you were editing.</strong>
      <ChangeList changes={theirs} />
      <p>
        {clashes.length > 0
          ? `Saving yours replaces their: ${clashes.join(", ")}.`
          : "Saving yours changes only the fields that you edited."}
      </p>
    </Notice>
  );
}
