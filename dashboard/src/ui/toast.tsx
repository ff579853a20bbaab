// The passing message at the foot of the screen, which may offer to undo what it reports.

import { CircleAlert, CircleCheck, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useShortcut } from "./shortcuts";

interface Toast {
  text: string;
  failed?: boolean;
  undo?: () => void;
}

const SHOWN_MILLIS = 5000;
/** Time to read a cause, or to think better of a change. */
const SHOWN_LONGER_MILLIS = 15_000;

let show: (toast: Toast) => void = () => undefined;

export function toast(text: string, options: Omit<Toast, "text"> = {}): void {
  show({ text, ...options });
}

export function toastError(error: Error): void {
  toast(error.message, { failed: true });
}

function Undo({ run }: { run: () => void }): ComponentChildren {
  useShortcut("Mod+z", run);
  return (
    <button class="button small" aria-keyshortcuts="Control+Z Meta+Z" onClick={run}>
      Undo
    </button>
  );
}

export function Toasts(): ComponentChildren {
  const [shown, setShown] = useState<Toast>();
  const [held, setHeld] = useState(false);
  show = setShown;
  const close = (): void => {
    setShown(undefined);
    setHeld(false);
  };
  useEffect(() => {
    if (!shown || held) return;
    const timer = setTimeout(close, shown.undo || shown.failed ? SHOWN_LONGER_MILLIS : SHOWN_MILLIS);
    return () => clearTimeout(timer);
  }, [shown, held]);

  const hold = (): void => setHeld(true);
  const release = (): void => setHeld(false);
  return (
    <div class="toasts" role="status" aria-label="Messages">
      {shown && (
        <div class="toast" onMouseEnter={hold} onMouseLeave={release} onFocusIn={hold} onFocusOut={release}>
          {shown.failed ? <CircleAlert class="bad" /> : <CircleCheck class="good" />}
          <span>{shown.text}</span>
          {shown.undo && (
            <Undo
              run={() => {
                close();
                shown.undo?.();
              }}
            />
          )}
          <button class="icon-button" aria-label="Dismiss" onClick={close}>
            <X />
          </button>
        </div>
      )}
    </div>
  );
}
