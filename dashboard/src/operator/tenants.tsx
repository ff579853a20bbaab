// Finds, makes, limits and suspends tenants, and opens any of them.

import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { Plus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { reread } from "../api/cache";
import { answer, api, type Schemas } from "../api/client";
import { NAMES_SHOWN } from "../api/lookups";
import { useSession } from "../api/session";
import { href } from "../route";
import { FormDialog } from "../ui/dialog";
import { NumberField, Switch, TextField } from "../ui/form";
import { capitalized, day } from "../ui/format";
import { Card, Table } from "../ui/layout";
import { Quota } from "../ui/quota";
import { SearchBox, Unlisted } from "../ui/search";
import { useSettled } from "../ui/settled";
import { Loaded } from "../ui/states";

type Tenant = Schemas["Tenant"];

export function Tenants(): ComponentChildren {
  const current = useSession().tenant.id;
  const [typed, setTyped] = useState("");
  const query = { prefix: useSettled(typed.trim()), limit: NAMES_SHOWN };
  const tenants = useQuery({
    queryKey: ["tenants", query],
    queryFn: ({ signal }) => answer(api.GET("/v1/tenants", { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
  const [editing, setEditing] = useState<Tenant | "new">();
  const cells = (tenant: Tenant): ComponentChildren[] => [
    <div class="lines">
      <strong>
        {tenant.name} {tenant.id === current && <span class="chip">Open now</span>}
      </strong>
      <code class="soft">{tenant.id}</code>
    </div>,
    <Quota tenant={tenant} />,
    <div class="lines">
      <span class={`status ${tenant.status}`}>{capitalized(tenant.status)}</span>
      {tenant.propagating && <span class="note">Yet to reach all of its links</span>}
    </div>,
    day(tenant.created_at),
    <div class="row end">
      <a
        class="button small"
        aria-label={`Open ${tenant.name}`}
        href={`?${new URLSearchParams({ tenant: tenant.id })}${href("links")}`}
      >
        Open
      </a>
      <button class="button small" aria-label={`Edit ${tenant.name}`} onClick={() => setEditing(tenant)}>
        Edit
      </button>
    </div>,
  ];
  return (
    <Card
      flush
      title="Tenants"
      text="Each is a workspace with its own links, keys and domains. Open one to give it keys and domains."
      actions={
        <>
          <SearchBox label="Search tenants" placeholder="Name begins with" value={typed} onChange={setTyped} />
          <button class="button primary" onClick={() => setEditing("new")}>
            <Plus />
            New tenant
          </button>
        </>
      }
    >
      <Loaded query={tenants}>
        {(page) => (
          <>
            <Table
              heads={["Tenant", "Quota", "Status", "Created", ""]}
              rows={page.data.map((tenant) => ({ key: tenant.id, cells: cells(tenant) }))}
            />
            <Unlisted page={page} />
          </>
        )}
      </Loaded>
      {editing && <TenantForm tenant={editing === "new" ? undefined : editing} onClose={() => setEditing(undefined)} />}
    </Card>
  );
}

function TenantForm({ tenant, onClose }: { tenant: Tenant | undefined; onClose: () => void }): ComponentChildren {
  const [changes, setChanges] = useState<Partial<Pick<Tenant, "name" | "link_quota" | "status">>>({});
  const { name = "", link_quota = null, status } = { ...tenant, ...changes };
  const save = async (): Promise<void> => {
    await answer(
      tenant
        ? api.PATCH("/v1/tenants/{id}", { params: { path: { id: tenant.id } }, body: changes })
        : api.POST("/v1/tenants", { body: { name, link_quota } }),
    );
    reread("tenants", "session");
  };
  return (
    <FormDialog
      title={tenant?.name ?? "New tenant"}
      verb={tenant ? "Save" : "Create tenant"}
      run={save}
      onClose={onClose}
    >
      <TextField name="name" label="Name" required value={name} onChange={(name) => setChanges({ ...changes, name })} />
      <NumberField
        name="link_quota"
        label="Link quota"
        placeholder="No limit"
        value={link_quota}
        onChange={(link_quota) => setChanges({ ...changes, link_quota })}
      />
      {tenant && (
        <Switch
          name="status"
          label="Suspended"
          hint="Its keys stop at once. Its links stop newest first, each with a KV write: for many, that takes a while, and on the Free plan days."
          value={status === "suspended"}
          onChange={(on) => setChanges({ ...changes, status: on ? "suspended" : "active" })}
        />
      )}
    </FormDialog>
  );
}
