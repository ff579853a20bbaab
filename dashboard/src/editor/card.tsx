// The title, description and image that chat apps and social sites show for a link.

import { Image } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Schemas } from "../api/client";
import { TextField, UrlField } from "../ui/form";
import { withoutScheme } from "../ui/format";
import { Card } from "../ui/layout";
import type { Draft, Editing } from "./draft";

export function CardFields({ draft, set }: Editing): ComponentChildren {
  const bound = (field: keyof Schemas["Card"]): { name: string; value: string; onChange: (text: string) => void } => ({
    name: `card.${field}`,
    value: draft.card?.[field] ?? "",
    onChange(text) {
      const card = { ...draft.card, [field]: text || null };
      set({ card: Object.values(card).some(Boolean) ? card : null });
    },
  });
  return (
    <>
      <TextField label="Preview title" {...bound("title")} />
      <TextField label="Preview description" {...bound("description")} />
      <UrlField label="Preview image URL" placeholder="https://example.com/cover.png" {...bound("image_url")} />
    </>
  );
}

/** The image is named and not shown, since the dashboard asks nothing of other sites. */
export function SocialPreview({ draft: { card } }: { draft: Draft }): ComponentChildren {
  return (
    <Card title="When shared">
      <div class="social">
        <div class="cover">
          <Image />
          {card?.image_url && <span class="clip">{withoutScheme(card.image_url)}</span>}
        </div>
        <div class="lines">
          <strong>{card ? card.title : "The destination's own preview"}</strong>
          <span class="soft">{card ? card.description : "Set a social preview to replace it."}</span>
        </div>
      </div>
    </Card>
  );
}
