// Paste, Enter, and the short link is on the clipboard.

import { useMutation } from "@tanstack/preact-query";
import { CornerDownLeft, Link2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Schemas } from "../api/client";
import { readDomains, useDomainChoices, useDomains } from "../api/lookups";
import { useMay } from "../api/session";
import { href } from "../route";
import { CopyButton } from "../ui/copy";
import { Form, SelectField, TextField } from "../ui/form";
import { withScheme } from "../ui/format";
import { isTyping } from "../ui/shortcuts";
import { createAndCopy, usualDomain } from "./create";
import { ShortName } from "./marks";

export function Shorten(): ComponentChildren {
  const [url, setUrl] = useState("");
  const [chosen, setChosen] = useState<string>();
  const [domains, own, mayRead] = [useDomainChoices(), useDomains().data, useMay("links:read")];
  const domain = chosen ?? usualDomain(mayRead ? own : []);
  const bodyOf = async (typed: string): Promise<Schemas["NewLink"]> => ({
    url: withScheme(typed),
    domain: (domain ?? usualDomain(await readDomains())) || null,
  });
  const create = useMutation({
    mutationFn: (typed: string) => createAndCopy(bodyOf(typed)),
    onSuccess: (_, sent) => setUrl((now) => (now === sent ? "" : now)),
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

  const submit = (): void => {
    // So that a URL pasted meanwhile takes this one's place, and is not joined to it.
    box.current?.querySelector("input")?.select();
    create.mutate(url);
  };

  const made = create.data;
  return (
    <Form class="card shorten" error={create.error} busy={create.isPending} onSubmit={submit}>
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
          <SelectField
            bare
            name="domain"
            label="Short domain"
            choices={domains}
            value={domain ?? ""}
            onChange={setChosen}
          />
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
