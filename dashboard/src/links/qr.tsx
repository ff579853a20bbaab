// A link's QR code as the API draws it, with its colours and downloads.

import { keepPreviousData, useMutation, useQuery } from "@tanstack/preact-query";
import { Download } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { answer, api, type Link, type QueryOf } from "../api/client";
import { download } from "../ui/download";
import { TextField } from "../ui/form";
import { capitalized } from "../ui/format";
import { useSettled } from "../ui/settled";

/** Sharp at 10 cm in print. */
const PNG_PIXELS = 1200;

export function Qr({ link }: { link: Link }): ComponentChildren {
  const [foreground, setForeground] = useState("#000000");
  const [background, setBackground] = useState("#ffffff");
  const colours = { foreground: useSettled(foreground), background: useSettled(background) };
  const draw = (query: QueryOf<"get_link_qr">): Promise<Blob> =>
    answer(
      api.GET("/v1/links/{id}/qr", {
        params: { path: { id: link.id }, query: { ...colours, ...query } },
        parseAs: "blob",
      }),
    );

  const preview = useQuery({
    queryKey: ["qr", link.short_url, colours],
    queryFn: () => draw({}),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
  const source = useMemo(() => preview.data && URL.createObjectURL(preview.data), [preview.data]);
  useEffect(() => () => URL.revokeObjectURL(source ?? ""), [source]);
  const save = useMutation({
    mutationFn: async (format: "png" | "svg") =>
      download(`${link.slug}.${format}`, await draw({ format, size: PNG_PIXELS })),
  });

  const error = preview.error ?? save.error;
  return (
    <div class="stack">
      <div class="qr">{source && <img src={source} alt={`QR code for ${link.short_url}`} />}</div>
      {error && (
        <p class="note bad" role="alert">
          {capitalized(error.message)}
        </p>
      )}
      <div class="pair">
        <TextField type="color" name="foreground" label="Foreground" value={foreground} onChange={setForeground} />
        <TextField type="color" name="background" label="Background" value={background} onChange={setBackground} />
        {(["png", "svg"] as const).map((format) => (
          <button
            key={format}
            type="button"
            class="button"
            disabled={preview.isError}
            onClick={() => save.mutate(format)}
          >
            <Download />
            {format.toUpperCase()}
          </button>
        ))}
      </div>
    </div>
  );
}
