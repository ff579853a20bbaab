// The tenant's quota, this browser's theme, and the sign-in.

import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { signOut, useSession } from "../api/session";
import { capitalized } from "../ui/format";
import { Card, Segments } from "../ui/layout";
import { Quota } from "../ui/quota";
import { applyTheme, chosenTheme, type Theme } from "../ui/theme";
import { toastError } from "../ui/toast";
import { Scopes } from "./keys";

export function Workspace(): ComponentChildren {
  const { tenant, key, scopes, plan, default_origin: origin } = useSession();
  const [theme, setTheme] = useState(chosenTheme);
  const leave = useMutation({ mutationFn: signOut, onError: toastError });
  const choose = (next: Theme): void => {
    applyTheme(next);
    setTheme(next);
  };
  return (
    <>
      <Card title="Workspace" text="The operator sets its name and quota.">
        <dl class="facts spread">
          <dt>Name</dt>
          <dd>{tenant.name}</dd>
          <dt>Quota</dt>
          <dd>
            <Quota tenant={tenant} />
          </dd>
          <dt>Default domain</dt>
          <dd>{new URL(origin).host}</dd>
          <dt>Cloudflare plan</dt>
          <dd>{capitalized(plan)}</dd>
        </dl>
      </Card>
      <Card title="This browser">
        <dl class="facts spread">
          <dt>Signed in with</dt>
          <dd>
            {key ? (
              <>
                {key.name} <code>{key.hint}…</code>
              </>
            ) : (
              "The operator's token"
            )}
          </dd>
          <dt>Scopes</dt>
          <dd>
            <Scopes scopes={scopes} />
          </dd>
          <dt>Theme</dt>
          <dd>
            <Segments<Theme>
              label="Theme"
              choices={[
                ["system", "System"],
                ["light", "Light"],
                ["dark", "Dark"],
              ]}
              value={theme}
              onChange={choose}
            />
          </dd>
        </dl>
        <div class="row">
          <button class="button" onClick={() => leave.mutate(false)}>
            Sign out
          </button>
          <button class="button" onClick={() => leave.mutate(true)}>
            Sign out everywhere
          </button>
          <span class="note">Everywhere is every browser that signed in with this {key ? "key" : "token"}.</span>
        </div>
      </Card>
    </>
  );
}
