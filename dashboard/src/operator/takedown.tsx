// Finds any tenant's link by the short URL that was reported, and takes it down or lifts that.

import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { linksAdded } from "../api/cache";
import { answer, api, type Schemas } from "../api/client";
import { ShortName, Status } from "../links/marks";
import { Form, TextField } from "../ui/form";
import { instant, withScheme } from "../ui/format";
import { Card } from "../ui/layout";

type Found = Schemas["FoundLink"];

export function Takedown(): ComponentChildren {
  const [url, setUrl] = useState("");
  const find = useMutation({
    mutationFn: (url: string) => answer(api.GET("/v1/admin/links", { params: { query: { url } } })),
  });
  return (
    <>
      <Card
        title="Take a link down"
        text="It stops redirecting, and its tenant can neither change it nor use its slugs again."
      >
        <Form
          class="inline-form"
          error={find.error}
          busy={find.isPending}
          onSubmit={() => find.mutate(withScheme(url))}
        >
          <TextField
            bare
            name="url"
            label="Reported short URL"
            placeholder="The short URL, as it was reported"
            inputMode="url"
            required
            value={url}
            onChange={setUrl}
          />
          <button class="button primary">Look up</button>
        </Form>
      </Card>
      {find.data && <Finding found={find.data} url={find.variables} />}
    </>
  );
}

/** `url` is what was looked up. A deleted link's own short URL may have gone to another link. */
function Finding({ found, url }: { found: Found; url: string }): ComponentChildren {
  const [{ link, tenant }, setFound] = useState(found);
  const [reason, setReason] = useState("");
  const change = useMutation({
    mutationFn: () =>
      answer(
        link.takedown
          ? api.DELETE("/v1/admin/takedowns", { params: { query: { url } } })
          : api.POST("/v1/admin/takedowns", { body: { url, reason: reason || null } }),
      ),
    onSuccess(changed) {
      setFound(changed);
      linksAdded();
    },
  });
  const destinations = new Set([
    link.url,
    ...[...link.rules, ...link.variants].map((way) => way.url),
    link.fallback_url,
  ]);
  return (
    <Form class="card body stack" error={change.error} busy={change.isPending} onSubmit={change.mutate}>
      <div class="row">
        <h2 class="short-name">
          <ShortName url={link.short_url} />
        </h2>
        <Status link={link} />
      </div>
      <dl class="facts spread">
        <dt>Leads to</dt>
        <dd class="lines">
          {[...destinations].map((destination) => destination && <code key={destination}>{destination}</code>)}
        </dd>
        <dt>Tenant</dt>
        <dd>{tenant.name}</dd>
        <dt>Created</dt>
        <dd>{instant(link.created_at)}</dd>
        {link.takedown?.reason && (
          <>
            <dt>Reason</dt>
            <dd>{link.takedown.reason}</dd>
          </>
        )}
      </dl>
      {!link.takedown && (
        <TextField name="reason" label="Reason" hint="The tenant can read it." value={reason} onChange={setReason} />
      )}
      <div>
        <button class={link.takedown ? "button" : "button danger"}>
          {link.takedown ? "Lift the takedown" : "Take down"}
        </button>
      </div>
    </Form>
  );
}
