// The pages of an A/B split, and each one's share of the visitors.

import { Plus, Trash2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Schemas } from "../api/client";
import { NumberField, UrlField } from "../ui/form";
import { percent } from "../ui/format";
import { variantName } from "../ui/names";
import { type Editing, replaced } from "./draft";

const EVEN_WEIGHT = 50;

export function Variants({ draft: { variants, url }, set }: Editing): ComponentChildren {
  const total = variants.reduce((sum, { weight }) => sum + weight, 0);
  const change = (index: number, changes: Partial<Schemas["Variant"]>): void =>
    set({ variants: replaced(variants, index, changes) });
  const add = (): void =>
    set({
      variants: [
        ...(variants.length > 0 ? variants : [{ url, weight: EVEN_WEIGHT }]),
        { url: "", weight: EVEN_WEIGHT },
      ],
    });
  return (
    <>
      <p class="note">
        A visitor keeps getting the same variant. Figures go by position, so to end a variant set its weight to 0.
      </p>
      {variants.map((variant, index) => (
        <div key={index} class="variant-row">
          <UrlField
            name={`variants[${index}].url`}
            label={variantName(index)}
            required
            value={variant.url}
            onChange={(url) => change(index, { url })}
          />
          <NumberField
            name={`variants[${index}].weight`}
            label="Weight"
            placeholder="0"
            hint={percent(variant.weight, total)}
            value={variant.weight || null}
            onChange={(weight) => change(index, { weight: weight ?? 0 })}
          />
          <button
            type="button"
            class="icon-button"
            aria-label={`Remove ${variantName(index)}`}
            onClick={() => set({ variants: variants.toSpliced(index, 1) })}
          >
            <Trash2 />
          </button>
        </div>
      ))}
      <div>
        <button type="button" class="button" onClick={add}>
          <Plus />
          {variants.length > 0 ? "Add a variant" : "Start a split"}
        </button>
      </div>
    </>
  );
}
