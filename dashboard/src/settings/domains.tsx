// The tenant's domains and their settings. Only the operator adds or removes one.

import { Globe, Plus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { reread } from "../api/cache";
import { answer, api, ApiError, type Schemas } from "../api/client";
import { useDomains } from "../api/lookups";
import { useMay, useSession } from "../api/session";
import { href } from "../route";
import { FormDialog } from "../ui/dialog";
import { Field, Switch, TextField, UrlField } from "../ui/form";
import { count, withoutScheme } from "../ui/format";
import { Card, Table } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

type Domain = Schemas["Domain"];

const APP_FILES = { apple_app_site_association: "apple-app-site-association", assetlinks: "assetlinks.json" };
type AppFile = keyof typeof APP_FILES;

export function Domains(): ComponentChildren {
  const [{ operator }, isAdmin] = [useSession(), useMay("admin")];
  const domains = useDomains();
  const [editing, setEditing] = useState<Domain | "new">();
  const [removing, setRemoving] = useState<string>();
  const remove = (host: string): Promise<void> =>
    answer(api.DELETE("/v1/domains/{host}", { params: { path: { host } } })).then(() => reread("domains"));

  const cells = (domain: Domain): ComponentChildren[] => [
    <strong>{domain.host}</strong>,
    <a href={href("links", { domain: domain.host })}>{count(domain.link_count)}</a>,
    withoutScheme(domain.root_url ?? "Not set"),
    withoutScheme(domain.not_found_url ?? "Not set"),
    <div class="row end">
      {isAdmin && (
        <button class="button small" aria-label={`Edit ${domain.host}`} onClick={() => setEditing(domain)}>
          Edit
        </button>
      )}
      {operator && (
        <button class="button small" aria-label={`Remove ${domain.host}`} onClick={() => setRemoving(domain.host)}>
          Remove
        </button>
      )}
    </div>,
  ];
  return (
    <Card
      flush
      title="Domains"
      text="Short links under a name of your own."
      actions={
        operator && (
          <button class="button primary" onClick={() => setEditing("new")}>
            <Plus />
            Add domain
          </button>
        )
      }
    >
      <Loaded query={domains}>
        {(all) =>
          all.length === 0 ? (
            <Empty
              icon={Globe}
              title="No domains yet"
              text={
                operator
                  ? "Route a hostname to the Worker in Cloudflare, then add it here."
                  : "The operator can add one for you."
              }
            />
          ) : (
            <Table
              heads={["Domain", "Links", "Home page", "Unknown slugs", ""]}
              rows={all.map((domain) => ({ key: domain.host, cells: cells(domain) }))}
            />
          )
        }
      </Loaded>
      {editing && <DomainForm domain={editing === "new" ? undefined : editing} onClose={() => setEditing(undefined)} />}
      {removing && (
        <FormDialog
          danger
          title={`Remove ${removing}?`}
          verb="Remove domain"
          run={() => remove(removing)}
          onClose={() => setRemoving(undefined)}
        >
          <p>The tenant loses the domain and its settings.</p>
        </FormDialog>
      )}
    </Card>
  );
}

function formOf(
  domain: Domain | undefined,
): Record<"host" | "root_url" | "not_found_url" | AppFile, string> & { case_sensitive: boolean } {
  const json = (file: unknown): string => (file ? JSON.stringify(file, null, 2) : "");
  return {
    host: domain?.host ?? "",
    root_url: domain?.root_url ?? "",
    not_found_url: domain?.not_found_url ?? "",
    case_sensitive: domain?.case_sensitive ?? false,
    apple_app_site_association: json(domain?.apple_app_site_association),
    assetlinks: json(domain?.assetlinks),
  };
}

function valueOf(field: string, typed: string | boolean): unknown {
  if (typed === "") return null;
  try {
    return field in APP_FILES ? JSON.parse(String(typed)) : typed;
  } catch {
    throw new ApiError(422, { field, detail: "This is not valid JSON." });
  }
}

function DomainForm({ domain, onClose }: { domain: Domain | undefined; onClose: () => void }): ComponentChildren {
  const [form, setForm] = useState(() => formOf(domain));
  const bound = <Name extends keyof typeof form>(
    name: Name,
  ): { name: Name; value: (typeof form)[Name]; onChange: (value: (typeof form)[Name]) => void } => ({
    name,
    value: form[name],
    onChange: (value) => setForm({ ...form, [name]: value }),
  });
  const save = async (): Promise<void> => {
    const before: Record<string, unknown> = formOf(domain);
    const changed = Object.entries(form).filter(([field, typed]) => typed !== before[field]);
    const body = Object.fromEntries(changed.map(([field, typed]) => [field, valueOf(field, typed)]));
    await answer(
      domain
        ? api.PATCH("/v1/domains/{host}", { params: { path: { host: domain.host } }, body })
        : api.POST("/v1/domains", { body: { ...body, host: form.host.trim() } }),
    );
    reread("domains");
  };
  return (
    <FormDialog
      title={domain?.host ?? "Add a domain"}
      verb={domain ? "Save" : "Add domain"}
      run={save}
      onClose={onClose}
    >
      {!domain && (
        <TextField
          label="Host"
          placeholder="go.example.com"
          hint="It must also be routed to the Worker in Cloudflare."
          required
          {...bound("host")}
        />
      )}
      <UrlField label="Home page" hint="Where the bare domain leads." {...bound("root_url")} />
      <UrlField label="Unknown slugs" hint="Where a mistyped link leads." {...bound("not_found_url")} />
      <Switch
        label="Case-sensitive slugs"
        hint="For links brought over from a shortener that tells Ab from aB."
        {...bound("case_sensitive")}
      />
      <details>
        <summary>Files for opening links in an app</summary>
        <div class="stack">
          {(Object.keys(APP_FILES) as AppFile[]).map((name) => (
            <Field key={name} name={name} label={APP_FILES[name]}>
              {(control) => (
                <textarea
                  {...control}
                  rows={4}
                  spellcheck={false}
                  value={form[name]}
                  onInput={(event) => bound(name).onChange(event.currentTarget.value)}
                />
              )}
            </Field>
          ))}
        </div>
      </details>
    </FormDialog>
  );
}
