// The full form for a new link, which may start as a copy of another.

import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import type { Link } from "../api/client";
import { useDomains } from "../api/lookups";
import { useMay } from "../api/session";
import { createAndCopy, usualDomain } from "../links/create";
import { href } from "../route";
import { Form } from "../ui/form";
import { shortName, withScheme } from "../ui/format";
import { Loaded, Notice } from "../ui/states";
import { toast } from "../ui/toast";
import { SocialPreview } from "./card";
import { BLANK, changesOf, type Draft, draftOf } from "./draft";
import { Fields } from "./fields";
import { useUnsaved } from "./unsaved";

export function CreateLink({ like }: { like?: Link }): ComponentChildren {
  const [domains, mayRead] = [useDomains(), useMay("links:read")];
  const usual = usualDomain(mayRead ? domains.data : []);
  const [work, setWork] = useUnsaved<Draft>(`new ${like?.id}`);
  const draft = work ?? (like ? { ...draftOf(like), slug: "", aliases: [] } : { ...BLANK, domain: usual || null });

  const create = useMutation({
    mutationFn: () => createAndCopy({ ...changesOf(BLANK, draft), url: withScheme(draft.url) }),
    onSuccess({ link, copied }) {
      setWork(undefined);
      toast(`${shortName(link.short_url)} is ${copied ? "on your clipboard" : "ready"}.`);
      location.replace(href(mayRead ? `links/${link.id}` : "links"));
    },
  });
  // The first keystroke would fix the draft's domain.
  if (usual === undefined) return <Loaded query={domains}>{() => null}</Loaded>;
  return (
    <div class="editor">
      <Form error={create.error} busy={create.isPending} onSubmit={create.mutate}>
        {like?.has_password && (
          <Notice tone="warn">The original's password cannot be copied. Set one below, or this link is public.</Notice>
        )}
        <Fields draft={draft} set={(changes) => setWork({ ...draft, ...changes })} />
        <footer class="save-bar">
          <span class="soft grow">It works as soon as it is made.</span>
          <a class="button" href={href("links")} onClick={() => setWork(undefined)}>
            Cancel
          </a>
          <button class="button primary">Create link</button>
        </footer>
      </Form>
      <aside class="stack">
        <SocialPreview draft={draft} />
      </aside>
    </div>
  );
}
