// What can be done to one link.

import {
  Ban,
  ChartNoAxesColumn,
  CirclePlay,
  CopyPlus,
  ExternalLink,
  type LucideIcon,
  QrCode,
  RotateCcw,
  Trash2,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Link } from "../api/client";
import { useMay } from "../api/session";
import { href } from "../route";
import { Dialog } from "../ui/dialog";
import { shortName } from "../ui/format";
import { Menu } from "../ui/menu";
import { type Act, type Action, DELETE, DISABLE, ENABLE, RESTORE } from "./actions";
import { Qr } from "./qr";

export const STATUS_ACTIONS: [Action, string, LucideIcon][] = [
  [ENABLE, "Enable", CirclePlay],
  [DISABLE, "Disable", Ban],
  [RESTORE, "Restore", RotateCcw],
  [DELETE, "Delete", Trash2],
];

export function LinkMenu({ link, act }: { link: Link; act: Act }): ComponentChildren {
  const [mayCreate, mayWrite, maySeeStats] = [useMay("links:create"), useMay("links:write"), useMay("stats:read")];
  const [showsQr, setShowsQr] = useState(false);
  return (
    <>
      <Menu label={`Actions for ${link.slug}`}>
        <a href={link.short_url} target="_blank" rel="noreferrer">
          <ExternalLink />
          Follow the link
        </a>
        {maySeeStats && (
          <a href={href(`links/${link.id}/analytics`)}>
            <ChartNoAxesColumn />
            Analytics
          </a>
        )}
        <button onClick={() => setShowsQr(true)}>
          <QrCode />
          QR code
        </button>
        {mayCreate && (
          <a href={href("links/new", { like: link.id })}>
            <CopyPlus />
            Duplicate
          </a>
        )}
        {mayWrite &&
          STATUS_ACTIONS.map(
            ([action, label, Icon]) =>
              action.applies(link) && (
                <button key={label} class={action === DELETE ? "bad" : undefined} onClick={() => act(action, [link])}>
                  <Icon />
                  {label}
                </button>
              ),
          )}
      </Menu>
      {showsQr && (
        <Dialog title={shortName(link.short_url)} onClose={() => setShowsQr(false)}>
          <Qr link={link} />
        </Dialog>
      )}
    </>
  );
}
