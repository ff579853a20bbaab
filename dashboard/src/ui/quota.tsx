// How much of its quota of links a tenant has used.

import type { ComponentChildren } from "preact";
import type { Schemas } from "../api/client";
import { count, counted } from "./format";

export function Quota({
  tenant: { link_count: used, link_quota: quota },
}: {
  tenant: Schemas["Tenant"];
}): ComponentChildren {
  if (quota === null) return <span>{counted(used, "link")}, no limit</span>;
  return (
    <div class="quota lines">
      <span>
        {count(used)} of {counted(quota, "link")}
      </span>
      <progress
        class={used >= quota ? "bad" : undefined}
        aria-label="Quota used"
        max={quota || 1}
        value={quota ? used : 1}
      />
    </div>
  );
}
