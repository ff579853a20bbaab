// Puts text on the clipboard.

import { Check, Copy } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { toast } from "./toast";

const CONFIRMED_MILLIS = 1500;

/** Says whether the browser allowed it. Safari does only during a gesture, so the text may come later. */
export async function copy(text: string | Promise<string>): Promise<boolean> {
  const blob = Promise.resolve(text).then((value) => new Blob([value], { type: "text/plain" }));
  try {
    await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
    return true;
  } catch {
    return false;
  }
}

export function CopyButton({
  text,
  label,
  labelled,
}: {
  text: string;
  label: string;
  labelled?: boolean;
}): ComponentChildren {
  const [copied, setCopied] = useState(false);
  const run = async (): Promise<void> => {
    if (!(await copy(text)))
      return toast("The browser did not allow copying. Select the text and copy it.", { failed: true });
    setCopied(true);
    setTimeout(() => setCopied(false), CONFIRMED_MILLIS);
  };
  const name = copied ? "Copied" : label;
  return (
    <button type="button" class={labelled ? "button" : "icon-button"} aria-label={name} title={name} onClick={run}>
      {copied ? <Check class="good" /> : <Copy />}
      {labelled && name}
    </button>
  );
}
