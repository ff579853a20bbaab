// The pages of an A/B split, and each one's share of the visitors.

import { Plus, Trash2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Link, Schemas } from "../api/client";
import { NumberField, UrlField } from "../ui/form";
import { percent } from "../ui/format";
import { variantName, variantNumber } from "../ui/names";
import { toast } from "../ui/toast";
import { type Editing, replaced } from "./draft";

const EVEN_WEIGHT = 50;

/** `saved` is the link as it is now, whose variants may have clicks. */
export function Variants({
  draft: { variants, url },
  set,
  saved,
}: Editing & { saved: Link | undefined }): ComponentChildren {
  const savedCount = saved?.variants.length ?? 0;
  // Only the server knows which numbers a saved link has used up.
  const name = (index: number): string =>
    saved && index >= savedCount
      ? `New variant ${index - savedCount + 1}`
      : variantName(variantNumber(saved ?? {}, index));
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
  const keepsPlace = (index: number): boolean => index < savedCount && index < variants.length - 1;
  const end = (index: number): void => {
    if (!keepsPlace(index)) return set({ variants: variants.toSpliced(index, 1) });
    change(index, { weight: 0 });
    toast(`${name(index)} stays, with weight 0, so that its figures can still be compared.`);
  };
  return (
    <>
      <p class="note">
        A visitor keeps getting the same variant. A saved variant that has others after it is paused, not removed.
      </p>
      {variants.map((variant, index) => (
        <div key={index} class="variant-row">
          <UrlField
            name={`variants[${index}].url`}
            label={name(index)}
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
            aria-label={`${keepsPlace(index) ? "Pause" : "Remove"} ${name(index)}`}
            onClick={() => end(index)}
          >
            <Trash2 />
          </button>
        </div>
      ))}
      {variants.length < savedCount ? (
        <p class="note">Save before you add a variant, so that it starts with no figures.</p>
      ) : (
        <div>
          <button type="button" class="button" onClick={add}>
            <Plus />
            {variants.length > 0 ? "Add a variant" : "Start a split"}
          </button>
        </div>
      )}
    </>
  );
}
