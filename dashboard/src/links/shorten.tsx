// Paste, Enter, and the short link is on the clipboard.

import { useMutation } from "@tanstack/preact-query";
import { CornerDownLeft, Link2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { linksAdded } from "../api/cache";
import { answer, api, type Link, type Schemas } from "../api/client";
import { useDomainChoices } from "../api/lookups";
import { useMay } from "../api/session";
import { href } from "../route";
import { copy, CopyButton } from "../ui/copy";
import { Form, SelectField, TextField } from "../ui/form";
import { withScheme } from "../ui/format";
import { ShortName } from "./marks";
import { isTyping } from "../ui/shortcuts";

const LAST_DOMAIN = "linkforge.domain";

export interface Created {
  link: Link;
  copied: boolean;
}

/** Must be called during the user's gesture, or the browser keeps the clipboard shut. */
export async function createAndCopy(body: Schemas["NewLink"]): Promise<Created> {
  const creating = answer(api.POST("/v1/links", { body }));
  const [link, copied] = await Promise.all([creating, copy(creating.then(({ short_url }) => short_url))]);
  localStorage.setItem(LAST_DOMAIN, link.domain ?? "");
  linksAdded();
  return { link, copied };
}

/** The domain of the last link made here, if the tenant has it. */
export function useUsualDomain(): string {
  return useDomainChoices().find(([host]) => host === localStorage.getItem(LAST_DOMAIN))?.[0] ?? "";
}

export function Shorten(): ComponentChildren {
  const [url, setUrl] = useState("");
  const [chosen, setChosen] = useState<string>();
  const [domains, usual, mayRead] = [useDomainChoices(), useUsualDomain(), useMay("links:read")];
  const domain = chosen ?? usual;
  const create = useMutation({
    mutationFn: () => createAndCopy({ url: withScheme(url), domain: domain || null }),
    onSuccess: () => setUrl(""),
  });

  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const take = (event: ClipboardEvent): void => {
      if (isTyping(event)) return;
      event.preventDefault();
      setUrl(event.clipboardData?.getData("text").trim() ?? "");
      box.current?.querySelector("input")?.focus();
    };
    addEventListener("paste", take);
    return () => removeEventListener("paste", take);
  }, []);

  const made = create.data;
  return (
    <Form class="card shorten" error={create.error} busy={create.isPending} onSubmit={create.mutate}>
      <div ref={box} class="entry">
        <Link2 />
        <TextField
          bare
          name="url"
          label="URL to shorten"
          inputMode="url"
          placeholder="Paste a long URL"
          required
          value={url}
          onChange={setUrl}
        />
        {domains.length > 1 && (
          <SelectField bare name="domain" label="Short domain" choices={domains} value={domain} onChange={setChosen} />
        )}
        <button class="button primary">
          Shorten
          <CornerDownLeft class="wide-only" />
        </button>
      </div>
      <div role="status" aria-label="New short link">
        {made && (
          <div class="made row">
            <a class="short-name" href={made.link.short_url} target="_blank" rel="noreferrer">
              <ShortName url={made.link.short_url} />
            </a>
            <span class="soft grow">{made.copied ? "is on your clipboard" : "is ready"}</span>
            <CopyButton text={made.link.short_url} label="Copy the new link" />
            {mayRead && (
              <a class="button small" href={href(`links/${made.link.id}`)}>
                Customize
              </a>
            )}
          </div>
        )}
      </div>
    </Form>
  );
}
