// Lists, makes and revokes the tenant's keys.

import { useQuery } from "@tanstack/preact-query";
import { KeyRound, Plus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { reread } from "../api/cache";
import { answer, api, everyPage, type Schemas } from "../api/client";
import { useSession } from "../api/session";
import { CopyButton } from "../ui/copy";
import { Dialog, FormDialog } from "../ui/dialog";
import { Switch, TextField, TimeField } from "../ui/form";
import { day } from "../ui/format";
import { Card, Table } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { toast } from "../ui/toast";

type Scope = Schemas["Scope"];
type Key = Schemas["ApiKey"];

const SCOPES: Record<Scope, string> = {
  "links:read": "See and export links",
  "links:create": "Make links",
  "links:write": "Make, change, delete and import links",
  "stats:read": "See analytics",
  admin: "Everything, with keys and domain settings",
};

export function Scopes({ scopes }: { scopes: Scope[] }): ComponentChildren {
  return (
    <span class="row tight">
      {scopes.map((scope) => (
        <span key={scope} class="chip" title={SCOPES[scope]}>
          {scope}
        </span>
      ))}
    </span>
  );
}

export function Keys(): ComponentChildren {
  const own = useSession().key?.id;
  const keys = useQuery({
    queryKey: ["keys"],
    queryFn: () => everyPage((query) => answer(api.GET("/v1/keys", { params: { query } }))),
  });
  const [making, setMaking] = useState(false);
  const [issued, setIssued] = useState<Schemas["IssuedKey"]>();
  const [revoking, setRevoking] = useState<Key>();

  const revoke = async ({ id, name }: Key): Promise<void> => {
    await answer(api.DELETE("/v1/keys/{id}", { params: { path: { id } } }));
    reread("keys");
    toast(`Revoked ${name}.`);
  };
  const cells = (key: Key): ComponentChildren[] => [
    <div class="lines">
      <strong>
        {key.name} {key.id === own && <span class="chip">You</span>}
      </strong>
      <code class="soft">{key.hint}…</code>
    </div>,
    <Scopes scopes={key.scopes} />,
    key.last_used_on ? day(`${key.last_used_on}T00:00`) : "Never",
    key.expires_at ? day(key.expires_at) : "Never",
    <button class="button small" aria-label={`Revoke ${key.name}`} onClick={() => setRevoking(key)}>
      Revoke
    </button>,
  ];
  return (
    <Card
      flush
      title="API keys"
      text="A key signs a person in here, or lets a program call the API. History names the key behind each change."
      actions={
        <button class="button primary" onClick={() => setMaking(true)}>
          <Plus />
          New key
        </button>
      }
    >
      <Loaded query={keys}>
        {(all) =>
          all.length === 0 ? (
            <Empty
              icon={KeyRound}
              title="No keys yet"
              text="Make one for each person and each program, so that you can revoke them one by one."
            />
          ) : (
            <Table
              heads={["Name", "Scopes", "Last used", "Expires", ""]}
              rows={all.map((key) => ({ key: key.id, cells: cells(key) }))}
            />
          )
        }
      </Loaded>
      {making && <NewKey onIssued={setIssued} onClose={() => setMaking(false)} />}
      {issued && (
        <Dialog title="Copy the key now" onClose={() => setIssued(undefined)}>
          <div class="stack">
            <p class="soft">It is not stored, and cannot be shown again.</p>
            <code class="block">{issued.key}</code>
            <div class="row end">
              <CopyButton labelled label="Copy key" text={issued.key} />
              <button class="button primary" onClick={() => setIssued(undefined)}>
                Done
              </button>
            </div>
          </div>
        </Dialog>
      )}
      {revoking && (
        <FormDialog
          danger
          title={`Revoke ${revoking.name}?`}
          verb="Revoke key"
          run={() => revoke(revoking)}
          onClose={() => setRevoking(undefined)}
        >
          <p>
            It stops working at once, and everyone who signed in with it is signed out
            {revoking.id === own && ", you included"}. This cannot be undone.
          </p>
        </FormDialog>
      )}
    </Card>
  );
}

function NewKey({
  onIssued,
  onClose,
}: {
  onIssued: (key: Schemas["IssuedKey"]) => void;
  onClose: () => void;
}): ComponentChildren {
  const [body, setBody] = useState<Schemas["NewKey"]>({
    name: "",
    scopes: ["links:read", "links:write", "stats:read"],
  });
  const make = async (): Promise<void> => {
    const key = await answer(api.POST("/v1/keys", { body }));
    onClose();
    onIssued(key);
    reread("keys");
  };
  const grant = (scope: Scope, on: boolean): void =>
    setBody({ ...body, scopes: on ? [...body.scopes, scope] : body.scopes.filter((other) => other !== scope) });
  return (
    <FormDialog title="New key" verb="Create key" run={make} onClose={onClose}>
      <TextField
        name="name"
        label="Name"
        placeholder="Who or what will use it"
        required
        value={body.name}
        onChange={(name) => setBody({ ...body, name })}
      />
      {(Object.keys(SCOPES) as Scope[]).map((scope) => (
        <Switch
          key={scope}
          name={scope}
          label={SCOPES[scope]}
          hint={scope}
          value={body.scopes.includes(scope)}
          onChange={(on) => grant(scope, on)}
        />
      ))}
      <TimeField
        name="expires_at"
        label="Expires"
        hint="Never, if left empty."
        value={body.expires_at}
        onChange={(expires_at) => setBody({ ...body, expires_at })}
      />
    </FormDialog>
  );
}
